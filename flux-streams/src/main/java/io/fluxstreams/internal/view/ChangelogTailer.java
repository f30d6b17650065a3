package io.fluxstreams.internal.view;

import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.internal.view.ChangelogTopic.LogOffsets;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Mono;

/**
 * Tails a changelog with one reader, which all of this instance's subscribers to the table share. The reader is open
 * while there are subscribers. All state, the subscribers' included, is confined to one serial executor.
 */
final class ChangelogTailer {
    /** A subscriber further behind than this does not open the reader, since later ones would have to wait for it. */
    private static final long MAX_START_LAG = 50_000;

    /** The reader starts this many offsets early, so that clients that reconnect from nearby positions can share it. */
    private static final long REWIND_OFFSETS = 4_096;

    private static final int PREFETCH_BATCHES = 16;

    /**
     * The tailer's position at one moment.
     *
     * @param ends the offset after the last change, by partition
     * @param read the consumer's position, which is also past any transaction markers
     * @param asOf as in {@link ResumeToken}
     */
    record TailPosition(long[] ends, long[] read, long asOf) {
        /** The value of {@code asOf} until the tailer first reaches the changelog's end. */
        static final long UNKNOWN = -1;
    }

    private final ChangelogTopic changelog;
    private final boolean windowed;
    private final SubscriptionBudget budget;
    private final Executor executor;
    private @Nullable Session session;

    ChangelogTailer(ChangelogTopic changelog, boolean windowed, SubscriptionBudget budget, Executor executor) {
        this.changelog = changelog;
        this.windowed = windowed;
        this.budget = budget;
        this.executor = executor;
    }

    /** Emits changes while the buffers cover the position. Completes when they do not, which may be at once. */
    Flux<EventBatch> follow(SubscriberPosition position, LogOffsets log, boolean mayShare) {
        return Flux.create(sink -> executor.execute(() -> attach(new TailSubscriber(position, sink, mayShare), log)));
    }

    static boolean canServe(List<RecentChanges> buffers, long[] offsets) {
        for (int partition = 0; partition < offsets.length; partition++) {
            if (offsets[partition] < buffers.get(partition).startOffset()) {
                return false;
            }
        }
        return true;
    }

    private void attach(TailSubscriber subscriber, LogOffsets log) {
        long[] offsets = subscriber.position.offsets;
        if (session == null && log.lag(offsets) <= MAX_START_LAG) {
            session = new Session(log, offsets);
            session.open(log.info().id());
        }
        Session current = session;
        if (current == null
                || !log.isSameTopic(current.topic, current.buffers.size())
                || !canServe(current.buffers, offsets)) {
            subscriber.sink.complete();
            return;
        }
        current.add(subscriber);
        subscriber.sink.onDispose(() -> executor.execute(() -> current.remove(subscriber)));
        subscriber.sink.onRequest(requested -> executor.execute(() -> current.serve(subscriber)));
    }

    /** The state from opening the reader until closing it. */
    private final class Session {
        private final long topic;
        private final List<RecentChanges> buffers = new ArrayList<>();
        private final Set<TailSubscriber> subscribers = new LinkedHashSet<>();
        private final Disposable.Composite resources = Disposables.composite();

        /** Woken by every fetched batch. Subscribers to listed keys leave this set once they are ready. */
        private final Set<TailSubscriber> wokenByAnyChange = new LinkedHashSet<>();

        private final Map<ByteBuffer, Set<TailSubscriber>> wokenByKey = new HashMap<>();
        private final SharedBatchCache batchCache = new SharedBatchCache(budget);
        private final HeldChanges held = new HeldChanges();
        private final Disposable.Swap pauseTimer = Disposables.swap();
        private boolean pausing;
        private TailPosition head;

        /**
         * End offsets that the reader has yet to reach. Reaching them advances asOf, which keeps tokens from expiring.
         */
        private @Nullable LogOffsets pendingEnds;

        Session(LogOffsets log, long[] offsets) {
            long[] starts = new long[offsets.length];
            for (int partition = 0; partition < offsets.length; partition++) {
                long early = offsets[partition] - REWIND_OFFSETS / offsets.length;
                starts[partition] = Math.max(log.starts()[partition], early);
                buffers.add(new RecentChanges(starts[partition]));
            }
            topic = log.topic();
            head = new TailPosition(starts, starts, TailPosition.UNKNOWN);
            pendingEnds = log;
        }

        void open(Uuid topicId) {
            budget.tailers.incrementAndGet();
            Reader reader = new Reader();
            resources.add(reader);
            resources.add(pauseTimer);
            changelog.read(topicId, head.read()).subscribe(reader);
            resources.add(Flux.interval(ChangelogTopic.HEARTBEAT_INTERVAL)
                    .doOnNext(tick -> runIfOpen(this::heartbeat))
                    .onBackpressureDrop()
                    .flatMap(tick -> changelog.describe().onErrorComplete(), 1)
                    .subscribe(log -> runIfOpen(() -> onLogOffsets(log))));
        }

        void add(TailSubscriber subscriber) {
            subscribers.add(subscriber);
            wokenByAnyChange.add(subscriber);
            for (ByteBuffer key : keys(subscriber)) {
                wokenByKey.computeIfAbsent(key, absent -> new LinkedHashSet<>()).add(subscriber);
            }
        }

        void remove(TailSubscriber subscriber) {
            if (!subscribers.remove(subscriber)) {
                return;
            }
            wokenByAnyChange.remove(subscriber);
            for (ByteBuffer key : keys(subscriber)) {
                wokenByKey.computeIfPresent(key, (same, set) -> set.remove(subscriber) && set.isEmpty() ? null : set);
            }
            if (subscribers.isEmpty()) {
                close(FluxSink::complete);
            }
        }

