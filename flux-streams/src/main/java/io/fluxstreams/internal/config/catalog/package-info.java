/**
 * The settings that users may give. {@code SettingCatalog} lists their names, types and defaults, and {@code
 * ValidatedSettings} checks given values against it and against the Kafka clients' own definitions. The public {@code
 * Settings} uses this package, whereas {@code internal.config} uses {@code Settings}. Not API.
 */
@NullMarked
package io.fluxstreams.internal.config.catalog;

import org.jspecify.annotations.NullMarked;
