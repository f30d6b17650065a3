package io.fluxstreams.internal.kafka;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.engine.Engine.Written;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.OutputRecord;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.kafka.sender.KafkaSender;
import reactor.kafka.sender.SenderOptions;
import reactor.kafka.sender.SenderRecord;
import reactor.kafka.sender.internals.ProducerFactory;

/**
 * Sends records through reactor-kafka's sender, a commit's in one {@code send} so that they stay in order. The transaction
 * is driven on the client itself: reactor-kafka's manager would add thread hops, and leaks a client that fails to start.
 */
public final class KafkaWriter implements TransactionWriter {
    private static final String SIZE_REMEDY =
            "Raise the topic's max.message.bytes, or lower max.request.size so that the error policy gets such records.";
    private static final String RIGHTS_REMEDY = "Grant this user Write on the topics and on the transactional ids that"
            + " begin with the application id, and Read on its group.";

    /** The failures that a retry would only repeat, each with its remedy. */
    private static final Map<Class<? extends Throwable>, String> REMEDIES = Map.of(
            AuthenticationException.class, "Check the security settings.",
            AuthorizationException.class, RIGHTS_REMEDY,
            RecordTooLargeException.class, SIZE_REMEDY,
            RecordBatchTooLargeException.class, "Raise the topic's segment.bytes, or lower batch.size.",
            InvalidTimestampException.class, "Correct the timestamps, or widen the topic's message.timestamp limits.",
            InvalidRecordException.class, "Check the records against the topic's settings; a compacted one needs keys.",
            InvalidTopicException.class, "Correct the topic's name.",
            UnsupportedVersionException.class, "Upgrade the brokers.",
            IllegalArgumentException.class, "Correct the record.");

    /** For how long the answers that follow a failure are awaited, since one of them may name its cause. */
    private static final Duration WAIT_AFTER_FAILURE = Duration.ofSeconds(2);

    /** Stands for all the records of a write, and is never sent itself. */
    private static final ProducerRecord<byte[], byte[]> PLACEHOLDER = new ProducerRecord<>("", new byte[0]);

    private final UnpackingProducer client;
    private final KafkaSender<byte[], byte[]> sender;
    private final Runnable unbindMeters;
    private volatile @Nullable Set<TopicPartition> uncommitted;

    private KafkaWriter(Map<String, Object> properties, ClientMeters meters) {
        client = new UnpackingProducer(properties);
        // The records are in memory already, and buffer.memory holds the sending thread back. A limit on writes in
        // flight would only leave batches half full and waiting.
        SenderOptions<byte[], byte[]> options = SenderOptions.<byte[], byte[]>create(
                        Map.of("client.id", properties.get("client.id") + "-send"))
                .maxInFlight(Integer.MAX_VALUE)
                .stopOnError(false)
                .scheduler(Schedulers.immediate())
                .closeTimeout(Duration.ZERO);
        sender = KafkaSender.create(new FixedProducerFactory(), options);
        // Until it has asked for its client, the sender does not stop its thread on close.
        sender.doOnProducer(producer -> true).block();
        unbindMeters = meters.bind(client);
    }

    /** Opens a writer. With a transactional id, this ends whatever transaction an earlier one left open. */
    public static KafkaWriter open(Map<String, Object> properties, ClientMeters meters) {
        KafkaWriter writer;
        try {
            writer = new KafkaWriter(properties, meters);
        } catch (KafkaException e) {
            throw classify(e, "create a producer");
        }
        try {
            if (properties.containsKey("transactional.id")) {
                writer.client.initTransactions();
            }
            return writer;
        } catch (RuntimeException e) {
            writer.close(Duration.ZERO);
            throw classify(e, "start transactions");
        }
    }

    @Override
    public void begin() {
        uncommitted = ConcurrentHashMap.newKeySet();
        call(client::beginTransaction, "begin a transaction");
    }

    @Override
    public CompletableFuture<List<Written>> write(List<Collection<OutputRecord>> runs) {
        return runs.isEmpty()
                ? CompletableFuture.completedFuture(List.of())
                : send(runs, true).toFuture();
    }

    /**
     * Writes records outside any transaction without blocking, and gives the place of each. Calls may overlap, and then
     * share the producer's batches. The result comes on the producer's thread.
     */
    public Mono<List<Written>> send(List<OutputRecord> records) {
        return send(records.stream().<Collection<OutputRecord>>map(List::of).toList(), false);
    }

