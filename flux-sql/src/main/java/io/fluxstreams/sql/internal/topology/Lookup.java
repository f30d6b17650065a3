package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.internal.view.DecodedBatch;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.plan.Index;
import io.fluxstreams.sql.internal.plan.IndexScan;
import io.fluxstreams.sql.internal.plan.PlanText;
import io.fluxstreams.sql.internal.plan.PullPlan;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.table.Indexed;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.Watch;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** A pull query or a subscription, which reads the view of a stored table or of its index. */
public final class Lookup {
    private final PullPlan plan;
    private final StoredRows table;
    private final Function<Index, StoredIndex> indexes;
    private final @Nullable Compiled where;
    private final RowReader reader;

    /**
     * A query on the table that another keeps.
     *
     * @param writer the root of the query that keeps the table, which for a source table is its scan
     */
    public Lookup(PullPlan plan, Step writer, Function<Index, StoredIndex> indexes) {
        Step input = plan.input().input();
        this.plan = plan;
        this.table = StoredRows.of(writer);
        this.indexes = indexes;
        this.where = input instanceof Step.Filter filter ? filter.condition() : null;
        this.reader = new RowReader((Step.Scan) (input instanceof Step.Filter filter ? filter.input() : input));
    }

    /** The type of the rows. */
    public StructType type() {
        return plan.row();
    }

    /** The plan, as EXPLAIN shows it. */
    public List<String> explain() {
        List<String> steps = new ArrayList<>();
        if (plan.limit() != Long.MAX_VALUE || plan.offset() > 0) {
            steps.add((plan.limit() == Long.MAX_VALUE ? "Take all" : "Take " + plan.limit())
                    + (plan.offset() == 0 ? "" : " after " + plan.offset()));
        }
        if (!plan.order().isEmpty() && !plan.access().sorted()) {
            steps.add(
                    "Sort in memory by " + list(plan.order(), sort -> sort.at() + (sort.descending() ? " DESC" : "")));
        }
        steps.add((plan.distinct() ? "Select distinct " : "Select ")
                + list(plan.row().fields(), field -> Name.quoted(field.name()) + " " + field.type()));
        PullPlan.Grouping grouping = plan.grouping();
        if (grouping != null) {
            List<Compiled> groups = plan.input().columns().subList(0, grouping.groups());
            steps.add("Aggregate in memory"
                    + (grouping.calls().isEmpty()
                            ? ""
                            : " " + list(grouping.calls(), call -> call.result().at()))
                    + (groups.isEmpty() ? "" : " by " + list(groups, Compiled::at))
                    + (grouping.having() == null
                            ? ""
                            : " having " + grouping.having().at()));
        }
        List<String> lines = new ArrayList<>();
        steps.forEach(step -> lines.add("  ".repeat(lines.size()) + step.replaceAll("[\\s\\p{Cc}]+", " ")));
        PlanText.lines(plan.input().input()).forEach(line -> lines.add("  ".repeat(steps.size()) + line));
        lines.add(access());
        return lines;
    }

    /** The rows as they are now. */
    public Flux<Row> rows(FluxStreams app) {
        return plan.limit() == 0 ? Flux.empty() : Flux.defer(() -> run(app));
    }

    /** The rows and then their changes. A row that does not meet the condition is deleted. */
    public Flux<TableEvent<Object, Row>> changes(FluxStreams app) {
        return changes(app, UnaryOperator.identity());
    }

    /** As {@link #changes(FluxStreams)}, from where the function says. */
    public Flux<TableEvent<Object, Row>> changes(FluxStreams app, UnaryOperator<Watch<Object>> start) {
        return Flux.defer(() -> {
            if (plan.limit() == 0) {
                return Flux.empty();
            }
            Watch<Object> watch = start.apply(Watch.of(selection()));
            AtomicLong rows = new AtomicLong();
            AtomicBoolean ready = readyAtFirst(watch);
            return app.<Object, Row>view(table.store())
                    .subscribe(watch)
                    .mapNotNull(event -> translate(event, ready))
                    .takeUntil(event -> event instanceof TableEvent.Upsert && rows.incrementAndGet() >= plan.limit());
        });
    }

