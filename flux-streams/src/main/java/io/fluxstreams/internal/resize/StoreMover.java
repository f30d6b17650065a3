package io.fluxstreams.internal.resize;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.LengthPrefixed;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.resize.StoreUse.Layout;
import io.fluxstreams.internal.store.WindowKeys;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * Turns the records of one changelog into those of the same store with another partition count. What it cannot move
 * rightly is a {@link FluxStreamsException} that names the store. The layouts are those of docs/formats.md.
 */
public final class StoreMover {
    /** Takes the records of the new changelog, in order. */
    @FunctionalInterface
    public interface Output {
        void write(int partition, byte[] key, byte @Nullable [] value, long timestamp);
    }

    @SuppressWarnings("ArrayRecordComponent")
    private record Row(int partition, byte[] key, byte @Nullable [] value, long timestamp) {}

    /** Where a timer queue's key has its subject. */
    private static final int SUBJECT_AT = 1 + Long.BYTES;

    private static final byte TWO_NAMES = 0x7F;
    private static final Bytes CLOCK = Bytes.wrap("clock".getBytes(UTF_8));
    private static final Bytes WATERMARKS = Bytes.wrap("watermarks".getBytes(UTF_8));

    /** The merger's offsets are those of a topic that has been drained, and 0.1.0's watermarks are sent again. */
    private static final Set<Bytes> OBSOLETE =
            Set.of(Bytes.wrap("offsets".getBytes(UTF_8)), Bytes.wrap("upstreams".getBytes(UTF_8)));

    private final StoreUse use;
    private final Layout layout;
    private final int from;
    private final int to;
    private final Output output;
    private final @Nullable KeyLocator keys;
    private final @Nullable StoreUse lefts;
    private final @Nullable KeyLocator leftKeys;

    /** The rows that stand for a whole partition: by key, and then by old partition. */
    private final Map<Bytes, Map<Integer, byte[]>> partitionRows = new TreeMap<>();

    /** The rows of work that has been begun, which must all be gone by the end. */
    private final Set<List<Object>> unfinished = new HashSet<>();

    /** @param from the changelog's present partition count */
    public StoreMover(StoreUse use, int from, Output output) {
        this.use = use;
        this.layout = use.layout();
        this.from = from;
        this.to = use.stage().partitions();
        this.output = output;
        if (layout == Layout.UNKNOWN
                || (layout != Layout.TIME && use.keyInputs().isEmpty())) {
            throw refusal("nothing tells where its keys belong. Reset the application instead", null);
        }
        boolean ofTable = layout == Layout.WINDOW_INDEX
                || layout == Layout.EXPIRY
                || layout == Layout.HISTORY
                || layout == Layout.ORDERED_INDEX;
        String topicName = ofTable
                ? Objects.requireNonNull(use.operator())
                        .stores()
                        .get(0)
                        .changelog(use.plan().applicationId())
                : use.namedFor().changelog(use.plan().applicationId());
        keys = layout == Layout.TIME ? null : new KeyLocator(use, topicName);
        lefts = layout == Layout.SUBSCRIPTIONS ? use.foreignKeyResult() : null;
        leftKeys = lefts == null
                ? null
                : new KeyLocator(
                        lefts, use.plan().applicationId() + "-" + lefts.store().name() + "-response-repartition");
    }

    /** Takes the next record of any partition. */
    public void accept(InputRecord record) {
        byte[] key = record.key();
        // A restore passes over such a record too.
        if (key != null) {
            Map<Integer, Row> moved = refusing(
                    () -> move(new Row(record.topicPartition().partition(), key, record.value(), record.timestamp())));
            moved.forEach((partition, row) -> output.write(partition, row.key, row.value, row.timestamp));
        }
    }

    /** Call after the last record. */
    public void finish() {
        if (!unfinished.isEmpty()) {
            throw refusal(
                    "the application stopped halfway through a sweep or a join. Run it without input until it is idle",
                    null);
        }
        partitionRows.forEach((key, rows) -> {
            byte[] merged = rows.isEmpty() ? null : refusing(() -> merge(key, rows.values()));
            for (int partition = 0; merged != null && partition < to; partition++) {
                // Where no key moves, no task's time has to.
                byte[] value = from == to && key.equals(CLOCK) ? rows.get(partition) : merged;
                if (value != null) {
                    output.write(partition, key.get(), value, OutputRecord.NO_TIMESTAMP);
                }
            }
        });
    }

