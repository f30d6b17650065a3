package io.fluxstreams.sql.internal.session;

import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.plan.Index;
import io.fluxstreams.sql.internal.plan.PullPlan;
import io.fluxstreams.sql.internal.plan.PullPlanner;
import io.fluxstreams.sql.internal.plan.QueryPlanner.Purpose;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.internal.topology.Lookup;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The statements on tables that queries keep: pull queries, subscriptions, and the indexes that serve the former. */
final class StoredTables {
    private static final int MOST_INDEXES = 32;
    private static final int MOST_COLUMNS = 32;

    private final Session session;

    StoredTables(Session session) {
        this.session = session;
    }

    /** Whether a query can be answered from a stored table, as a subscription if it has EMIT. */
    boolean answers(Query query) {
        Source table = session.catalog.sources().get(query.from().source().text());
        return PullPlanner.unsupported(query) == null
                && table != null
                && keeperOf(table).isPresent()
                && (query.emit() == null || PullPlanner.isRowByRow(query, session.context("", Map.of())));
    }

    /** Plans a pull query, or a subscription. That uses no index, in which a row's key changes with its values. */
    Lookup plan(Query query, Map<String, Context.Value> bound, boolean subscription) {
        String unsupported = PullPlanner.unsupported(query);
        if (unsupported != null) {
            throw query.at()
                    .error("A query on a running table can have no " + unsupported
                            + ". Put that in a CREATE TABLE ... AS, and query the result.");
        }
        PersistentQuery keeper = keeper(query.from().source(), "its rows cannot be looked up");
        String table = keeper.sink().name();
        Context context = session.context("PULL_" + table, bound);
        if (subscription && !PullPlanner.isRowByRow(query, context)) {
            throw query.at()
                    .error("A subscription can have WHERE and LIMIT, but no aggregate, GROUP BY, DISTINCT, ORDER BY or"
                            + " OFFSET. Put those in a CREATE TABLE ... AS, and subscribe to that.");
        }
        PullPlan plan = new PullPlanner(query, session.catalog, context, plain -> (Step.Project)
                        session.plan(plain, Purpose.LOOKUP, table, context).root())
                .plan(keeper.plan().root().key(), subscription ? List.of() : keeper.indexes());
        Step input = plan.input().input();
        for (Column column : ((Step.Scan) (input instanceof Step.Filter filter ? filter.input() : input)).columns()) {
            if (column.isMetadata() && column.role() != Column.Role.ROWTIME) {
                throw query.at().error("A stored row has no " + Name.quoted(column.name()) + ". Select other columns.");
            }
        }
        return new Lookup(plan, keeper.plan().root(), keeper::stored);
    }

    /** A query that has just been planned, with the indexes of any that it replaces. */
    PersistentQuery indexed(PersistentQuery query) {
        Context context = session.context(query.id(), Map.of());
        String text = query.text().text();
        Map<String, Context.Value> used = new TreeMap<>(context.parameters());
        used.keySet().removeIf(name -> !text.contains(":" + name));
        // The text has only the names of variables.
        Map<String, String> variables = new TreeMap<>(session.variables);
        variables.keySet().removeIf(name -> !text.toUpperCase(Locale.ROOT).contains("${" + name + "}"));
        PersistentQuery old = session.queries.get(query.id());
        return query.withIndexes(
                old == null ? List.of() : old.indexes(),
                text
                        + used
                        + (variables.isEmpty() ? "" : variables)
                        + context.properties().getOrDefault(Context.SEMANTICS, ""));
    }

    void createIndex(Statement.CreateIndex create) {
        if (owner(create.name()).isPresent()) {
            if (create.ifNotExists()) {
                return;
            }
            throw create.name().at().error("The index " + create.name() + " exists. DROP it, or use IF NOT EXISTS.");
        }
        PersistentQuery keeper = keeper(create.table(), "it can have no index");
        Source table = keeper.sink();
        if (table.window() != null) {
            throw create.table().at().error("The " + table + " is windowed, and such a table can have no index.");
        }
        if (keeper.indexes().size() >= MOST_INDEXES || create.columns().size() > MOST_COLUMNS) {
            throw create.at()
                    .error("A table can have " + MOST_INDEXES + " indexes, each of " + MOST_COLUMNS + " columns.");
        }
        List<Index.Part> parts = new ArrayList<>();
        for (Query.Sort sort : create.columns()) {
            Column column = column(sort.expression(), table);
            if (parts.stream().anyMatch(part -> part.column().equals(column))) {
                throw sort.expression().at().error("This column is already part of the index. Remove it.");
            }
            parts.add(new Index.Part(column, sort.descending(), sort.nullsFirst()));
        }
        replace(
                keeper,
                Stream.concat(
                        keeper.indexes().stream(),
                        Stream.of(new Index(create.name().text(), parts))));
    }

    void dropIndex(Statement.DropIndex drop) {
        Optional<PersistentQuery> owner = owner(drop.name());
        if (owner.isEmpty() && !drop.ifExists()) {
            throw drop.name()
                    .unknown(
                            "There is no index " + drop.name() + ".",
                            session.queries.values().stream()
                                    .flatMap(query -> query.indexes().stream())
                                    .map(Index::name)
                                    .toList());
        }
        owner.ifPresent(keeper -> replace(
                keeper,
                keeper.indexes().stream()
                        .filter(index -> !index.name().equals(drop.name().text()))));
    }

    private void replace(PersistentQuery keeper, Stream<Index> indexes) {
        session.queries.put(keeper.id(), keeper.withIndexes(indexes.toList(), keeper.definition()));
    }

    private Optional<PersistentQuery> owner(Name index) {
        return session.queries.values().stream()
                .filter(query ->
                        query.indexes().stream().anyMatch(other -> other.name().equals(index.text())))
                .findFirst();
    }

    private PersistentQuery keeper(Name name, String consequence) {
        Source table = session.catalog.source(name);
        return keeperOf(table)
                .orElseThrow(() -> name.at()
                        .error("The " + table + " is not stored, so " + consequence + ". Only the results of"
                                + " CREATE TABLE ... AS and CREATE SOURCE TABLE are."));
    }

    private Optional<PersistentQuery> keeperOf(Source table) {
        return session.queries.values().stream()
                .filter(query -> table.isTable() && query.sink().equals(table))
                .findFirst();
    }

    private static Column column(Expression expression, Source table) {
        if (!(expression instanceof Expression.Reference reference) || reference.source() != null) {
            throw expression.at().error("An index has only names of columns. Select this as a column of the table.");
        }
        List<Column> columns =
                table.columns().stream().filter(column -> !column.isMetadata()).toList();
        Column column = columns.stream()
                .filter(other -> other.name().equals(reference.name().text()))
                .findFirst()
                .orElseThrow(() -> reference
                        .name()
                        .unknown(
                                "There is no column " + reference.name() + " to index in the " + table + ".",
                                columns.stream().map(Column::name).toList()));
        if (column.type().kind().isNested()) {
            throw expression.at().error("Values of " + column.type() + " have no order, so they cannot be indexed.");
        }
        return column;
    }
}
