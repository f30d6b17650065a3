package io.fluxstreams.internal.resources;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Lets a few applications at a time borrow threads for one kind of work, while the others wait in line. Thread-safe.
 *
 * <p>Many applications wake at the same moment, and would each take threads for a millisecond's work. It counts
 * applications and not threads, so one that has a thread gets more at once, and jobs that wait for each other cannot
 * deadlock. One that keeps its threads for longer than a turn no longer counts. So the line moves whatever the jobs do,
 * and nobody waits for more than about {@value #APPLICATIONS_PER_PLACE} turns.
 */
final class ThreadQuota {
    private static final int APPLICATIONS_PER_PLACE = 8;

    private final Executor threads;
    private final int leastPlaces;
    private final long turnNanos;
    private final Set<Borrower> counted = new HashSet<>();
    private final Set<Borrower> line = new LinkedHashSet<>();
    private int applications;

    ThreadQuota(Executor threads, int leastPlaces, Duration turn) {
        this.threads = threads;
        this.leastPlaces = leastPlaces;
        this.turnNanos = turn.toNanos();
    }

    synchronized Borrower join() {
        applications++;
        return new Borrower();
    }

    /** Gives away the places of those whose turn is over. Call it several times in a turn. */
    synchronized void endLongTurns() {
        long now = System.nanoTime();
        counted.removeIf(borrower -> now - borrower.admittedAt >= turnNanos);
        for (Borrower next = admitNext(); next != null; next = admitNext()) {
            next.startWaiting();
        }
    }

    private @Nullable Borrower admitNext() {
        if (line.isEmpty() || counted.size() >= Math.max(leastPlaces, applications / APPLICATIONS_PER_PLACE)) {
            return null;
        }
        Borrower next = line.iterator().next();
        line.remove(next);
        counted.add(next);
        next.admittedAt = System.nanoTime();
        return next;
    }

    private void run(Loan first) {
        Loan loan = first;
        while (loan != null) {
            boolean failed = true;
            try {
                loan.work().run();
                failed = false;
            } finally {
                loan = end(loan.borrower(), failed);
            }
        }
    }

    /** Gives the calling thread its next work, unless a failure is about to end it. */
    private synchronized @Nullable Loan end(Borrower borrower, boolean failed) {
        if (--borrower.running == 0) {
            counted.remove(borrower);
        }
        Borrower next = admitNext();
        if (next == null) {
            return null;
        }
        Loan kept = failed ? null : next.take();
        next.startWaiting();
        return kept;
    }

    private record Loan(Borrower borrower, Runnable work) {}

    /** One application's way to the threads. Its fields are guarded by the quota. */
    final class Borrower implements Executor {
        private final Queue<Runnable> waiting = new ArrayDeque<>();
        private int running;
        private long admittedAt;
        private boolean left;

        @Override
        public void execute(Runnable work) {
            synchronized (ThreadQuota.this) {
                waiting.add(work);
                if (running > 0 || left) {
                    startWaiting();
                    return;
                }
                line.add(this);
                Borrower next = admitNext();
                if (next != null) {
                    next.startWaiting();
                }
            }
        }

        /** For an application that is closing, whose last work must not wait. */
        void leave() {
            synchronized (ThreadQuota.this) {
                if (!left) {
                    left = true;
                    applications--;
                    line.remove(this);
                    startWaiting();
                }
            }
        }

        private Loan take() {
            running++;
            return new Loan(this, waiting.remove());
        }

        private void startWaiting() {
            while (!waiting.isEmpty()) {
                Loan loan = take();
                threads.execute(() -> run(loan));
            }
        }
    }
}
