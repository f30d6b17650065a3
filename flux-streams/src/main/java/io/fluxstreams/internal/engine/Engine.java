package io.fluxstreams.internal.engine;

import io.fluxstreams.error.DeadLetter;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.State;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Runs a topology's tasks, on Kafka or in memory. No method blocks. */
public interface Engine {
    /** Starts on the first subscription. Completes when first running, or fails with what prevented that. */
    Mono<Void> start();

    /** Commits, hands over and releases everything. Completes when that is done, also after a failure. */
    Mono<Void> stop();

    /** Completes after a stop, or fails with the fatal error, in both cases once everything is released. */
    Mono<Void> terminated();

    /** The current state and every later one. Completes after the last. */
    Flux<State> states();

    Health health();

    void setPaused(boolean paused);

    /** Overrides {@code application.server}. It matters only where there can be other instances. */
    default void advertise(String address) {}

    /** Fails quickly unless the topic exists, or would be created by sending a record to it. */
    default Mono<Void> requireTopic(String topic) {
        return Mono.empty();
    }

    /** Writes records outside any transaction. Emits the offset of each, in order, once it is acknowledged. */
    Flux<Written> send(Flux<OutputRecord> records);

    /** The wall clock, in epoch milliseconds. */
    default long now() {
        return System.currentTimeMillis();
    }

    /** A topic's dead letters; or, given a test, those that pass it, each after its replay has been requested. */
    Flux<DeadLetter> deadLetters(String topic, @Nullable Predicate<? super DeadLetter> replay);

    Tables tables();

    /** Where a record was written. */
    record Written(TopicPartition partition, long offset) {}
}
