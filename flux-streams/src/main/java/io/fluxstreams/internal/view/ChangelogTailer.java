package io.fluxstreams.internal.view;

import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.internal.view.ChangelogTopic.Extent;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;

/**
 * The one reader of a changelog's end that an instance's subscribers share. It is open while it has followers. All its
 * state, and theirs, is touched only by tasks of one serial executor: "the tail's thread".
 */
final class ChangelogTailer {
    /** The tail opens no further behind than this many offsets, since later followers would have to wait for it. */
    private static final long MAX_OPENING_LAG = 50_000;

    /** It opens this many offsets early, so that a crowd that reconnects from about one place needs no other reader. */
    private static final long LOOK_BACK = 4_096;

    private static final int BATCHES_AHEAD = 16;

    /**
     * Where the tail stood at a moment.
     *
     * @param ends the offset after the last change, by partition
     * @param read the reader's position, which lies past transaction markers
     * @param asOf as in {@link ResumeToken}
     */
    record Mark(long[] ends, long[] read, long asOf) {
        /** The time until the tail has first reached the changelog's end. */
        static final long UNKNOWN = -1;
    }

    private final ChangelogTopic changelog;
    private final boolean windowed;
    private final SubscriptionBudget allowance;
    private final Executor thread;
    private @Nullable Session session;

    ChangelogTailer(ChangelogTopic changelog, boolean windowed, SubscriptionBudget allowance, Executor thread) {
        this.changelog = changelog;
        this.windowed = windowed;
        this.allowance = allowance;
        this.thread = thread;
    }

    /** Delivers changes for as long as the bookmark is within the tail's reach, which may be not at all. */
    Flux<EventBatch> follow(SubscriberOffsets bookmark, Extent extent, boolean mayShare) {
        return Flux.create(sink -> thread.execute(() -> join(new TailSubscriber(bookmark, sink, mayShare), extent)));
    }

    static boolean reachBack(List<RecentChanges> histories, long[] offsets) {
        for (int partition = 0; partition < offsets.length; partition++) {
            if (offsets[partition] < histories.get(partition).floor()) {
                return false;
            }
        }
        return true;
    }

    private void join(TailSubscriber follower, Extent extent) {
        long[] offsets = follower.bookmark.offsets;
        if (session == null && extent.lag(offsets) <= MAX_OPENING_LAG) {
            session = new Session(extent, offsets);
            session.open();
        }
        Session joined = session;
        if (joined == null
                || !extent.isOf(joined.topic, joined.histories.size())
                || !reachBack(joined.histories, offsets)) {
            follower.sink.complete();
            return;
        }
        joined.add(follower);
        follower.sink.onDispose(() -> thread.execute(() -> joined.remove(follower)));
        follower.sink.onRequest(requested -> thread.execute(() -> joined.serve(follower)));
    }

    /** The tail from one opening to its close. */
    private final class Session {
        private final long topic;
        private final List<RecentChanges> histories = new ArrayList<>();
        private final Set<TailSubscriber> followers = new LinkedHashSet<>();
        private final Disposable.Composite resources = Disposables.composite();

        /** Woken by every batch. The others are woken through {@link #byKey}. */
        private final Set<TailSubscriber> broad = new LinkedHashSet<>();

        private final Map<ByteBuffer, Set<TailSubscriber>> byKey = new HashMap<>();
        private final SharedBatchCache shared = new SharedBatchCache(allowance);
        private Mark head;

        /** Ends that the brokers reported and that have not been read to yet. Reaching them renews tokens. */
        private @Nullable Extent goal;

        Session(Extent extent, long[] offsets) {
            long[] starts = new long[offsets.length];
            for (int partition = 0; partition < offsets.length; partition++) {
                long early = offsets[partition] - LOOK_BACK / offsets.length;
                starts[partition] = Math.max(extent.starts()[partition], early);
                histories.add(new RecentChanges(starts[partition]));
            }
            topic = extent.topic();
            head = new Mark(starts, starts, Mark.UNKNOWN);
            goal = extent;
        }

        void open() {
            allowance.tails.incrementAndGet();
            Reader reader = new Reader();
            resources.add(reader);
            changelog.read(head.read()).subscribe(reader);
            resources.add(Flux.interval(ChangelogTopic.PATIENCE)
                    .doOnNext(tick -> whileOpen(this::tick))
                    .onBackpressureDrop()
                    .flatMap(tick -> changelog.describe().onErrorComplete(), 1)
                    .subscribe(extent -> whileOpen(() -> described(extent))));
        }

