package io.fluxstreams.internal.operator.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.format.CompositeSerdes;
import io.fluxstreams.internal.format.OrderedCodec;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CacheBudget;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.Cursor;
import io.fluxstreams.state.Entry;
import io.fluxstreams.state.Stores;
import io.fluxstreams.table.SortOrder;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Counts what an update of one group asks of RocksDB, with no cache between commits. {@code -Dtables.rows=1000000} sets
 * the size of the group. The times are printed, and not checked.
 */
class OrderedIndexCostTest {
    private static final int ROWS = Integer.getInteger("tables.rows", 2_000);
    private static final int UPDATES = Math.max(500, Math.min(50_000, ROWS / 2));
    private static final int UPDATES_PER_COMMIT = 500;
    private static final OrderedCodec<Long> SCORES =
            OrderedCodec.of(SortOrder.longs().reversed());

    enum Kind {
        TOP_TEN,
        MAXIMUM,
        DISTINCT
    }

    @TempDir
    private Path directory;

    @AutoClose
    private final Stores rocks = Stores.create(256 << 20);

    private final Map<CachedStore<?>, ByteStore> disks = new HashMap<>();
    private final Map<StoreSpec<?>, CachedStore<?>> caches = new HashMap<>();
    private final StoreSpec<byte[]> index = new StoreSpec<>("order", ValueFormat.ORDERED_INDEX.serde());
    private final Random random = new Random(1);
    private long reads;
    private long writes;

    /** A row's score is unique, and its remainder by the number of rows is its key. */
    @ParameterizedTest
    @EnumSource
    void anUpdateCostsAFewReadsHoweverLargeItsGroup(Kind kind) {
        BiConsumer<Long, Long> operator = kind == Kind.TOP_TEN ? top() : aggregate(kind);
        long[] scores = new long[ROWS];
        TreeSet<Long> ranked = new TreeSet<>();
        LongConsumer set = score -> {
            int key = (int) (score % ROWS);
            operator.accept(ranked.remove(scores[key]) ? scores[key] : null, score);
            scores[key] = score;
            ranked.add(score);
        };
        run(ROWS, key -> set.accept(score(key, 1_000_000)));
        measure(kind + ", any row changes", i -> set.accept(score(random.nextInt(ROWS), 1_000_000)));
        measure(kind + ", the leader falls", i -> set.accept(score(ranked.last() % ROWS, 500_000)));
    }

    private long score(long key, int bound) {
        return (1L + random.nextInt(bound)) * ROWS + key;
    }

    private void measure(String what, LongConsumer update) {
        reads = 0;
        writes = 0;
        long start = System.nanoTime();
        run(UPDATES, update);
        System.out.printf(
                "%s, %d rows: %.2f reads, %.2f writes, %.1f us%n",
                what,
                ROWS,
                (double) reads / UPDATES,
                (double) writes / UPDATES,
                (System.nanoTime() - start) / 1e3 / UPDATES);
        assertThat(reads).as(what).isLessThan(6L * UPDATES);
        assertThat(writes).as(what).isBetween((long) UPDATES, 3L * UPDATES);
    }

    private void run(int updates, LongConsumer update) {
        for (int i = 1; i <= updates; i++) {
            update.accept(i - 1);
            if (i % UPDATES_PER_COMMIT == 0 || i == updates) {
                disks.forEach(this::commit);
            }
        }
    }

    private void commit(CachedStore<?> cache, ByteStore disk) {
        Batch batch = new Batch();
        cache.seal(0, 1 << 20, (key, cause) -> {
                    throw new AssertionError(cause);
                })
                .forEach(row -> RowLayout.apply(batch, row.key(), row.value(), row.timestamp()));
        writes += batch.size();
        disk.write(batch);
        cache.committed();
        // The first sweep only ages what has been used.
        cache.trim();
        cache.trim();
    }

    private BiConsumer<Long, Long> top() {
        TopRows<String, Long> top = new TopRows<>(
                context(),
                table(CompositeSerdes.listOf(IndexEntry.serde(Serdes.Long()))),
                index,
                Serdes.Long(),
                10,
                null);
        Function<Long, IndexEntry<Long>> entry =
                score -> score == null ? null : new IndexEntry<>(SCORES.writeOrNull(score), score);
        return (before, after) ->
                top.accept(StreamRecord.of("all", new RowChange<>(entry.apply(before), entry.apply(after)), 0));
    }

    @SuppressWarnings("unchecked")
    private BiConsumer<Long, Long> aggregate(Kind kind) {
        Aggregation<Long, ?, Long> aggregation = kind == Kind.MAXIMUM
                ? Aggregations.maxOf(score -> score, SortOrder.longs())
                : Aggregations.countingDistinct(score -> score, SortOrder.longs());
        Aggregator<Long, Object, Object> aggregator = (Aggregator<Long, Object, Object>)
                Aggregator.<Long, Object, Object>of(aggregation).forTables();
        TableAggregator<String, Long, Object, Object> operator =
                new TableAggregator<>(context(), table(aggregator.serde()), aggregator, index);
        return (before, after) -> operator.accept(StreamRecord.of("all", new RowChange<>(before, after), 0));
    }

    private static <S> StoredTable<String, S, S> table(Serde<S> serde) {
        return new StoredTable<>(
                new TableSpec<>(new StoreSpec<>("t", serde), TableSpec.Kind.PLAIN, Serdes.String(), row -> row, null));
    }

    private OperatorContext context() {
        return proxy(OperatorContext.class, (self, method, arguments) -> switch (method.getName()) {
            case "store" -> caches.computeIfAbsent((StoreSpec<?>) arguments[0], this::open);
            case "hasChildren" -> false;
            case "replacedRows" -> null;
            default -> throw new AssertionError(method + Arrays.toString(arguments));
        });
    }

    /** A read is a lookup, a seek or a cursor's step. */
    private CachedStore<?> open(StoreSpec<?> spec) {
        ByteStore disk = rocks.open(directory.resolve(spec.name()));
        ByteStore counted = proxy(ByteStore.class, (self, method, arguments) -> {
            reads++;
            Object result = method.invoke(disk, arguments);
            return result instanceof Cursor cursor ? counted(cursor) : result;
        });
        CachedStore<?> cache = new CachedStore<>(spec, counted, "changelog", new CacheBudget(0), Runnable::run);
        disks.put(cache, disk);
        return cache;
    }

    private Cursor counted(Cursor cursor) {
        return new Cursor() {
            @Override
            public Entry next() {
                reads++;
                return cursor.next();
            }

            @Override
            public void close() {
                cursor.close();
            }
        };
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }
}