    /** What a record becomes, by new partition. */
    private Map<Integer, Row> move(Row row) {
        byte[] key = row.key;
        int prefix = key.length == 0 ? -1 : key[0];
        boolean marked = layout != Layout.TABLE && layout != Layout.PROCESSOR && layout != Layout.WINDOWED;
        if (marked && key.length == 1 && (prefix == 0 || prefix == TWO_NAMES)) {
            return keepForMerge(row);
        }
        return switch (layout) {
            case TABLE, PROCESSOR -> byKey(row, key);
            case WINDOWED -> byKey(row, WindowKeys.key(key));
            case WINDOW_INDEX ->
                switch (prefix) {
                    case 1, 2 -> key.length == SUBJECT_AT + Long.BYTES ? block(row) : bySubject(row);
                    case 3 -> byKey(row, after(key, 1));
                    case 4 -> byKey(row, after(key, SUBJECT_AT));
                    default -> throw unknownRow();
                };
            case EXPIRY, TIMERS -> byKey(row, expiring(key));
            case DEDUPLICATION -> {
                byte[] recordKey = LengthPrefixed.get(ByteBuffer.wrap(expiring(key)));
                yield recordKey == null ? Map.of(row.partition, row) : byKey(row, recordKey);
            }
            case HISTORY, GRACE_BUFFER, TIMELINE -> prefix == 1 ? bySubject(row) : byKey(row, WindowKeys.key(key));
            case JOIN_BUFFER ->
                switch (prefix) {
                    case 1, 2 -> bySubject(row);
                    case 3 -> noteUnfinished(row);
                    default -> byKey(row, WindowKeys.key(key));
                };
            case SUBSCRIPTIONS ->
                switch (prefix) {
                    case 1 -> subscription(row);
                    case 2 -> byKey(row, after(key, 1));
                    default -> throw unknownRow();
                };
            case ORDERED_INDEX ->
                byKey(row, Objects.requireNonNull(LengthPrefixed.get(ByteBuffer.wrap(after(key, 1)))));
            case TIME -> {
                Bytes name = Bytes.wrap(key);
                yield name.equals(CLOCK) || name.equals(WATERMARKS) || isExpiryMark(name)
                        ? keepForMerge(row)
                        : OBSOLETE.contains(name) ? Map.of() : noteUnfinished(row);
            }
            case UNKNOWN -> throw unknownRow();
        };
    }

    private Map<Integer, Row> byKey(Row row, byte[] key) {
        return Map.of(newPartition(row, key), row);
    }

    private Map<Integer, Row> bySubject(Row row) {
        return byKey(row, WindowKeys.key(after(row.key, SUBJECT_AT)));
    }

    /** Checking the old place is what shows that the partitioner and the key are the right ones. */
    private int newPartition(Row row, byte[] key) {
        KeyLocator locator = Objects.requireNonNull(keys);
        byte[] sent = locator.asSent(key);
        int expected = locator.partitionOf(sent, from);
        if (expected != row.partition) {
            throw new IllegalStateException("partition " + row.partition + " has a key that " + locator.placement()
                    + " puts in partition " + expected + " of " + from + ". If its topic is written with another"
                    + " partitioner, declare that on the Topic. If the store has other keys than the records, or the"
                    + " application ran while the topic grew, reset the application instead");
        }
        return locator.partitionOf(sent, to);
    }

    /** A block lists the rows of many keys, so it is split. Its tombstone does not say which, and goes to all. */
    private Map<Integer, Row> block(Row row) {
        ByteBuffer key = ByteBuffer.wrap(row.key.clone());
        key.putLong(SUBJECT_AT, Math.multiplyExact(key.getLong(SUBJECT_AT), from) + row.partition);
        Map<Integer, Row> moved = new HashMap<>();
        if (row.value == null) {
            for (int partition = 0; partition < to; partition++) {
                moved.put(partition, new Row(row.partition, key.array(), null, row.timestamp));
            }
            return moved;
        }
        Map<Integer, ByteArrayOutputStream> parts = new HashMap<>();
        for (ByteBuffer in = ByteBuffer.wrap(row.value); in.hasRemaining(); ) {
            int start = in.position();
            byte[] rowKey = Objects.requireNonNull(LengthPrefixed.get(in));
            parts.computeIfAbsent(newPartition(row, WindowKeys.key(rowKey)), unused -> new ByteArrayOutputStream())
                    .write(row.value, start, in.position() - start);
        }
        parts.forEach((partition, part) ->
                moved.put(partition, new Row(row.partition, key.array(), part.toByteArray(), row.timestamp)));
        return moved;
    }

