package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Catalog;
import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.KeyWindow;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.expression.ExpressionCompiler;
import io.fluxstreams.sql.internal.function.FunctionKind;
import io.fluxstreams.sql.internal.plan.Inputs.Slot;
import io.fluxstreams.sql.internal.plan.Relation.KeyColumn;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Plans one query, clause by clause. */
public final class QueryPlanner {
    private static final Duration DAY = Duration.ofHours(24);

    private final Query query;
    private final Context context;
    private final Purpose purpose;
    private final StateNames names;
    private final Function<Source, @Nullable Integer> partitions;
    private final Inputs inputs;
    private final SelectList select;
    private final Set<Slot> used = new HashSet<>();
    private final List<String> warnings = new ArrayList<>();

    /** Where a query's rows go. */
    public enum Purpose {
        /** To a topic, with the key's columns in the key. */
        PERSISTENT,
        /** To a stream of the DSL, with all columns in the row. */
        PUSH,
        /** To a caller, from a table that is already stored. */
        LOOKUP
    }

    /** The function gives a source's partition count, if that is known. */
    public QueryPlanner(
            Query query,
            Purpose purpose,
            Catalog catalog,
            Context context,
            StateNames names,
            Function<Source, @Nullable Integer> partitions) {
        this.query = query;
        this.context = context;
        this.purpose = purpose;
        this.names = names;
        this.partitions = partitions;
        this.inputs = new Inputs(query, catalog, context);
        this.select = new SelectList(query, inputs, purpose == Purpose.PERSISTENT);
    }

    public QueryPlan plan() {
        checkClauses();
        query.expressions().forEach(expression -> used.addAll(inputs.read(expression)));
        for (Query.Item item : query.items()) {
            if (item instanceof Query.Star star) {
                used.addAll(select.expand(star));
            }
        }
        Relation relation = new JoinPlanner(inputs, context, names, partitions, warnings)
                .join(scan(query.from()), query.joins(), this::scan);
        if (query.where() != null) {
            Compiled condition = new ExpressionCompiler(context, relation).condition(query.where(), "WHERE");
            relation = relation.then(new Step.Filter(relation.step(), condition));
        }
        return query.groupBy().isEmpty() ? project(explode(partition(relation))) : aggregate(relation);
    }

    private void checkClauses() {
        if (query.distinct() || query.qualify() != null || !query.orderBy().isEmpty() || query.offset() > 0) {
            throw query.at().error("DISTINCT, QUALIFY, ORDER BY and OFFSET are not supported here.");
        }
        if (query.window() != null && query.window().processingTime()) {
            throw query.at().error("ON PROCESSING TIME is not supported here.");
        }
        if (query.groupBy().isEmpty()) {
            if (query.window() != null) {
                throw query.window().at().error("WINDOW needs a GROUP BY. For one group, write GROUP BY 1.");
            }
            if (query.having() != null) {
                throw query.having().at().error("HAVING needs a GROUP BY. To filter rows, use WHERE.");
            }
        } else if (!query.partitionBy().isEmpty()) {
            throw query.partitionBy().get(0).at().error("GROUP BY already sets the key. Remove PARTITION BY.");
        }
        if (query.emit() == Query.Emit.FINAL && query.window() == null) {
            throw query.at().error("EMIT FINAL needs a WINDOW, since only windows end.");
        }
        if (query.limit() != null && purpose != Purpose.LOOKUP) {
            throw query.at().error("A query that runs in the topology never ends. Remove LIMIT.");
        }
        for (List<Expression> keys : List.of(query.groupBy(), query.partitionBy())) {
            Set<String> forms = new HashSet<>();
            for (Expression key : keys) {
                if (!forms.add(inputs.form(key))) {
                    throw key.at().error("This is already part of the key. Remove it.");
                }
            }
        }
    }