        void add(TailSubscriber follower) {
            followers.add(follower);
            broad.add(follower);
            for (ByteBuffer key : keys(follower)) {
                byKey.computeIfAbsent(key, absent -> new LinkedHashSet<>()).add(follower);
            }
        }

        void remove(TailSubscriber follower) {
            if (!followers.remove(follower)) {
                return;
            }
            broad.remove(follower);
            for (ByteBuffer key : keys(follower)) {
                byKey.computeIfPresent(key, (same, set) -> set.remove(follower) && set.isEmpty() ? null : set);
            }
            if (followers.isEmpty()) {
                close(FluxSink::complete);
            }
        }

        void serve(TailSubscriber follower) {
            if (!followers.contains(follower)) {
                return;
            }
            if (!follower.read(histories, head, shared, allowance.deliveryBytes())) {
                dismiss(follower);
            } else if (follower.bookmark.filter.keys() != null && follower.bookmark.readyAt == null) {
                broad.remove(follower);
            }
        }

        private void append(RecordBatch batch) {
            int partition = batch.partition().partition();
            List<SerializedRow> changes = ChangelogTopic.changes(batch);
            wake(broad);
            for (int i = 0; i < changes.size() && !byKey.isEmpty(); i++) {
                byte[] key = changes.get(i).key();
                wake(byKey.getOrDefault(ByteBuffer.wrap(windowed ? WindowKeys.key(key) : key), Set.of()));
            }
            RecentChanges history = histories.get(partition);
            long floor = history.floor();
            history.append(changes, allowance.historyBytes() / histories.size());
            long[] ends = head.ends().clone();
            long[] read = head.read().clone();
            ends[partition] = history.end();
            read[partition] = batch.position();
            head = new Mark(ends, read, head.asOf());
            renew();
            if (history.floor() > floor) {
                dismissLeftBehind();
            }
        }

        /** They must catch up by themselves when they read again, so the tail does not stay open for them. */
        private void dismissLeftBehind() {
            for (TailSubscriber follower : List.copyOf(followers)) {
                if (follower.isLeftBehind(histories)) {
                    dismiss(follower);
                }
            }
        }

        private void dismiss(TailSubscriber follower) {
            remove(follower);
            follower.sink.complete();
        }

        private void wake(Set<TailSubscriber> concerned) {
            for (TailSubscriber follower : concerned) {
                if (follower.wake(head)) {
                    thread.execute(() -> serve(follower));
                }
            }
        }

        private void tick() {
            for (TailSubscriber follower : List.copyOf(followers)) {
                follower.tick();
                serve(follower);
            }
        }

        private void described(Extent extent) {
            if (!extent.isOf(topic, histories.size())) {
                close(FluxSink::complete);
            } else if (goal == null) {
                goal = extent;
            }
            renew();
        }

        private void renew() {
            if (goal != null && ChangelogTopic.reached(head.read(), goal.ends())) {
                head = new Mark(head.ends(), head.read(), goal.time());
                goal = null;
            }
        }

        private void close(Consumer<FluxSink<EventBatch>> farewell) {
            session = null;
            allowance.tails.decrementAndGet();
            resources.dispose();
            shared.clear();
            List<TailSubscriber> left = List.copyOf(followers);
            followers.clear();
            left.forEach(follower -> farewell.accept(follower.sink));
        }

        private void whileOpen(Runnable task) {
            thread.execute(() -> {
                try {
                    if (session == this) {
                        task.run();
                    }
                } catch (RuntimeException e) {
                    close(sink -> sink.error(e));
                }
            });
        }

        private List<ByteBuffer> keys(TailSubscriber follower) {
            List<byte[]> keys = follower.bookmark.filter.keys();
            return keys == null
                    ? List.of()
                    : keys.stream().map(ByteBuffer::wrap).toList();
        }

        private final class Reader extends BaseSubscriber<RecordBatch> {
            @Override
            protected void hookOnSubscribe(Subscription subscription) {
                request(BATCHES_AHEAD);
            }

            @Override
            protected void hookOnNext(RecordBatch batch) {
                whileOpen(() -> {
                    append(batch);
                    request(1);
                });
            }

            @Override
            protected void hookOnError(Throwable error) {
                whileOpen(() -> close(sink -> sink.error(error)));
            }

            @Override
            protected void hookOnComplete() {
                hookOnError(new IllegalStateException("The reader of " + changelog.topic() + " was closed"));
            }
        }
    }
}
