/**
 * What users may set: the {@code SettingCatalog} of names, types and defaults, and the checking of what is given. It lies
 * below the public {@code Settings}, whereas {@code internal.config} lies above. Not API.
 */
@NullMarked
package io.fluxstreams.internal.config.catalog;

import org.jspecify.annotations.NullMarked;
