package io.fluxstreams.internal.runtime;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.engine.Engine.Written;
import io.fluxstreams.internal.kafka.Writer;
import io.fluxstreams.internal.log.OutputRecord;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Writes users' records outside any transaction, on a producer that is made when it is first needed. */
final class Sender implements AutoCloseable {
    private static final int MAX_RECORDS = 4096;
    private static final Duration LINGER = Duration.ofMillis(2);

    private final Supplier<Writer> writers;
    private final AtomicReference<@Nullable Writer> writer = new AtomicReference<>();
    private volatile boolean closed;

    Sender(Supplier<Writer> writers) {
        this.writers = writers;
    }

    Flux<Written> send(Flux<OutputRecord> records) {
        return records.bufferTimeout(MAX_RECORDS, LINGER, true)
                .concatMap(some -> Mono.fromFuture(() -> writeAside(some), true), 1)
                .concatMapIterable(places -> places, 1);
    }

    @Override
    public void close() {
        closed = true;
        discard(Duration.ofSeconds(2));
    }

    /** Cancelling must not interrupt a write, since others share the producer. */
    private CompletableFuture<List<Written>> writeAside(List<OutputRecord> records) {
        return CompletableFuture.supplyAsync(() -> write(records), Schedulers.boundedElastic()::schedule);
    }

    private synchronized List<Written> write(List<OutputRecord> records) {
        try {
            Writer current = writer.get();
            if (current == null && !closed) {
                current = writers.get();
                writer.set(current);
            }
            if (current == null || closed) {
                throw new FluxStreamsException("Cannot send records: the application has stopped.");
            }
            return current.write(records.stream().map(List::of).toList());
        } catch (RuntimeException e) {
            discard(Duration.ZERO);
            throw e instanceof Writer.Setback
                    ? new FluxStreamsException(
                            "Cannot send records (" + e.getMessage() + "). Check that the topic exists and that the"
                                    + " brokers are up. Some of the records may have been written.",
                            e.getCause())
                    : e;
        }
    }

    private void discard(Duration timeout) {
        Writer old = writer.getAndSet(null);
        if (old != null) {
            old.close(timeout);
        }
    }
}