        void serve(TailSubscriber subscriber) {
            if (!subscribers.contains(subscriber)) {
                return;
            }
            if (!subscriber.read(buffers, head, batchCache, budget.batchBytes())) {
                evict(subscriber);
            } else if (subscriber.position.filter.keys() != null && subscriber.position.readyAt == null) {
                wokenByAnyChange.remove(subscriber);
            }
        }

        /** A pause ends early before so much is held that appending it would evict what subscribers have yet to read. */
        private void onFetched(RecordBatch fetched) {
            long bytes = held.add(new HeldChanges.Fetch(
                    fetched.partition().partition(), changelog.changes(fetched), fetched.position()));
            if (!pausing || bytes > bufferBytes() / 2) {
                release();
            }
        }

        private void release() {
            int wokenByKeys = 0;
            boolean changed = false;
            for (HeldChanges.Fetch fetch : held.takeAll()) {
                wokenByKeys += append(fetch);
                changed |= !fetch.changes().isEmpty();
            }
            Duration pause = changed && budget.isPaced()
                    ? HeldChanges.pauseAfter(wokenByKeys + wokenByAnyChange.size())
                    : Duration.ZERO;
            pausing = !pause.isZero();
            if (pausing) {
                pauseTimer.update(Mono.delay(pause).subscribe(over -> runIfOpen(this::release)));
            }
        }

        private long bufferBytes() {
            return budget.recentChangesBytes() / buffers.size();
        }

        /** Returns how many subscribers to listed keys it has woken. */
        private int append(HeldChanges.Fetch fetched) {
            int partition = fetched.partition();
            List<SerializedRow> changes = fetched.changes();
            wake(wokenByAnyChange);
            int woken = 0;
            for (int i = 0; i < changes.size() && !wokenByKey.isEmpty(); i++) {
                byte[] key = changes.get(i).key();
                woken += wake(wokenByKey.getOrDefault(ByteBuffer.wrap(windowed ? WindowKeys.key(key) : key), Set.of()));
            }
            RecentChanges buffer = buffers.get(partition);
            long startOffset = buffer.startOffset();
            buffer.append(changes, bufferBytes());
            long[] ends = head.ends().clone();
            long[] read = head.read().clone();
            ends[partition] = buffer.end();
            read[partition] = fetched.position();
            head = new TailPosition(ends, read, head.asOf());
            advanceAsOf();
            if (buffer.startOffset() > startOffset) {
                evictLagging();
            }
            return woken;
        }

        /**
         * Evicts subscribers that are behind the buffers. They need a catch-up reader, so must not keep this one open.
         */
        private void evictLagging() {
            for (TailSubscriber subscriber : List.copyOf(subscribers)) {
                if (subscriber.hasFallenBehind(buffers)) {
                    evict(subscriber);
                }
            }
        }

        private void evict(TailSubscriber subscriber) {
            remove(subscriber);
            subscriber.sink.complete();
        }

        private int wake(Set<TailSubscriber> affected) {
            int woken = 0;
            for (TailSubscriber subscriber : affected) {
                if (subscriber.wake(head)) {
                    woken++;
                    executor.execute(() -> serve(subscriber));
                }
            }
            return woken;
        }

        private void heartbeat() {
            for (TailSubscriber subscriber : List.copyOf(subscribers)) {
                subscriber.heartbeat();
                serve(subscriber);
            }
        }

        private void onLogOffsets(LogOffsets log) {
            if (!log.isSameTopic(topic, buffers.size())) {
                close(FluxSink::complete);
            } else if (pendingEnds == null) {
                pendingEnds = log;
            }
            advanceAsOf();
        }

        private void advanceAsOf() {
            if (pendingEnds != null && ChangelogTopic.reached(head.read(), pendingEnds.ends())) {
                head = new TailPosition(head.ends(), head.read(), pendingEnds.time());
                pendingEnds = null;
            }
        }

        private void close(Consumer<FluxSink<EventBatch>> terminate) {
            session = null;
            budget.tailers.decrementAndGet();
            resources.dispose();
            batchCache.clear();
            List<TailSubscriber> remaining = List.copyOf(subscribers);
            subscribers.clear();
            remaining.forEach(subscriber -> terminate.accept(subscriber.sink));
        }

        private void runIfOpen(Runnable task) {
            executor.execute(() -> {
                try {
                    if (session == this) {
                        task.run();
                    }
                } catch (RuntimeException e) {
                    close(sink -> sink.error(e));
                }
            });
        }

        /** The keys that wake a subscriber. In an index, they are more than the keys that place its rows. */
        private List<ByteBuffer> keys(TailSubscriber subscriber) {
            RowFilter filter = subscriber.position.filter;
            if (filter.keys() == null) {
                return List.of();
            }
            Stream<byte[]> keys =
                    windowed ? filter.keys().stream() : filter.ranges().stream().map(RowFilter::start);
            return keys.map(ByteBuffer::wrap).toList();
        }

        private final class Reader extends BaseSubscriber<RecordBatch> {
            @Override
            protected void hookOnSubscribe(Subscription subscription) {
                request(PREFETCH_BATCHES);
            }

            @Override
            protected void hookOnNext(RecordBatch fetched) {
                runIfOpen(() -> {
                    onFetched(fetched);
                    request(1);
                });
            }

            @Override
            protected void hookOnError(Throwable error) {
                runIfOpen(() -> close(sink -> sink.error(error)));
            }

            @Override
            protected void hookOnComplete() {
                hookOnError(new IllegalStateException("The reader of " + changelog.topic() + " was closed"));
            }
        }
    }
}
