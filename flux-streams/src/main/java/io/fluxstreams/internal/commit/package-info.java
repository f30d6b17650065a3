/** Writes sealed epochs to Kafka, and then to the local stores. Not API. */
@NullMarked
package io.fluxstreams.internal.commit;

import org.jspecify.annotations.NullMarked;
