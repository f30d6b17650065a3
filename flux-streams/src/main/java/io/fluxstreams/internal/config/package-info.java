/**
 * Settings as the runtime uses them: typed values, and finished properties for each Kafka client. Not API.
 */
@NullMarked
package io.fluxstreams.internal.config;

import org.jspecify.annotations.NullMarked;
