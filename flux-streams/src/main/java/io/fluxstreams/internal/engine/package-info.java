/**
 * The interfaces between the public facade and whatever runs the tasks, which is Kafka or the test driver. {@code
 * Engine} controls an application, {@code Tables} reads its committed state, and {@code Lifecycle} holds its state
 * transitions. Not API.
 */
@NullMarked
package io.fluxstreams.internal.engine;

import org.jspecify.annotations.NullMarked;
