package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import java.time.Duration;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** The end of a wait for something that can only be polled. */
record Deadline(long nanos) {
    private static final long PAUSE_MILLIS = 20;

    static Deadline after(Duration wait) {
        return new Deadline(System.nanoTime() + wait.toNanos());
    }

    /** Asks at least once, and again after short pauses. Returns the first good answer, or else the last one. */
    <T> T poll(Supplier<T> question, Predicate<T> good) {
        return poll(question, good, PAUSE_MILLIS);
    }

    <T> T poll(Supplier<T> question, Predicate<T> good, long pauseMillis) {
        T answer = question.get();
        while (!good.test(answer) && !hasPassed()) {
            sleep(pauseMillis);
            answer = question.get();
        }
        return answer;
    }

    boolean hasPassed() {
        return System.nanoTime() - nanos >= 0;
    }

    static void pause() {
        sleep(PAUSE_MILLIS);
    }

    static FluxStreamsException interrupted(InterruptedException e) {
        Thread.currentThread().interrupt();
        return new FluxStreamsException("Interrupted while waiting for the brokers.", e);
    }

    private static void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }
}
