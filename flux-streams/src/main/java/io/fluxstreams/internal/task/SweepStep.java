package io.fluxstreams.internal.task;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.InputLineage.Cursor;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.lineage.FillTarget;
import io.fluxstreams.internal.lineage.FillTargets;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.TableRows;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.window.Windowed;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * Passes on, or migrates, each row of a table once. It looks up every key of the stores that the table derives from, so that filters
 * and joins of any depth need nothing of their own.
 */
final class SweepStep implements FillStep {
    /** The cursor is a prefix of the next key. The step runs on past keys that only a longer one tells apart. */
    private static final int MAX_CURSOR_BYTES = 192;

    private record KeySource(CachedStore<?> store, TopicCodec<Object> keys, boolean windowed) {
        Object read(byte[] bytes) {
            return windowed
                    ? new Windowed<>(store.decode(keys, WindowKeys.key(bytes), bytes), WindowKeys.window(bytes))
                    : store.decode(keys, bytes.clone(), bytes);
        }

        boolean has(Object key) {
            byte[] bytes = windowed && key instanceof Windowed<?> row
                    ? WindowKeys.encode(
                            keys.write(row.key()),
                            row.window().start(),
                            row.window().end())
                    : keys.write(key);
            return store.entry(bytes).exists();
        }
    }

    private final Pipeline pipeline;
    private final Node first;
    private final List<Node> sources;
    private final Consumer<byte[]> passOn;
    private int source;
    private byte[] from;
    private @Nullable StoredKeys keys;
    private long rows;

    /** @param restates whether the rows replace what the table has written to its topics */
    SweepStep(Pipeline pipeline, FillTarget.Step step, Cursor cursor, boolean restates) {
        this.pipeline = pipeline;
        this.first = step.path().get(0);
        this.sources = step.from().equals(first) && !first.stores().isEmpty()
                ? List.of(first)
                : FillTargets.keySources(step.from());
        this.source = (int) cursor.offset();
        this.from = HexFormat.of().parseHex(cursor.key());
        if (step.action() == FillTarget.Action.MIGRATE) {
            this.passOn = new RowMigrator<>(pipeline, first, Objects.requireNonNull(first.migration()));
        } else if (pipeline.operator(first) instanceof Operator.Sweepable operator) {
            this.passOn = key -> operator.passOn(source, key);
        } else {
            this.passOn = rowsOf(step.from(), restates ? restating(step) : pipeline.downstreamOf(step.from()));
        }
    }

    @Override
    public Result advance() {
        if (pipeline.operator(first) instanceof Operator.Sweepable operator && operator.step()) {
            return Result.MOVED;
        }
        if (source == sources.size()) {
            return Result.FINISHED;
        }
        if (keys == null) {
            keys = new StoredKeys(
                    pipeline.stores().committedRows(sources.get(source).stores().get(0)), from);
        }
        for (byte[] key = keys.poll(); key != null; key = keys.poll()) {
            try {
                passOn.accept(key);
            } catch (Exception e) {
                pipeline.errors().handle(first, null, Phase.PROCESSING, e);
            }
            rows++;
            byte[] next = keys.peek();
            int length = next == null ? Integer.MAX_VALUE : Arrays.mismatch(key, next) + 1;
            if (next != null && length <= MAX_CURSOR_BYTES) {
                from = Arrays.copyOf(next, length);
                return Result.MOVED;
            }
        }
        source++;
        from = new byte[0];
        keys = null;
        return Result.MOVED;
    }

    @Override
    public Cursor cursor(int step) {
        return new Cursor(step, source, HexFormat.of().formatHex(from));
    }

    @Override
    public long done() {
        return rows;
    }

    /** A table's own sink looks only at the rows that have changed in its store, so it is handed the others. */
    @SuppressWarnings("unchecked")
    private Downstream<Object, Object> restating(FillTarget.Step step) {
        Downstream<Object, Object> children = pipeline.downstreamOf(step.from());
        List<Operator<Object, Object>> sinks = step.from().readers().stream()
                .filter(step.path()::contains)
                .map(sink -> (Operator<Object, Object>) pipeline.operator(sink))
                .toList();
        return insertion -> {
            TableRows.Restatable row = (TableRows.Restatable) Objects.requireNonNull(insertion.value());
            StreamRecord<Object, Object> restated = insertion.withValue(row.restate());
            children.forward(restated);
            sinks.forEach(sink -> sink.accept(restated));
        };
    }

    @SuppressWarnings("unchecked")
    private Consumer<byte[]> rowsOf(Node table, Downstream<Object, Object> downstream) {
        List<KeySource> stores = new ArrayList<>();
        for (Node node : sources) {
            TableSpec<?, ?, ?> spec = FillTargets.tableOf(pipeline.plan(), node);
            CachedStore<?> store = pipeline.stores().get(node.stores().get(0));
            Serde<?> serde = spec != null ? spec.keySerde() : Objects.requireNonNull(node.keySerde());
            boolean windowed = spec != null && spec.kind() == TableSpec.Kind.WINDOWED;
            stores.add(new KeySource(store, store.codec((Serde<Object>) serde), windowed));
        }
        Function<Object, @Nullable StreamRecord<Object, ?>> insertions =
                ((TableRows<Object>) Objects.requireNonNull(table.rows())).open(new NodeContext(first, pipeline));
        return bytes -> {
            Object key = stores.get(source).read(bytes);
            for (int earlier = 0; earlier < source; earlier++) {
                if (stores.get(earlier).has(key)) {
                    return;
                }
            }
            StreamRecord<Object, ?> insertion = insertions.apply(key);
            if (insertion != null) {
                downstream.forward((StreamRecord<Object, Object>) insertion);
            }
        };
    }
}