    /** It lies with the right row, and says where the left one is. */
    private Map<Integer, Row> subscription(Row row) {
        ByteBuffer in = ByteBuffer.wrap(row.key).position(1);
        byte[] rightKey = Objects.requireNonNull(LengthPrefixed.get(in));
        if (row.value == null) {
            return byKey(row, rightKey);
        }
        ValueFormat.SUBSCRIPTIONS.check(use.changelog(), row.value);
        KeyLocator locator = Objects.requireNonNull(leftKeys);
        int left = locator.partitionOf(
                locator.asSent(after(row.key, in.position())),
                Objects.requireNonNull(lefts).stage().partitions());
        byte[] address = ValueFormat.SUBSCRIPTIONS.wrap(
                ByteBuffer.allocate(Integer.BYTES).putInt(left).array());
        return byKey(new Row(row.partition, row.key, address, row.timestamp), rightKey);
    }

    private Map<Integer, Row> keepForMerge(Row row) {
        Map<Integer, byte[]> rows = partitionRows.computeIfAbsent(Bytes.wrap(row.key), unused -> new TreeMap<>());
        rows.compute(row.partition, (partition, earlier) -> row.value);
        return Map.of();
    }

    private Map<Integer, Row> noteUnfinished(Row row) {
        List<Object> id = List.of(row.partition, Bytes.wrap(row.key));
        if (row.value == null) {
            unfinished.remove(id);
        } else {
            unfinished.add(id);
        }
        return Map.of();
    }

    private byte[] merge(Bytes key, Collection<byte[]> rows) {
        if ((layout == Layout.TIMERS || isExpiryMark(key)) && rows.size() < from) {
            throw new IllegalStateException("only some of its partitions have been given their deadlines. Run the"
                    + " application until every task has started");
        }
        if (layout == Layout.TIME) {
            return key.equals(WATERMARKS) ? PartitionRows.watermarks(rows) : PartitionRows.clock(rows);
        }
        if (key.get()[0] == TWO_NAMES) {
            if (rows.size() < from) {
                throw new IllegalStateException("only some of its partitions have keys as release 0.1.0 serialized"
                        + " them, and the two kinds cannot be mixed. Reset the application instead");
            }
            return rows.iterator().next();
        }
        ValueFormat format = switch (layout) {
            case WINDOW_INDEX -> ValueFormat.WINDOW_INDEX;
            case EXPIRY, DEDUPLICATION -> ValueFormat.EXPIRY;
            default -> Objects.requireNonNull(ValueFormat.of(use.store().serde()));
        };
        rows.forEach(row -> format.check(use.changelog(), row));
        return switch (layout) {
            case WINDOW_INDEX -> PartitionRows.windowMetadata(rows, from);
            case TIMELINE -> PartitionRows.timeline(rows);
            default -> PartitionRows.greatest(rows);
        };
    }

    /** Such a row has two numbers, of which the first follows the clock's. So it is merged as the clock is. */
    private static boolean isExpiryMark(Bytes key) {
        return new String(key.get(), UTF_8).startsWith("expiry:");
    }

    /** The key that a deadline or its timer is for. */
    private static byte[] expiring(byte[] key) {
        return switch (key[0]) {
            case 1 -> after(key, 1);
            case 2 -> after(key, SUBJECT_AT);
            default -> throw unknownRow();
        };
    }

    private static byte[] after(byte[] bytes, int count) {
        return Arrays.copyOfRange(bytes, count, bytes.length);
    }

    private static IllegalStateException unknownRow() {
        return new IllegalStateException(
                "it has a row of a kind that this release does not know. Upgrade Flux Streams");
    }

    private <T> T refusing(Supplier<T> step) {
        try {
            return step.get();
        } catch (RuntimeException e) {
            throw refusal(e instanceof IllegalStateException ? e.getMessage() : "a row cannot be read (" + e + ")", e);
        }
    }

    private FluxStreamsException refusal(@Nullable String reason, @Nullable Throwable cause) {
        String message = "Store '" + use.store().name() + "' cannot be moved: " + reason + ".";
        return cause == null ? new FluxStreamsException(message) : new FluxStreamsException(message, cause);
    }
}
