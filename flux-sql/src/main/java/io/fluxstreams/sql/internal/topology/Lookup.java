package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.plan.PlanText;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.Watch;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** A pull query or a subscription: a filter and a projection over the view of a stored table. */
public final class Lookup {
    private final String store;
    private final BiFunction<Object, Row, @Nullable Row> finish;
    private final Step.Project project;
    private final @Nullable Compiled where;
    private final RowReader reader;
    private final @Nullable List<Row> keys;
    private final @Nullable Selection<Object> range;
    private final long limit;

    /**
     * A query on the table that another keeps.
     *
     * @param writer the root of the query that keeps the table, which for a source table is its scan
     * @param keys the only keys that can match, if they are known
     * @param range holds all keys that can match, if that is known
     */
    public Lookup(
            Step writer,
            Step.Project project,
            @Nullable List<Row> keys,
            @Nullable Selection<Object> range,
            long limit) {
        if (writer instanceof Step.Aggregate aggregate) {
            this.store = aggregate.store();
            this.finish = new AggregateRows(aggregate)::finish;
        } else {
            this.store = writer instanceof Step.Scan scan ? scan.store() : ((Step.Project) writer).store();
            this.finish = (key, row) -> row;
        }
        this.project = project;
        this.where = project.input() instanceof Step.Filter filter ? filter.condition() : null;
        this.reader = new RowReader(
                (Step.Scan) (project.input() instanceof Step.Filter filter ? filter.input() : project.input()));
        this.keys = keys;
        this.range = range;
        this.limit = limit;
    }

    /** The type of the rows. */
    public StructType type() {
        return project.row();
    }

    /** The plan, as EXPLAIN shows it. */
    public List<String> explain() {
        List<String> lines = new ArrayList<>(PlanText.lines(project));
        lines.add((keys == null
                        ? (range == null ? "Scans" : "Scans a range of")
                        : "Looks up " + keys.size() + (keys.size() == 1 ? " key" : " keys") + " in")
                + " the store " + store);
        return lines;
    }

    /** The rows as they are now. */
    public Flux<Row> rows(FluxStreams app) {
        if (limit == 0 || (keys != null && keys.isEmpty())) {
            return Flux.empty();
        }
        return Flux.defer(() -> app.<Object, Row>view(store).scan(selection()))
                .mapNotNull(row -> select(row.key(), row.value(), row.timestamp()))
                .take(limit);
    }

    /** The rows and then their changes. A row that does not meet the condition is deleted. */
    public Flux<TableEvent<Object, Row>> changes(FluxStreams app) {
        return Flux.defer(() -> {
            if (limit == 0) {
                return Flux.empty();
            }
            AtomicLong rows = new AtomicLong();
            AtomicBoolean ready = new AtomicBoolean();
            return app.<Object, Row>view(store)
                    .subscribe(Watch.of(selection()))
                    .mapNotNull(event -> translate(event, ready))
                    .takeUntil(event -> event instanceof TableEvent.Upsert && rows.incrementAndGet() >= limit);
        });
    }

    private @Nullable TableEvent<Object, Row> translate(TableEvent<Object, Row> event, AtomicBoolean ready) {
        if (event instanceof TableEvent.Upsert<Object, Row> upsert) {
            Row row = select(upsert.key(), upsert.value(), upsert.timestamp());
            if (row != null) {
                return new TableEvent.Upsert<>(upsert.key(), row, upsert.timestamp());
            }
            // A snapshot starts from nothing, so it has no row to delete.
            return ready.get() ? new TableEvent.Delete<>(upsert.key()) : null;
        }
        if (event instanceof TableEvent.Ready || event instanceof TableEvent.Reset) {
            ready.set(event instanceof TableEvent.Ready);
        }
        return event;
    }

    private @Nullable Row select(Object key, Row stored, long timestamp) {
        Row row = reader.read(StreamRecord.of(key, finish.apply(key, stored), timestamp));
        if (row == null) {
            return null;
        }
        Frame frame = Frame.ofRow(key, row);
        return where == null || where.holds(frame)
                ? Row.of(project.row(), Compiled.evaluateAll(project.columns(), frame))
                : null;
    }

    @SuppressWarnings("unchecked")
    private Selection<Object> selection() {
        Selection<Object> selection =
                keys != null && !keys.isEmpty() ? Selection.keys(keys) : range != null ? range : Selection.all();
        return project.key().window() == null
                ? selection
                : (Selection<Object>) (Selection<?>) selection.inWindows(null, null);
    }
}