    private Relation scan(Query.From from) {
        String alias = from.alias().text();
        Source source = inputs.source(from.alias());
        if (source.isTable() && source.window() != null && purpose != Purpose.LOOKUP) {
            throw from.source()
                    .at()
                    .error("The " + source + " is windowed, so only pull queries and subscriptions can read it. To"
                            + " process its changes, declare a stream on its topic with WINDOW_TYPE.");
        }
        List<Slot> slots = source.readable().stream()
                .map(column -> new Slot(alias, column))
                .filter(used::contains)
                .toList();
        List<Column> columns = slots.stream().map(Slot::column).toList();
        String store = names.of(
                alias,
                source.topic(),
                source.keyType(),
                source.keyEncoding(),
                source.valueEncoding(),
                // A delimited row is read by position, so every column counts there.
                source.valueType(),
                columns.stream()
                        .map(column -> column.field() + " " + column.header())
                        .toList());
        List<Expression> key = source.columns(Column.Role.KEY).stream()
                .<Expression>map(column ->
                        new Slot(alias, column).reference(from.source().at()))
                .toList();
        return new Relation(inputs, new Step.Scan(source, columns, store), slots, Map.of(), KeyColumn.each(key));
    }

    private Relation partition(Relation input) {
        List<Expression> keys = isUnkeyed() ? List.of() : query.partitionBy();
        if (query.partitionBy().isEmpty()) {
            return input;
        }
        if (input.step().isTable()) {
            throw query.partitionBy().get(0).at().error("A table keeps its primary key. To change it, use GROUP BY.");
        }
        List<Compiled> columns = keys.stream()
                .map(new ExpressionCompiler(context, input)::compile)
                .toList();
        Set<Integer> fromKey = IntStream.range(0, keys.size())
                .filter(i -> inputs.read(keys.get(i)).stream()
                        .allMatch(slot -> slot.column().role() == Column.Role.KEY))
                .boxed()
                .collect(Collectors.toSet());
        Step step = new Step.Rekey(
                input.step(),
                columns,
                Key.computed(columns, keys.isEmpty() ? null : input.step().key().window()),
                fromKey);
        return input.then(step).withKey(KeyColumn.each(keys));
    }

    private boolean isUnkeyed() {
        return query.partitionBy().size() == 1
                && query.partitionBy().get(0) instanceof Expression.Literal literal
                && literal.value() == null;
    }

    private Relation explode(Relation input) {
        Map<String, Integer> positions = new HashMap<>();
        List<Compiled> lists = new ArrayList<>();
        for (Query.Item item : input.step().isTable() ? List.<Query.Item>of() : query.items()) {
            if (item instanceof Query.Selected selected) {
                selected.expression().walk(expression -> {
                    if (context.isCall(expression, FunctionKind.TABLE)
                            && positions.putIfAbsent(
                                            inputs.form(expression),
                                            input.slots().size() + lists.size())
                                    == null) {
                        lists.add(new ExpressionCompiler(context, input).call((Expression.Call) expression));
                    }
                });
            }
        }
        return lists.isEmpty()
                ? input
                : new Relation(inputs, new Step.Explode(input.step(), lists), input.slots(), positions, input.key());
    }

    private QueryPlan project(Relation input) {
        ExpressionCompiler compiler = new ExpressionCompiler(context, input);
        SelectList.Split split =
                select.split(input.key(), struct -> compiler.compile(struct).type());
        List<Compiled> columns = compile(split, compiler);
        StructType row = row(split, columns);
        String store = names.of(
                "rows",
                inputs.sources().values().stream().map(Source::name).toList(),
                input.step().key().encoding(),
                split.values().stream()
                        .map(item -> inputs.form(item.expression()))
                        .toList(),
                row,
                rowChoice(input));
        return plan(new Step.Project(input.step(), columns, row, store), split);
    }

