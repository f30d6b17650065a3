/**
 * The port between the public facade and whatever runs the tasks: Kafka, or the test driver's memory. Not API.
 */
@NullMarked
package io.fluxstreams.internal.engine;

import org.jspecify.annotations.NullMarked;
