package io.fluxstreams.async;

import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.util.retry.Retry;

/** How an asynchronous operator makes its calls. Immutable. */
public final class AsyncOptions {
    private static final AsyncOptions DEFAULTS = new AsyncOptions(256, Duration.ofSeconds(30), null, false);

    private final int concurrency;
    private final Duration timeout;
    private final @Nullable Retry retry;
    private final boolean overlap;

    private AsyncOptions(int concurrency, Duration timeout, @Nullable Retry retry, boolean overlap) {
        this.concurrency = concurrency;
        this.timeout = timeout;
        this.retry = retry;
        this.overlap = overlap;
    }

    /** Up to 256 calls per partition, a timeout of 30 seconds, no retries, and one call at a time for each key. */
    public static AsyncOptions defaults() {
        return DEFAULTS;
    }

    /** Limits the calls in flight, for each partition. */
    public AsyncOptions withConcurrency(int calls) {
        if (calls < 1) {
            throw new IllegalArgumentException("The concurrency must be 1 or more, not " + calls);
        }
        return new AsyncOptions(calls, timeout, retry, overlap);
    }

    /** Limits each attempt, from its subscription to its completion. A partition commits only between its calls. */
    public AsyncOptions withTimeout(Duration limit) {
        if (limit.isNegative() || limit.isZero() || limit.compareTo(Duration.ofDays(1)) > 0) {
            throw new IllegalArgumentException("The timeout must be above zero and at most a day, not " + limit);
        }
        return new AsyncOptions(concurrency, limit, retry, overlap);
    }

    /**
     * Retries attempts that fail or time out. Each calls the function anew, on the thread of the retry's delay. The
     * partition does not commit meanwhile, so give it an end.
     */
    public AsyncOptions withRetry(Retry policy) {
        Objects.requireNonNull(policy, "policy");
        return new AsyncOptions(concurrency, timeout, policy, overlap);
    }

    /** Lets calls for one key overlap. Their results still come in input order. */
    public AsyncOptions withOverlappingKeys() {
        return new AsyncOptions(concurrency, timeout, retry, true);
    }

    /** The most calls in flight for each partition. */
    public int concurrency() {
        return concurrency;
    }

    /** The limit on each attempt. */
    public Duration timeout() {
        return timeout;
    }

    /** The retry policy, if there is one. */
    public @Nullable Retry retry() {
        return retry;
    }

    /** Whether calls for one key may overlap. */
    public boolean overlappingKeys() {
        return overlap;
    }
}
