/**
 * Records as bytes: what tasks read from Kafka and write to it, and the binary layouts that several operators share.
 * Each stored layout begins with a mark and a version, so that a reader can refuse data from a later release. {@code
 * docs/formats.md} lists them all. Not API.
 */
@NullMarked
package io.fluxstreams.internal.format;

import org.jspecify.annotations.NullMarked;
