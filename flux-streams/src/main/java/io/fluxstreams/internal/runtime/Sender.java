package io.fluxstreams.internal.runtime;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.engine.Engine.Written;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.kafka.ClientMeters;
import io.fluxstreams.internal.kafka.KafkaWriter;
import io.fluxstreams.internal.kafka.RetriableWriteException;
import io.fluxstreams.internal.topics.AdminClients;
import io.fluxstreams.internal.topics.KnownTopics;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/**
 * Writes users' records outside any transaction. Callers share one producer, made when it is first needed. Each caller
 * has one batch in flight at a time, which keeps the order, and is asked for no more records while a few
 * megabytes of them are unacknowledged. The producer gets no record before its topic is known to exist.
 */
final class Sender implements AutoCloseable {
    private static final int MAX_RECORDS = 4096;
    private static final long MAX_BYTES = 4 << 20;
    private static final Duration LINGER = Duration.ofMillis(1);
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

    private record Clients(KafkaWriter writer, KnownTopics topics) {
        Mono<List<Written>> write(List<OutputRecord> records) {
            List<String> names =
                    records.stream().map(OutputRecord::topic).distinct().toList();
            return Flux.fromIterable(names)
                    .concatMap(topics::require)
                    // Check the topics again next time: one that was deleted would block the producer.
                    .then(writer.send(records)
                            .doOnError(RetriableWriteException.class, setback -> names.forEach(topics::forget)));
        }
    }

    private final EngineConfig config;
    private final AdminClients adminClients;
    private final Sinks.Empty<Void> closed = Sinks.empty();
    private volatile @Nullable Clients clients;
    private boolean closing;

    Sender(EngineConfig config, AdminClients adminClients) {
        this.config = config;
        this.adminClients = adminClients;
    }

    Flux<Written> send(Flux<OutputRecord> records) {
        return Flux.defer(() -> {
            InFlightBytes inFlight = new InFlightBytes();
            return records.concatMap(inFlight::admit, 0)
                    .bufferTimeout(MAX_RECORDS, LINGER, true)
                    .concatMap(run -> write(run).doOnNext(written -> inFlight.release(run)), 1)
                    .concatMapIterable(written -> written, 1);
        });
    }

    /** Fails if the topic does not exist. */
    Mono<Void> require(String topic) {
        return Mono.defer(() -> using(open -> open.topics().require(topic)));
    }

    @Override
    public void close() {
        Clients open;
        synchronized (this) {
            closing = true;
            open = clients;
            clients = null;
        }
        try {
            if (open != null) {
                open.writer().close(CLOSE_TIMEOUT);
            }
        } finally {
            // Signal first, so that pending topic checks report the stop rather than a closed client.
            closed.tryEmitEmpty();
            if (open != null) {
                open.topics().close();
            }
        }
    }

    private Mono<List<Written>> write(List<OutputRecord> records) {
        return using(open -> open.write(records))
                .onErrorMap(
                        RetriableWriteException.class,
                        setback -> new FluxStreamsException(
                                "Cannot send records to " + records.get(0).topic() + " (" + setback.getMessage()
                                        + "). Check that the topic exists and that the brokers are up. Some of the"
                                        + " records may have been written.",
                                setback.getCause()));
    }

    private <T> Mono<T> using(Function<Clients, Mono<T>> work) {
        Clients open = clients;
        Mono<Clients> ready = open != null
                ? Mono.just(open)
                : Mono.fromFuture(
                        () -> CompletableFuture.supplyAsync(this::open, Schedulers.boundedElastic()::schedule), true);
        return Mono.firstWithSignal(closed.asMono().then(Mono.<T>error(Sender::stopped)), ready.flatMap(work))
                // The caller's code must not run on a client's thread.
                .publishOn(Schedulers.boundedElastic());
    }

    private synchronized Clients open() {
        if (closing) {
            throw stopped();
        }
        Clients open = clients != null ? clients : connect();
        clients = open;
        return open;
    }

    private Clients connect() {
        KnownTopics topics = new KnownTopics(config, adminClients);
        try {
            return new Clients(KafkaWriter.open(config.plainProducer(), new ClientMeters(config.userMeters())), topics);
        } catch (RuntimeException e) {
            topics.close();
            throw e;
        }
    }

    private static FluxStreamsException stopped() {
        return new FluxStreamsException("Cannot send records: the application has stopped.");
    }

    /** The bytes that one caller has handed over and the brokers do not have yet. */
    private static final class InFlightBytes {
        private final AtomicLong bytes = new AtomicLong();
        private final Sinks.Many<Boolean> released = Sinks.many().replay().latest();

        /** Emits the record at once, and completes when there is room for another. */
        Publisher<OutputRecord> admit(OutputRecord record) {
            if (bytes.addAndGet(record.size()) < MAX_BYTES) {
                return Mono.just(record);
            }
            return Mono.just(record)
                    .concatWith(released.asFlux()
                            .any(signal -> bytes.get() < MAX_BYTES)
                            .then(Mono.empty()));
        }

        void release(List<OutputRecord> run) {
            bytes.addAndGet(-run.stream().mapToLong(OutputRecord::size).sum());
            released.tryEmitNext(true);
        }
    }
}
