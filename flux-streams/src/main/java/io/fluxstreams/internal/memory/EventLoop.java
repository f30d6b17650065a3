package io.fluxstreams.internal.memory;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;

/**
 * Runs jobs one at a time on whichever thread brings one. When a call from outside returns, everything that the job set
 * off has run too, short of what waits for time or for another system.
 */
final class EventLoop implements Executor {
    private final Queue<Runnable> jobs = new ArrayDeque<>();
    private final Runnable afterEachJob;
    private boolean running;

    EventLoop(Runnable afterEachJob) {
        this.afterEachJob = afterEachJob;
    }

    @Override
    public synchronized void execute(Runnable job) {
        jobs.add(job);
        if (running) {
            return;
        }
        running = true;
        try {
            for (Runnable next = jobs.poll(); next != null; next = jobs.poll()) {
                next.run();
                afterEachJob.run();
            }
        } finally {
            running = false;
        }
    }
}
