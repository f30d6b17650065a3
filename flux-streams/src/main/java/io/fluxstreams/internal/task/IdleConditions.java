package io.fluxstreams.internal.task;

/**
 * What decides whether a task's silence means anything.
 *
 * @param live whether the task is neither paused, nor cut off from the brokers, nor finishing
 * @param caughtUp whether no input is waiting, in the task or in the log
 */
record IdleConditions(int generation, boolean live, boolean caughtUp) {}
