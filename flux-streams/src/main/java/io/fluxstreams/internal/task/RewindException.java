package io.fluxstreams.internal.task;

/** Makes a task discard its open epoch and start again from its last sealed one. It never leaves the task. */
final class RewindException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    RewindException() {
        super("The task starts again from its last commit", null, false, false);
    }
}
