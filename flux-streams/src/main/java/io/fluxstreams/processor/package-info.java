/**
 * The Processor API: your own operators, with stores and timers.
 */
@NullMarked
package io.fluxstreams.processor;

import org.jspecify.annotations.NullMarked;
