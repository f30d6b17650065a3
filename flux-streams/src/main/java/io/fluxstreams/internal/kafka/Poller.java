package io.fluxstreams.internal.kafka;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.store.MemoryBudget;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;
import reactor.kafka.receiver.KafkaReceiver;
import reactor.kafka.receiver.ReceiverOptions;
import reactor.kafka.receiver.ReceiverRecord;
import reactor.kafka.receiver.internals.ConsumerFactory;

/**
 * A consumer whose partitions are {@link PartitionReader}s, each with its own demand.
 *
 * <p>reactor-kafka owns the client, its thread and the loop, and the records arrive through its {@code receiveBatch}.
 * Its own backpressure would pause all partitions at once, and could deliver a batch after its revoke. So demand on it
 * is unbounded and its scheduler immediate: a poll's records are in their readers before the next poll begins. The client
 * that it is given turns each poll into a {@link #turn}, which runs the queued commands and pauses or resumes each
 * partition first.
 *
 * <p>Other threads reach the client only by {@link #execute}, which cuts a waiting poll short. That wake-up may hit a
 * later call instead, so every blocking call on the client must expect it.
 */
public abstract class Poller {
    private static final Duration IDLE_POLL = Duration.ofSeconds(1);
    /** A poll does not return for an empty fetch, though that is what first tells the lag. */
    private static final Duration FIRST_POLL = Duration.ofMillis(10);

    private static final Duration DOZE_AFTER = Duration.ofSeconds(5);
    private static final Duration NAP = Duration.ofMillis(100);

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(3);
    private static final Duration LONGEST_NAP = Duration.ofSeconds(1);

    /** Each dozing poller in the JVM makes all naps this much longer, so that many idle applications cost what a few do. */
    private static final Duration NAP_PER_POLLER = Duration.ofMillis(20);

    private static final AtomicInteger DOZING = new AtomicInteger();

    /** What one poll brought of one partition. */
    private record Fetched(TopicPartition partition, List<ConsumerRecord<byte[], byte[]>> records) {}

    private final Map<String, Object> properties;
    private final MemoryBudget budget;
    private final PollLimiter limiter = new PollLimiter();
    private final TopicIdCheck topicIds = new TopicIdCheck(this::execute);
    private final ClientMeters meters;
    private final Queue<Runnable> commands = new ConcurrentLinkedQueue<>();
    private final Set<PartitionReader> open = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean woken = new AtomicBoolean();
    private final Disposable.Swap receiving = Disposables.swap();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private volatile @Nullable Client client;
    private volatile @Nullable Thread thread;
    private volatile @Nullable Throwable failure;
    private volatile boolean polling;
    private volatile boolean dozing;

    /** The readers that are being fetched for. The poll thread's. */
    final Map<TopicPartition, PartitionReader> readers = new HashMap<>();

    private long activeAt = System.nanoTime();
    private boolean delivering;

    /** The readers' queues take their shares of the budget. */
    Poller(Map<String, Object> properties, MemoryBudget budget, ClientMeters meters) {
        this.properties = properties;
        this.budget = budget;
        this.meters = meters;
    }

    /** Makes a partition ready for a seek, or returns false if it may not be read. */
    abstract boolean attach(TopicPartition partition);

    /** Stops fetching a partition that no longer has a reader. */
    abstract void detach(TopicPartition partition);

    /** Does what is due before a poll, and tells whether the client has anything to poll for. */
    abstract boolean beforePoll();

    /**
     * Whether to nap between polls when nothing has happened for a while. A client whose fetches wait only briefly, so
     * that a resumed partition is not kept waiting, would otherwise fetch in vain many times a second.
     */
    abstract boolean mayDoze();

    /** Hears that the client is of no more use. Commands still run. */
    abstract void onFailure(Throwable cause);

    /** How much of the free budget one poll may fill. */
    long pollShareOf(long freeBytes) {
        return freeBytes;
    }

    /** Creates the client, which may block, and starts polling. */
    public void start() {
        ReceiverOptions<byte[], Fetched> options = ReceiverOptions.<byte[], Fetched>create(properties)
                .assignment(List.of())
                .schedulerSupplier(Schedulers::immediate)
                .commitInterval(Duration.ZERO)
                .maxDelayRebalance(Duration.ZERO)
                .closeTimeout(CLOSE_TIMEOUT);
        receiving.update(KafkaReceiver.create(new Factory(), options)
                .receiveBatch(Integer.MAX_VALUE)
                .subscribe(this::guardedReceive, cause -> {
                    fail(cause);
                    closed.complete(null);
                }));
    }

