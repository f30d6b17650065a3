package io.fluxstreams.internal.resources;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;

/**
 * One task's waiting turns. Only the first is with the workers, and the next joins the end of their queue when that one
 * has ended. So a task is on one thread at a time, tasks take turns, and none waits while a worker is idle. The monitor
 * makes what one turn wrote visible to the next.
 */
final class TaskQueue implements Executor {
    private final LimitedExecutor workers;

    /** The first is running, or in the workers' queue. */
    private final Queue<Runnable> turns = new ArrayDeque<>();

    TaskQueue(LimitedExecutor workers) {
        this.workers = workers;
    }

    /** Drops the turn after a shutdown. */
    @Override
    public synchronized void execute(Runnable turn) {
        if (!workers.isShutDown()) {
            turns.add(turn);
            if (turns.size() == 1) {
                workers.execute(this::runFirst);
            }
        }
    }

    private void runFirst() {
        try {
            first().run();
        } finally {
            endTurn();
        }
    }

    private synchronized Runnable first() {
        return turns.element();
    }

    private synchronized void endTurn() {
        turns.remove();
        if (!turns.isEmpty()) {
            workers.continueLater(this::runFirst);
        }
    }
}
