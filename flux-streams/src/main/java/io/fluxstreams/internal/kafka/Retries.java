package io.fluxstreams.internal.kafka;

import java.util.concurrent.CancellationException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.RetriableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats blocking requests to the brokers, with exponential backoff. */
public final class Retries {
    private static final Logger LOG = LoggerFactory.getLogger(Retries.class);
    private static final long MIN_BACKOFF_NANOS = 10_000_000;
    private static final long MAX_BACKOFF_NANOS = 1_000_000_000;

    private Retries() {}

    /**
     * Repeats a request for as long as it fails in a retriable way.
     *
     * @throws CancellationException once the answer is no longer wanted
     */
    public static <T> T retryWhile(BooleanSupplier wanted, Supplier<T> request) {
        return retry((failure, attempts) -> isRetriable(failure), () -> {
            if (!wanted.getAsBoolean()) {
                throw new CancellationException();
            }
            return request.get();
        });
    }

    /**
     * Repeats a request until it succeeds, or throws its last failure.
     *
     * @param shouldRetry gets the failure and the number of attempts so far
     * @throws CancellationException if the thread is interrupted
     */
    public static <T> T retry(BiPredicate<RuntimeException, Integer> shouldRetry, Supplier<T> request) {
        long start = System.nanoTime();
        for (int attempts = 1; !Thread.currentThread().isInterrupted(); attempts++) {
            try {
                return request.get();
            } catch (RuntimeException e) {
                if (!shouldRetry.test(e, attempts)) {
                    throw e;
                }
                if (System.nanoTime() - start > MAX_BACKOFF_NANOS) {
                    LOG.warn("Still waiting for the brokers: {}", e.getMessage());
                }
                LockSupport.parkNanos(backoffNanos(attempts));
            }
        }
        throw new CancellationException();
    }

    /** How long to wait after so many failures in a row. */
    public static long backoffNanos(int failures) {
        return Math.min(MAX_BACKOFF_NANOS, MIN_BACKOFF_NANOS << Math.min(failures - 1, 10));
    }

    public static boolean isRetriable(Throwable failure) {
        return failure instanceof RetriableWriteException || Causes.find(failure, RetriableException.class) != null;
    }
}
