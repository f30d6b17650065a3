package io.fluxstreams.internal.kafka;

import java.util.concurrent.CancellationException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.RetriableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Questions to the brokers that outlast an outage. */
public final class Retries {
    private static final Logger LOG = LoggerFactory.getLogger(Retries.class);
    private static final long BACKOFF_NANOS = 500_000_000;

    private Retries() {}

    /** Blocks until there is an answer, a failure that would repeat, or no more need. */
    public static <T> T retryWhile(BooleanSupplier wanted, Supplier<T> question) {
        while (wanted.getAsBoolean() && !Thread.currentThread().isInterrupted()) {
            try {
                return question.get();
            } catch (RuntimeException e) {
                if (!isRetriable(e)) {
                    throw e;
                }
                LOG.warn("Still waiting for the brokers: {}", e.getMessage());
                LockSupport.parkNanos(BACKOFF_NANOS);
            }
        }
        throw new CancellationException();
    }

    public static boolean isRetriable(Throwable failure) {
        return Causes.find(failure, RetriableException.class) != null;
    }
}
