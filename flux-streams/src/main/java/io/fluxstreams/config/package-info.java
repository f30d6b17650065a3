/**
 * An application's settings, under Kafka Streams' property names.
 */
@NullMarked
package io.fluxstreams.config;

import org.jspecify.annotations.NullMarked;
