package io.fluxstreams.internal.operator.processor;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.processor.TimerStore;
import java.time.Instant;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** A processor's timers with typed keys. */
final class ProcessorTimers<K> implements TimerStore<K>, Deadlines {
    private final OperatorContext context;
    private final ProcessorCalls calls;
    private final DeadlineScheduler.Clock clock;
    private final CachedStore<Long> store;
    private final KeyedDeadlines deadlines;
    private final TopicCodec<K> keys;
    private @Nullable BiConsumer<? super K, Instant> action;

    ProcessorTimers(
            OperatorContext context,
            ProcessorCalls calls,
            DeadlineScheduler.Clock clock,
            StoreSpec<Long> spec,
            Serde<K> keySerde) {
        this.context = context;
        this.calls = calls;
        this.clock = clock;
        this.store = context.store(spec);
        this.deadlines = new KeyedDeadlines(store);
        this.keys = store.codec(keySerde);
    }

    boolean hasAction() {
        return action != null;
    }

    void setAction(BiConsumer<? super K, Instant> action) {
        this.action = action;
    }

    @Override
    public void set(K key, Instant time) {
        if (time.isBefore(Instant.EPOCH)) {
            throw new IllegalArgumentException("A timer cannot be set for " + time + ", which is before the epoch");
        }
        calls.writing(timestamp -> deadlines.set(bytes(key), Times.millisRoundedUp(time)));
    }

    @Override
    public boolean cancel(K key) {
        calls.beforeWrite();
        return calls.reading(() -> deadlines.cancel(bytes(key)));
    }

    @Override
    public @Nullable Instant get(K key) {
        return calls.<@Nullable Instant>reading(() -> {
            Long time = deadlines.get(bytes(key));
            return time == null ? null : Instant.ofEpochMilli(time);
        });
    }

    @Override
    public long firstTime() {
        return deadlines.firstTime();
    }

    @Override
    public void fireFirst() {
        deadlines.takeFirst(this::fire);
    }

    @Override
    @SuppressWarnings("unchecked")
    public long timeOf(Object key) {
        Long time = isOfKeyType(key) ? deadlines.get(bytes((K) key)) : null;
        return time == null ? EventClock.NEVER : time;
    }

    @Override
    @SuppressWarnings("unchecked")
    public void fireKey(Object key) {
        byte[] bytes = bytes((K) key);
        long time = Objects.requireNonNull(deadlines.get(bytes));
        deadlines.cancel(bytes);
        fire(bytes, time);
    }

    /** The timers' keys may be of another type than the records', which their serde must not be given. */
    private boolean isOfKeyType(Object key) {
        byte[] sample = deadlines.firstKey();
        try {
            return sample != null && decode(sample).getClass().isInstance(key);
        } catch (RuntimeException e) {
            // It is no fault of the record, and meets the error policy when that timer fires.
            return false;
        }
    }

    private void fire(byte[] bytes, long time) {
        K key;
        try {
            key = decode(bytes);
        } catch (RuntimeException e) {
            context.fail(null, Phase.PROCESSING, e);
            return;
        }
        BiConsumer<? super K, Instant> callback = Objects.requireNonNull(action);
        clock.at(time, () -> calls.run(time, key, () -> callback.accept(key, Instant.ofEpochMilli(time))));
    }

    private K decode(byte[] key) {
        return store.decode(keys, key.clone(), key);
    }

    private byte[] bytes(K key) {
        return keys.write(Objects.requireNonNull(key, "A timer's key cannot be null"));
    }
}