    /** Starts fetching a partition of the expected topic at an offset, in place of any earlier reader of it. */
    public PartitionReader open(TopicPartition partition, long offset, ExpectedTopic topic) {
        PartitionReader reader = new PartitionReader(this, partition, offset, budget.open());
        open.add(reader);
        Throwable earlier = failure;
        if (earlier != null) {
            reader.fail(earlier);
        }
        execute(() -> {
            if (!reader.isClosed() && attach(partition)) {
                client().seek(partition, offset);
                client().pause(List.of(partition));
                reader.setTopicStatus(topicIds.statusOf(topic));
                readers.put(partition, reader);
                markActive();
            }
        });
        return reader;
    }

    /** Runs a command on the poll thread, between polls and in order. */
    public void execute(Runnable command) {
        commands.add(command);
        wake();
    }

    /** Like {@link #execute}, but lets a dozing poller finish its nap, which takes at most a second. */
    public void executeSoon(Runnable command) {
        commands.add(command);
        if (!dozing) {
            wake();
        }
    }

    /** Fails the open readers and closes the client. The result completes when it is closed. */
    public CompletableFuture<Void> close() {
        execute(() -> {
            failReaders(new FluxStreamsException("Reading has ended, because the application has stopped."));
            receiving.dispose();
        });
        return closed;
    }

    /** Completes when the client is closed or could not be created. From then on no command runs. */
    public CompletableFuture<Void> closed() {
        return closed;
    }

    Consumer<byte[], byte[]> client() {
        return Objects.requireNonNull(client);
    }

    /** Notes, on the poll thread, that something has happened. */
    void markActive() {
        activeAt = System.nanoTime();
    }

    void release(PartitionReader reader) {
        open.remove(reader);
        execute(() -> {
            if (readers.remove(reader.partition(), reader)) {
                detach(reader.partition());
            }
        });
    }

    void wake() {
        if (!woken.getAndSet(true) && polling) {
            client().wakeup();
        }
        LockSupport.unpark(thread);
    }

    void fail(Throwable cause) {
        if (failure == null) {
            FluxStreamsException ours = Causes.find(cause, FluxStreamsException.class);
            Throwable reported = ours != null ? ours : explain(cause);
            onFailure(reported);
            failReaders(reported);
        }
    }

    FluxStreamsException explain(Throwable cause) {
        return new FluxStreamsException(
                "The Kafka consumer " + properties.get("client.id") + " failed: " + Causes.describe(cause)
                        + ". Check its settings and permissions, and start the application again.",
                cause);
    }

    private void failReaders(Throwable cause) {
        failure = cause;
        open.forEach(reader -> reader.fail(cause));
    }

    private ConsumerRecords<byte[], Fetched> turn(Client consumer) {
        woken.set(false);
        try {
            if (delivering) {
                fail(new IllegalStateException(
                        "reactor-kafka polled again before it had delivered the last poll's records"));
            }
            for (Runnable command = commands.poll(); command != null; command = commands.poll()) {
                command.run();
            }
            if (failure == null && beforePoll()) {
                topicIds.run(readers.values());
                Duration wait = pauseOrResume();
                ConsumerRecords<byte[], byte[]> records = fetch(consumer, updateDozing() ? FIRST_POLL : wait);
                readers.values().forEach(PartitionReader::beginPoll);
                if (!records.isEmpty()) {
                    delivering = true;
                    return byPartition(records);
                }
                // reactor-kafka does not pass on an empty poll, though it may have moved positions and lags.
                endPoll();
                if (updateDozing()) {
                    nap();
                }
            } else {
                setDozing(false);
                rest(IDLE_POLL);
            }
        } catch (OffsetOutOfRangeException e) {
            e.offsetOutOfRangePartitions().forEach((partition, offset) -> {
                PartitionReader reader = readers.get(partition);
                if (reader != null) {
                    reader.onOffsetGone(new OffsetGoneException(partition, offset, e), topicIds.updates());
                }
            });
        } catch (RuntimeException | Error e) {
            fail(e);
        }
        return ConsumerRecords.empty();
    }

    private boolean updateDozing() {
        setDozing(mayDoze() && !readers.isEmpty() && System.nanoTime() - activeAt > DOZE_AFTER.toNanos());
        return dozing;
    }

    private void setDozing(boolean now) {
        if (dozing != now) {
            dozing = now;
            DOZING.addAndGet(now ? 1 : -1);
        }
    }

    /** All naps end at the same moment, since a poll costs far less while the processor's caches still hold its code. */
    private void nap() {
        long length = Math.max(NAP.toNanos(), Math.min(NAP_PER_POLLER.toNanos() * DOZING.get(), LONGEST_NAP.toNanos()));
        rest(Duration.ofNanos(length - Math.floorMod(System.nanoTime(), length)));
    }

    private void rest(Duration time) {
        if (!woken.get() && !receiving.isDisposed()) {
            LockSupport.parkNanos(this, time.toNanos());
        }
    }

