/**
 * The fault run: real processes on real brokers are killed, frozen, cut off and robbed of their disks, while a reader
 * watches for stalls. At the end a checker that shares no code with the engine compares what was committed with a batch
 * computation over the input.
 */
@NullMarked
package io.fluxstreams.faults;

import org.jspecify.annotations.NullMarked;
