/**
 * Runs users' processors, with their stores, timelines and timers. Whatever falls due is a queue of {@code Deadlines}, and
 * one {@code DeadlineScheduler} fires all of a processor's queues in the order of their times. Not API.
 */
@NullMarked
package io.fluxstreams.internal.operator.processor;

import org.jspecify.annotations.NullMarked;
