/** Avro, on Apache's library. */
@NullMarked
package io.fluxstreams.schemas.internal.avro;

import org.jspecify.annotations.NullMarked;