    /** Pauses or resumes each partition, and returns how long the poll may wait. */
    private Duration pauseOrResume() {
        Duration wait = IDLE_POLL;
        for (PartitionReader reader : readers.values()) {
            boolean wasPaused = reader.paused;
            // Set first, so that a subscriber that makes room just after the check sees it and wakes this thread.
            reader.paused = true;
            boolean pause = !reader.hasRoom();
            reader.paused = pause;
            if (pause && !wasPaused) {
                client().pause(List.of(reader.partition()));
            } else if (!pause && wasPaused) {
                client().resume(List.of(reader.partition()));
                markActive();
            }
            if (!pause && !reader.knowsLag()) {
                wait = FIRST_POLL;
            }
        }
        return wait;
    }

    private ConsumerRecords<byte[], byte[]> fetch(Client consumer, Duration wait) {
        limiter.reset(pollShareOf(budget.bytes() - budget.used()));
        polling = true;
        try {
            return consumer.fetch(woken.get() ? Duration.ZERO : wait);
        } catch (WakeupException e) {
            return ConsumerRecords.empty();
        } finally {
            polling = false;
        }
    }

    /** An error that reached reactor-kafka's loop would end it, and with it the commands that close everything. */
    private void guardedReceive(Flux<ReceiverRecord<byte[], Fetched>> poll) {
        try {
            receive(poll);
        } catch (RuntimeException | Error e) {
            fail(e);
        }
    }

    /**
     * Makes one record of each partition's. reactor-kafka prepares every record that it delivers for an acknowledgement,
     * which costs about as much as counting it.
     */
    private static ConsumerRecords<byte[], Fetched> byPartition(ConsumerRecords<byte[], byte[]> records) {
        Map<TopicPartition, List<ConsumerRecord<byte[], Fetched>>> batches = new HashMap<>();
        for (TopicPartition partition : records.partitions()) {
            Fetched fetched = new Fetched(partition, records.records(partition));
            long offset = fetched.records().get(0).offset();
            batches.put(
                    partition,
                    List.of(new ConsumerRecord<>(partition.topic(), partition.partition(), offset, null, fetched)));
        }
        return new ConsumerRecords<>(batches, Map.of());
    }

    /** Gives one poll's records to their readers. */
    private void receive(Flux<ReceiverRecord<byte[], Fetched>> poll) {
        poll.subscribe(new BaseSubscriber<>() {
            @Override
            protected void hookOnNext(ReceiverRecord<byte[], Fetched> batch) {
                Fetched fetched = batch.value();
                Objects.requireNonNull(readers.get(fetched.partition())).add(fetched.records());
            }

            @Override
            protected void hookOnComplete() {
                try {
                    endPoll();
                } catch (RuntimeException e) {
                    fail(e);
                }
            }

            @Override
            protected void hookOnError(Throwable cause) {
                fail(cause);
            }
        });
    }

    private void endPoll() {
        delivering = false;
        for (PartitionReader reader : readers.values()) {
            if (!reader.paused && endPoll(reader)) {
                markActive();
            }
        }
    }

    private boolean endPoll(PartitionReader reader) {
        long position;
        long lag;
        try {
            position = client().position(reader.partition(), Duration.ZERO);
            lag = client().currentLag(reader.partition()).orElse(RecordBatch.UNKNOWN_LAG);
        } catch (TimeoutException | WakeupException e) {
            // The client is checking its position with a new leader.
            position = reader.leastPosition();
            lag = RecordBatch.UNKNOWN_LAG;
        }
        return reader.endPoll(position, Math.max(RecordBatch.UNKNOWN_LAG, lag), topicIds.updates());
    }

    private final class Factory extends ConsumerFactory {
        @Override
        @SuppressWarnings("unchecked")
        public <K, V> Consumer<K, V> createConsumer(ReceiverOptions<K, V> options) {
            Client created = new Client();
            client = created;
            return (Consumer<K, V>) created;
        }
    }

    private final class Client extends KafkaConsumer<byte[], byte[]> {
        private final Runnable unbind = meters.bind(this);

        Client() {
            super(properties, topicIds.keyDeserializer(), limiter);
        }

        /** Only reactor-kafka calls this, and it takes the values for what they are. */
        @Override
        @SuppressWarnings("unchecked")
        public ConsumerRecords<byte[], byte[]> poll(Duration ignored) {
            if (thread == null) {
                thread = Thread.currentThread();
                Thread.currentThread().setName(properties.get("client.id") + "-poll");
            }
            return (ConsumerRecords<byte[], byte[]>) (ConsumerRecords<byte[], ?>) turn(this);
        }

        ConsumerRecords<byte[], byte[]> fetch(Duration wait) {
            return super.poll(wait);
        }

        /** The form that reactor-kafka calls. */
        @Override
        @SuppressWarnings("deprecation")
        public void close(Duration timeout) {
            try {
                setDozing(false);
                unbind.run();
                super.close(timeout);
            } finally {
                closed.complete(null);
            }
        }
    }
}
