package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.plan.Feedback.LaggingJoin;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.PagedSweep;
import io.fluxstreams.internal.plan.ReplacedRows;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.internal.time.TimeStoreSerde;
import io.fluxstreams.internal.time.TimerQueue;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the {@link ReplacedRows} of a task's tables until the streams that lag have passed them. While those are caught
 * up, it keeps nothing.
 *
 * <p>The rows are in the time store of the feedback edge whose topic has the first name, under {@link WindowKeys} keys. A row's
 * key has the table's name (UTF-8), a zero byte and the row's own key, and starts at the position at which the row was
 * replaced. Its value is {@linkplain TimeStoreSerde#pack packed} from the row's timestamp and bytes, or is empty for no
 * row. The {@link TimerQueue} {@code 0x01} has each such key by position. The key with a table's name alone has the
 * greatest position among that table's rows.
 */
final class LaggingJoins {
    private static final int BY_POSITION = 1;
    private static final long[] EMPTY = {};

    private final Pipeline pipeline;
    private final List<LaggingJoin> joins;
    private final Set<Node> streams;
    private final CachedStore<long[]> store;
    private final TimerQueue<long[]> byPosition;
    private final PagedSweep sweep;
    private long passed = Watermark.UNKNOWN;

    /** @param joins one or more */
    LaggingJoins(Pipeline pipeline, List<LaggingJoin> joins) {
        LaggingJoin first = joins.stream()
                .min(Comparator.comparing(join -> join.stream().topic()))
                .orElseThrow();
        this.pipeline = pipeline;
        this.joins = joins;
        this.streams =
                joins.stream().flatMap(join -> upstreamOf(join.join()).stream()).collect(Collectors.toSet());
        this.store = pipeline.stores()
                .get(Objects.requireNonNull(first.stream().source().timeStore()));
        this.byPosition = new TimerQueue<>(store, BY_POSITION, position -> OutputRecord.NO_TIMESTAMP);
        this.sweep = new PagedSweep(new NodeContext(first.join(), pipeline), this::purgeOne);
    }

    /** Null unless the node is a lagging join that looks this store up, or is the store's writer. */
    <S> @Nullable ReplacedRows<S> of(Node node, StoreSpec<S> spec) {
        boolean needed = joins.stream()
                .anyMatch(join -> join.tables().stream()
                        .anyMatch(table ->
                                table.stores().contains(spec) && (node.equals(table) || node.equals(join.join()))));
        return needed ? new Table<>(node, pipeline.stores().get(spec)) : null;
    }

    /** Deletes the rows that no record can still need. */
    void purge() {
        // Otherwise a record that has left its input may not have reached its join.
        if (pipeline.atRest()) {
            passed = pipeline.inputs().frontier(streams);
            sweep.run();
        }
    }

    private boolean purgeOne() {
        TimerQueue.Item item = byPosition.first();
        if (item == null || item.time() > passed) {
            return false;
        }
        byPosition.remove(item);
        store.put(item.subject(), null, OutputRecord.NO_TIMESTAMP);
        byte[] key = WindowKeys.key(item.subject());
        int nameLength = 0;
        while (key[nameLength] != 0) {
            nameLength++;
        }
        byte[] latestKey = WindowKeys.encode(Arrays.copyOf(key, nameLength), 0, 0);
        if (latest(latestKey) == item.time()) {
            store.put(latestKey, null, OutputRecord.NO_TIMESTAMP);
        }
        return true;
    }

    /** The nodes of this stage that lead to a node, with the sources among them. */
    private Set<Node> upstreamOf(Node node) {
        return node.ancestors(pipeline.plan().stageOf(pipeline.id()).sources()::contains);
    }

    private long latest(byte[] latestKey) {
        StoredRow<long[]> row = store.get(latestKey);
        return row == null ? Watermark.UNKNOWN : row.value()[0];
    }

    private final class Table<S> implements ReplacedRows<S> {
        private final CachedStore<S> rows;
        private final TopicCodec<S> codec;
        private final byte[] name;
        private final byte[] latestKey;
        private final Set<Node> upstream;

        /** The position that the join has come to. A record that is out of order does not take it back. */
        private long reached = Watermark.UNKNOWN;

        Table(Node node, CachedStore<S> rows) {
            this.rows = rows;
            this.codec = rows.valueCodec(rows.spec().serde());
            this.name = rows.spec().name().getBytes(StandardCharsets.UTF_8);
            this.latestKey = WindowKeys.encode(name, 0, 0);
            this.upstream = upstreamOf(node);
        }

        @Override
        public void keep(CacheEntry<S> row) {
            // An update that is out of order takes effect after those that came before it.
            long position = Math.max(pipeline.position(), latest(latestKey));
            if (position <= frontier()) {
                return;
            }
            byte[] key = WindowKeys.encode(qualified(row.key()), position, 0);
            CacheEntry<long[]> kept = store.entry(key);
            if (!kept.exists()) {
                S value = rows.read(row);
                store.write(
                        kept,
                        value == null ? EMPTY : TimeStoreSerde.pack(row.timestamp(), codec.write(value)),
                        OutputRecord.NO_TIMESTAMP);
                store.put(latestKey, new long[] {position}, OutputRecord.NO_TIMESTAMP);
                byPosition.add(position, key, EMPTY);
            }
        }

        @Override
        public @Nullable StoredRow<S> get(byte[] key) {
            // A record that a clock has released has the position of whichever input the task read last.
            long position = Math.min(pipeline.position(), pipeline.inputs().furthestTaken(upstream));
            long latest = latest(latestKey);
            reached = latest == Watermark.UNKNOWN ? position : Math.max(reached, position);
            List<StoredRow<long[]>> replaced = latest <= reached
                    ? List.of()
                    : store.scan(WindowKeys.range(qualified(key), reached + 1, latest), 1);
            if (replaced.isEmpty()) {
                return rows.get(key);
            }
            long[] row = replaced.get(0).value();
            return row.length == 0
                    ? null
                    : new StoredRow<>(key, rows.decode(codec, TimeStoreSerde.unpack(row), key), row[0]);
        }

        @Override
        public long frontier() {
            return pipeline.inputs().frontier(streams);
        }

        private byte[] qualified(byte[] key) {
            byte[] both = Arrays.copyOf(name, name.length + 1 + key.length);
            System.arraycopy(key, 0, both, name.length + 1, key.length);
            return both;
        }
    }
}