    /** The same for a query without a limit, in batches, whose events must be read in order. */
    public Flux<DecodedBatch<TableEvent<Object, Row>>> batches(FluxStreams app, UnaryOperator<Watch<Object>> start) {
        return Flux.defer(() -> {
            Watch<Object> watch = start.apply(Watch.of(selection()));
            AtomicBoolean ready = readyAtFirst(watch);
            return DecodedBatch.subscribe(app.<Object, Row>view(table.store()), watch)
                    .map(batch -> batch.<TableEvent<Object, Row>>mapNotNull(event -> translate(event, ready)));
        });
    }

    private static AtomicBoolean readyAtFirst(Watch<Object> watch) {
        return new AtomicBoolean(!watch.snapshot() || !watch.token().isEmpty());
    }

    private Flux<Row> run(FluxStreams app) {
        IndexScan scan = plan.access().index();
        List<Row> keys = plan.access().keys();
        if ((keys != null && keys.isEmpty()) || (scan != null && scan.prefixes().isEmpty())) {
            return new PullRun(plan).results(Flux.empty(), false);
        } else if (scan == null) {
            return new PullRun(plan).results(readTable(app), false);
        }
        return scan.rowsCanMove()
                ? new IndexRun(plan).results(readIndex(app, scan), Flux.defer(() -> readTable(app)))
                : new PullRun(plan).results(readIndex(app, scan), scan.sorted());
    }

    private Flux<@Nullable Object[]> readTable(FluxStreams app) {
        return app.<Object, Row>view(table.store())
                .scan(selection())
                .mapNotNull(row -> select(row.key(), row.value(), row.timestamp()));
    }

    private Flux<@Nullable Object[]> readIndex(FluxStreams app, IndexScan scan) {
        StoredIndex index = indexes.apply(scan.index());
        return app.<Indexed<List<?>, Object>, Row>view(index.store())
                .scan(index.selection(scan))
                .mapNotNull(row -> select(row.key().key(), row.value(), row.timestamp()));
    }

    private @Nullable TableEvent<Object, Row> translate(TableEvent<Object, Row> event, AtomicBoolean ready) {
        if (event instanceof TableEvent.Upsert<Object, Row> upsert) {
            @Nullable Object[] values = select(upsert.key(), upsert.value(), upsert.timestamp());
            if (values != null) {
                return new TableEvent.Upsert<>(upsert.key(), Row.of(plan.row(), values), upsert.timestamp());
            }
            // A snapshot starts from nothing, so it has no row to delete.
            return ready.get() ? new TableEvent.Delete<>(upsert.key()) : null;
        }
        if (event instanceof TableEvent.Ready || event instanceof TableEvent.Reset) {
            ready.set(event instanceof TableEvent.Ready);
        }
        return event;
    }

    private @Nullable Object @Nullable [] select(Object key, Row stored, long timestamp) {
        Row row = reader.read(StreamRecord.of(key, table.finish().apply(key, stored), timestamp));
        if (row == null) {
            return null;
        }
        Frame frame = Frame.ofRow(key, row);
        return where == null || where.holds(frame)
                ? Compiled.evaluateAll(plan.input().columns(), frame)
                : null;
    }

    @SuppressWarnings("unchecked")
    private Selection<Object> selection() {
        List<Row> keys = plan.access().keys();
        Selection<Object> range = plan.access().range();
        Selection<Object> selection =
                keys != null && !keys.isEmpty() ? Selection.keys(keys) : range != null ? range : Selection.all();
        return plan.input().key().window() == null
                ? selection
                : (Selection<Object>) (Selection<?>) selection.inWindows(null, null);
    }

    private String access() {
        List<Row> keys = plan.access().keys();
        IndexScan scan = plan.access().index();
        if (scan != null) {
            return (scan.bounds().any()
                            ? "Scans a range of"
                            : scan.fixed() > 0 ? looksUp(scan.prefixes(), "value") : "Scans")
                    + " the index " + scan.index() + (scan.sorted() ? ", which gives the order" : "");
        }
        return (keys != null ? looksUp(keys, "key") : plan.access().range() == null ? "Scans" : "Scans a range of")
                + " the store " + table.store();
    }

    private static String looksUp(List<?> items, String kind) {
        return "Looks up " + items.size() + " " + kind + (items.size() == 1 ? " in" : "s in");
    }

    private static <T> String list(List<T> items, Function<T, Object> text) {
        return items.stream().map(text).map(Object::toString).collect(Collectors.joining(", "));
    }
}