    private QueryPlan aggregate(Relation input) {
        Query.WindowClause clause = query.window();
        if (clause != null && input.step().isTable()) {
            throw clause.at().error("A table cannot be aggregated in windows. Declare its topic as a stream.");
        }
        AggregateScope scope = new AggregateScope(input, context, query.groupBy(), clause != null);
        ExpressionCompiler compiler = new ExpressionCompiler(context, scope);
        SelectList.Split split = select.split(
                KeyColumn.each(query.groupBy()),
                struct -> compiler.compile(struct).type());
        List<Compiled> columns = compile(split, compiler);
        Compiled having = query.having() == null ? null : compiler.condition(query.having(), "HAVING");

        Windows windows = clause == null ? null : clause.at().locating(() -> windows(clause));
        KeyWindow window =
                clause == null ? null : new KeyWindow(clause.type() == Query.WindowType.SESSION ? null : clause.size());
        Key old = input.step().key();
        // A stream from the DSL may have any keys in any partition.
        boolean placed = old.writtenAs() == null || old.writtenAs().topic() != null;
        boolean keepsKey =
                placed && !input.step().isTable() && old.window() == null && input.isKeyedBy(query.groupBy());
        Key key = keepsKey ? new Key(old.type(), window, old.writtenAs()) : Key.computed(scope.groups(), window);
        String store = names.of(
                "aggregate",
                inputs.sources().values().stream().map(Source::name).toList(),
                key.encoding(),
                clause == null ? "" : clause.type() + " " + clause.size() + " " + clause.advance(),
                scope.contents(),
                rowChoice(input));
        return plan(
                new Step.Aggregate(
                        input.step(),
                        scope.groups(),
                        keepsKey,
                        windows,
                        scope.calls(),
                        having,
                        columns,
                        scope.readsKey(),
                        key,
                        row(split, columns),
                        store),
                split);
    }

    /**
     * What decides which of a table's rows a store holds. If that changed under the store, rows would be taken back that
     * were never added, and others never. Nothing is taken back from a stream.
     */
    private List<String> rowChoice(Relation input) {
        List<String> parts = new ArrayList<>();
        if (input.step().isTable()) {
            query.joins().forEach(join -> parts.add(join.type() + " " + inputs.form(join.condition())));
            if (query.where() != null) {
                parts.add(inputs.form(query.where()));
            }
        }
        return parts;
    }

    private Windows windows(Query.WindowClause clause) {
        Windows windows = switch (clause.type()) {
            case TUMBLING -> Windows.tumbling(clause.size());
            case HOPPING -> Windows.hopping(clause.size(), Objects.requireNonNull(clause.advance()));
            case SESSION -> Windows.session(clause.size());
            case SLIDING, CALENDAR -> throw clause.at().error(clause.type() + " windows are not supported here.");
        };
        boolean isFinal = query.emit() == Query.Emit.FINAL;
        Duration grace = clause.grace();
        if (grace == null) {
            // The default gives way to a shorter retention, which could not otherwise be kept.
            Duration open =
                    clause.retention() != null && clause.retention().compareTo(DAY) < 0 ? clause.retention() : DAY;
            grace = isFinal || open.compareTo(clause.size()) < 0 ? Duration.ZERO : open.minus(clause.size());
        }
        windows = windows.withGrace(grace);
        if (clause.retention() != null) {
            windows = windows.withRetention(clause.retention());
        } else if (windows.retention().compareTo(DAY) < 0) {
            windows = windows.withRetention(DAY);
        }
        return isFinal ? windows.finalResults() : windows;
    }

    private static List<Compiled> compile(SelectList.Split split, ExpressionCompiler compiler) {
        return split.values().stream()
                .map(item -> compiler.compile(item.expression()))
                .toList();
    }

    private static StructType row(SelectList.Split split, List<Compiled> columns) {
        return new StructType(IntStream.range(0, columns.size())
                .mapToObj(i -> new Field(
                        split.values().get(i).name().text(),
                        known(columns.get(i).type(), columns.get(i).at())))
                .toList());
    }

    private QueryPlan plan(Step root, SelectList.Split split) {
        List<Column> columns = new ArrayList<>();
        for (int i = 0; i < split.keys().size(); i++) {
            SqlType type = known(root.key().type().field(i).type(), query.at());
            columns.add(Column.of(split.keys().get(i), type, Column.Role.KEY));
        }
        root.row().fields().forEach(field -> columns.add(Column.of(field.name(), field.type(), Column.Role.VALUE)));
        return new QueryPlan(root, columns, List.copyOf(inputs.sources().values()), isUnkeyed(), warnings);
    }

    private static SqlType known(SqlType type, Span at) {
        Catalog.requireModest(type, at);
        if (hasNull(type)) {
            throw at.error("The type of a column cannot be told from NULL or from nothing, and this one would be "
                    + type + ". Use CAST, as in CAST(NULL AS STRING).");
        }
        return type;
    }

    private static boolean hasNull(SqlType type) {
        return type.equals(SqlType.NULL) || Catalog.parts(type).anyMatch(QueryPlanner::hasNull);
    }
}
