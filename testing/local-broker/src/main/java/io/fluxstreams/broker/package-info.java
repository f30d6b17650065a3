/** A real Kafka broker inside this process, on loopback, so that samples and tests need nothing installed. */
@NullMarked
package io.fluxstreams.broker;

import org.jspecify.annotations.NullMarked;