    private Mono<List<Written>> send(List<Collection<OutputRecord>> runs, boolean flush) {
        return Mono.defer(() -> {
            PendingWrite write = new PendingWrite(runs, flush, uncommitted);
            return sender.send(Mono.just(SenderRecord.create(PLACEHOLDER, write)))
                    // A write ends by counting answers, which a producer that has failed may not give once each.
                    .takeUntilOther(write.failed().then(Mono.delay(WAIT_AFTER_FAILURE)))
                    .onErrorMap(Exception.class, failure -> classify(failure, "write records"))
                    .then(Mono.fromSupplier(write::result));
        });
    }

    @Override
    public void sendOffsets(Map<TopicPartition, CommittedOffset> offsets, Membership membership) {
        try {
            client.sendOffsetsToTransaction(GroupMember.toKafkaOffsets(offsets), membership.metadata);
        } catch (RuntimeException e) {
            // The client reports this refusal as a plain KafkaException, so only its text tells it from an outage.
            if (Causes.describe(e).contains("Topic authorization failed")) {
                List<String> topics = offsets.keySet().stream()
                        .map(TopicPartition::topic)
                        .distinct()
                        .sorted()
                        .toList();
                throw new FluxStreamsException(
                        "Cannot commit offsets: Not authorized to access all of the topics " + topics
                                + ". Grant this user Read on them.",
                        e);
            }
            throw classify(e, "commit offsets");
        }
    }

    @Override
    public void commit() {
        uncommitted = null;
        call(client::commitTransaction, "commit a transaction");
    }

    @Override
    public void abort() {
        call(client::abortTransaction, "abort a transaction");
    }

    @Override
    public Set<TopicPartition> uncommittedPartitions() {
        return Set.copyOf(Objects.requireNonNullElse(uncommitted, Set.of()));
    }

    @Override
    public boolean isThrottled() {
        return client.metrics().values().stream()
                .filter(metric -> metric.metricName().name().equals("produce-throttle-time-max"))
                .anyMatch(metric -> metric.metricValue() instanceof Double millis && millis > 0);
    }

    @Override
    public void close(Duration timeout) {
        boolean interrupted = Thread.interrupted();
        try {
            unbindMeters.run();
            client.close(timeout);
        } catch (InterruptException e) {
            // The client has closed all the same.
            interrupted |= Thread.interrupted();
        } finally {
            sender.close();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static void call(Runnable operation, String what) {
        try {
            operation.run();
        } catch (RuntimeException e) {
            throw classify(e, what);
        }
    }

    static RuntimeException classify(Exception failure, String what) {
        for (Map.Entry<Class<? extends Throwable>, String> remedy : REMEDIES.entrySet()) {
            if (Causes.find(failure, remedy.getKey()) != null) {
                return new FluxStreamsException(
                        "Cannot " + what + " (" + Causes.describe(failure) + "). " + remedy.getValue(), failure);
            }
        }
        if (Causes.find(failure, CommitFailedException.class) != null) {
            return new RetriableWriteException(RetriableWriteException.Kind.STALE_MEMBERSHIP, failure);
        }
        if (Causes.find(failure, FencedInstanceIdException.class) != null) {
            return new RetriableWriteException(RetriableWriteException.Kind.FENCED_INSTANCE, failure);
        }
        return new RetriableWriteException(
                failure instanceof TimeoutException
                        ? RetriableWriteException.Kind.TIMED_OUT
                        : RetriableWriteException.Kind.BROKEN,
                failure);
    }

    private final class FixedProducerFactory extends ProducerFactory {
        @Override
        @SuppressWarnings("unchecked")
        public <K, V> Producer<K, V> createProducer(SenderOptions<K, V> options) {
            return (Producer<K, V>) client;
        }
    }

    /**
     * Takes a whole write for one record. reactor-kafka wraps every record that it sends in an observation, a callback
     * and a result, which together cost a good part of what sending it does.
     */
    private static final class UnpackingProducer extends KafkaProducer<byte[], byte[]> {
        UnpackingProducer(Map<String, Object> properties) {
            super(properties);
        }

        /** The future says nothing, and reactor-kafka ignores it. */
        @Override
        @SuppressWarnings("FutureReturnValueIgnored")
        public Future<RecordMetadata> send(ProducerRecord<byte[], byte[]> whole, Callback answered) {
            PendingWrite write = (PendingWrite) ((SenderRecord<?, ?, ?>) whole).correlationMetadata();
            write.sendAll(super::send, () -> answered.onCompletion(null, null));
            if (write.wantsFlush()) {
                try {
                    flush();
                } catch (InterruptException closing) {
                    // Closing answers every record.
                }
            }
            return new CompletableFuture<>();
        }
    }
}
