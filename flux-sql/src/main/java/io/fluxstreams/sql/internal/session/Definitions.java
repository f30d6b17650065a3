package io.fluxstreams.sql.internal.session;

import io.fluxstreams.record.TopicDefinition;
import io.fluxstreams.sql.format.Format;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.internal.catalog.Catalog;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.KeyWindow;
import io.fluxstreams.sql.internal.catalog.Options;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.catalog.SourceDefinitions;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.expression.Evaluator;
import io.fluxstreams.sql.internal.expression.Failures;
import io.fluxstreams.sql.internal.plan.QueryPlan;
import io.fluxstreams.sql.internal.plan.QueryPlanner;
import io.fluxstreams.sql.internal.plan.StateNames;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.internal.syntax.Statement.Kind;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The statements that change the catalog or the queries. Each checks everything before it changes anything. */
final class Definitions {
    private final Session session;

    Definitions(Session session) {
        this.session = session;
    }

    void create(Statement.Create create) {
        if (session.catalog.views().containsKey(create.name().text())) {
            throw create.name().at().error("There is a view " + create.name() + ". DROP it, or choose another name.");
        }
        Source old = session.catalog.sources().get(create.name().text());
        if (old != null && create.ifNotExists()) {
            return;
        }
        if (old != null && !create.replace()) {
            throw create.name().at().error("The " + old + " exists. Use CREATE OR REPLACE, or IF NOT EXISTS.");
        }
        Options options = session.options(create.options(), create.at());
        PersistentQuery query = create.query() == null ? null : query(create, create.query(), options);
        Source source = query != null
                ? query.sink()
                : new SourceDefinitions(create, options, session.codecs()).declared(session.catalog);
        if (old != null) {
            checkReplacement(old, source, query != null, create.name());
        }
        TopicDefinition topic = DeclaredTopics.of(
                source,
                options,
                query != null && query.plan().root() instanceof Step.Aggregate step && step.windows() != null
                        ? step.windows().retention()
                        : null,
                query == null
                        ? null
                        : session.topics.get(query.plan().sources().get(0).topic()),
                session.topics.get(source.topic()));
        if (query == null) {
            callFormats(source, create.name().at(), Format::checkSource);
        } else {
            prepareResult(source, create.name().at());
        }
        if (query == null && source.readOnly() && source.isTable() && source.window() == null) {
            query = storing(source, create.at());
        }
        query = query == null ? null : new StoredTables(session).indexed(query);
        session.topics.put(topic.name(), topic);
        session.catalog = session.catalog.withSource(source.name(), source);
        session.queries
                .values()
                .removeIf(other -> other.owner() && other.sink().name().equals(source.name()));
        if (query != null) {
            add(query);
        }
    }

    /** Plans the query of CREATE ... AS, and changes nothing. */
    PersistentQuery query(Statement.Create create, Query select, Options options) {
        if (create.readOnly() || !create.columns().isEmpty()) {
            throw create.name()
                    .at()
                    .error("CREATE ... AS SELECT takes its columns from the query, and cannot be a SOURCE.");
        }
        String id = (create.kind() == Kind.TABLE ? "CTAS_" : "CSAS_")
                + create.name().text();
        Context context = session.context(id, Map.of());
        QueryPlan plan = session.plan(
                select,
                create.kind() == Kind.TABLE ? QueryPlanner.Purpose.PERSISTENT : QueryPlanner.Purpose.PERSISTENT_STREAM,
                create.name().text(),
                context);
        if (plan.root().isTable() != (create.kind() == Kind.TABLE)) {
            throw create.at()
                    .error(
                            plan.root().isTable()
                                    ? "This query gives a table. Write CREATE TABLE."
                                    : "This query gives a stream. Write CREATE STREAM, or add a GROUP BY.");
        }
        Codecs codecs = session.codecs();
        Source sink = new SourceDefinitions(create, options, codecs)
                .derived(
                        plan.columns(),
                        plan.root().key().window(),
                        plan.sources().get(0),
                        plan.unkeyed(),
                        plan.root().isTable() && plan.root().key().nullable(),
                        plan.beyondKsql());
        if (sink.expiry() != null
                && plan.root() instanceof Step.Aggregate groups
                && (groups.input().isTable() || groups.input() instanceof Step.Running)) {
            throw options.at("EXPIRE_AFTER")
                    .error("The groups of a table, and those with DISTINCT, cannot expire, since their later results"
                            + " would be wrong. Let the rows of the table that is read expire, or use a WINDOW.");
        }
        refuseCycle(plan, sink, options.at("KAFKA_TOPIC"));
        return new PersistentQuery(
                id, create.at(), plan, sink, true, codecs, context.failures(), options.at("TIMESTAMP"));
    }

    /** Plans the query of INSERT INTO, and changes nothing. */
    PersistentQuery query(Statement.InsertSelect insert) {
        Source target = writable(insert.target());
        if (target.isTable()) {
            throw insert.target()
                    .at()
                    .error(
                            "INSERT INTO ... SELECT cannot write a table, whose rows would depend on which of its writers"
                                    + " came last. Use CREATE TABLE ... AS, with UNION ALL for several queries.");
        } else if (target.columns().stream().anyMatch(Column::isHeader)) {
            throw insert.target().at().error("A query can only insert into a stream that has no header column.");
        }
        Options options = session.options(insert.options(), insert.at());
        options.allowOnly(Set.of("QUERY_ID"));
        String given = options.text("QUERY_ID");
        String id = given != null
                ? given.toUpperCase(Locale.ROOT)
                : "INSERT_" + target.name() + "_"
                        + StateNames.hash(insert.query().at().text().replaceAll("\\s+", " "))
                                .toUpperCase(Locale.ROOT);
        if (session.queries.containsKey(id) || id.matches("C[ST]AS_.*|CST_.*")) {
            throw options.at("QUERY_ID").error("The id " + id + " is taken. Give this query another QUERY_ID.");
        }
        Context context = session.context(id, Map.of());
        QueryPlan plan = session.plan(insert.query(), QueryPlanner.Purpose.PERSISTENT_STREAM, id, context);
        refuseCycle(plan, target, insert.target().at());
        return new PersistentQuery(
                id,
                insert.at(),
                fitted(plan, target, context, insert.query().at()),
                target,
                false,
                session.codecs(),
                context.failures(),
                insert.target().at());
    }

    private void prepareResult(Source sink, Span at) {
        callFormats(sink, at, Format::checkResult);
        callFormats(sink, at, Format::registerResult);
    }

    private void callFormats(Source source, Span at, BiConsumer<Format, FormatSpec> hook) {
        at.locating(() -> {
            session.codecs().forEachFormat(source, hook);
            return source;
        });
    }

    void insert(Statement.InsertSelect insert) {
        PersistentQuery query = query(insert);
        prepareResult(query.sink(), insert.target().at());
        add(query);
    }

    private void add(PersistentQuery query) {
        session.queries.put(query.id(), query);
        query.plan().warnings().forEach(session::warn);
    }

    void insert(Statement.InsertValues insert) {
        Context context = session.context("INSERT", Map.of());
        Context strict = new Context(
                context.functions(),
                context.types(),
                context.parameters(),
                context.properties(),
                new Failures("", null));
        session.inserts.addAll(Insert.of(insert, writable(insert.target()), strict, session.codecs()));
    }

    void alter(Statement.Alter alter) {
        requireKind(alter.name(), alter.kind());
        Source old = writable(alter.name());
        if (session.queries.values().stream()
                .anyMatch(query -> query.sink().name().equals(old.name()))) {
            throw alter.name().at().error("A query writes the " + old + ". Change it with CREATE OR REPLACE.");
        }
        Source source =
                old.withColumns(SourceDefinitions.columns(old.columns(), alter.added(), old.kind(), session.catalog));
        alter.at().locating(() -> session.codecs().values(source));
        session.catalog = session.catalog.withSource(source.name(), source);
    }

    void drop(Statement.Drop drop) {
        if (drop.ifExists()
                && !session.catalog.sources().containsKey(drop.name().text())) {
            return;
        }
        Source source = requireKind(drop.name(), drop.kind());
        if (drop.deleteTopic()) {
            writable(drop.name());
        }
        new Views(session).requireUnused(drop.name());
        List<String> users = session.queries.values().stream()
                .filter(query -> query.reads(source.name())
                        || (!query.owner() && query.sink().name().equals(source.name())))
                .map(PersistentQuery::id)
                .toList();
        if (!users.isEmpty()) {
            throw drop.name()
                    .at()
                    .error("The " + source + " is used by " + String.join(", ", users) + ". End that first.");
        }
        session.queries.values().removeIf(query -> query.sink().name().equals(source.name()));
        session.catalog = session.catalog.withSource(source.name(), null);
        if (drop.deleteTopic()) {
            session.inserts.removeIf(insert -> insert.topic().name().equals(source.topic()));
            if (session.catalog.sources().values().stream()
                    .noneMatch(other -> Objects.equals(other.topic(), source.topic()))) {
                session.topics.remove(source.topic());
            }
            session.warn("DELETE TOPIC deletes nothing on the brokers when it stands in an application's script.");
        }
    }

    void createType(Statement.CreateType create) {
        String name = create.name().text();
        if (!Catalog.isBuiltInType(name) && !session.catalog.types().containsKey(name)) {
            session.catalog = session.catalog.withType(name, session.catalog.type(create.type()));
        } else if (!create.ifNotExists()) {
            throw create.name().at().error("The type " + create.name() + " exists.");
        }
    }

    void dropType(Statement.DropType drop) {
        Set<String> names = session.catalog.types().keySet();
        if (!drop.ifExists() && !names.contains(drop.name().text())) {
            throw drop.name().unknown("No CREATE TYPE has made " + drop.name() + ".", names);
        }
        session.catalog = session.catalog.withType(drop.name().text(), null);
    }

    PersistentQuery storing(Source table, Span at) {
        return storing("CST_" + table.name(), table, at);
    }

    PersistentQuery storing(String id, Source table, Span at) {
        String store = new StateNames(table.name())
                .of(
                        "rows",
                        table.topic(),
                        table.keyType(),
                        table.keyEncoding(),
                        table.valueType(),
                        table.valueEncoding());
        QueryPlan plan = new QueryPlan(
                new Step.Scan(table, table.columns(), store), table.columns(), List.of(table), false, List.of());
        return new PersistentQuery(
                id,
                at,
                plan,
                table,
                true,
                session.codecs(),
                session.context(id, Map.of()).failures(),
                at);
    }

    /** The plan, with its columns in the target's order and its decimals in the target's types. */
    private static QueryPlan fitted(QueryPlan plan, Source target, Context context, Span at) {
        if (plan.root().isTable() || !(plan.root() instanceof Step.Project project)) {
            throw at.error("This query gives a table, which cannot be inserted into the " + target + ".");
        }
        StructType wanted = target.valueType();
        List<Compiled> columns = new ArrayList<>();
        for (Field field : wanted.fields()) {
            int index = project.row().indexOf(field.name());
            Compiled column = index < 0 ? null : project.columns().get(index);
            if (column != null && column.type().equals(field.type())) {
                columns.add(column);
            } else if (column != null && field.type() instanceof DecimalType && fitsDecimal(column, field.type())) {
                columns.add(context.failures().guard(column.castTo(field.type())));
            }
        }
        if (columns.size() != wanted.size()
                || columns.size() != project.columns().size()
                || !types(project.key().type()).equals(types(target.keyType()))
                || !Objects.equals(project.key().window(), target.window())) {
            throw at.error("The query gives "
                    + describe(plan.columns(), project.key().window()) + ", but the " + target + " has "
                    + describe(target.columns(), target.window()) + ". Use AS and CAST to match them.");
        }
        return new QueryPlan(
                new Step.Project(project.input(), columns, wanted, project.store()),
                target.columns(),
                plan.sources(),
                plan.unkeyed(),
                plan.warnings());
    }

    private static boolean fitsDecimal(Compiled column, SqlType type) {
        if (column.type().kind().isNumber() && column.evaluator() instanceof Evaluator.Constant constant) {
            return column.at().locating(() -> Coercions.literal(constant.value(), type) != null);
        }
        return Coercions.widens(column.type(), type);
    }

    private static List<SqlType> types(StructType row) {
        return row.fields().stream().map(Field::type).toList();
    }

    private static String describe(List<Column> columns, @Nullable KeyWindow window) {
        return columns.stream()
                        .map(column -> Name.quoted(column.name()) + " " + column.type()
                                + (column.role() == Column.Role.KEY ? " KEY" : ""))
                        .collect(Collectors.joining(", ", "(", ")"))
                + (window == null ? "" : " in " + window);
    }

    private void checkReplacement(Source old, Source source, boolean written, Name name) {
        if (old.readOnly() && written) {
            throw name.at().error("The " + old + " is a SOURCE, so no query can write it. DROP it first.");
        }
        session.queries.values().stream()
                .filter(query -> source.readOnly()
                        && query.writes()
                        && query.sink().name().equals(old.name()))
                .findFirst()
                .ifPresent(query -> {
                    throw name.at()
                            .error("The " + old + " cannot be a SOURCE while " + query.id()
                                    + " writes it. End that first.");
                });
        int kept = old.columns().size();
        if (!old.withColumns(source.columns()).withReadOnly(source.readOnly()).equals(source)
                || !old.keyType().equals(source.keyType())
                || source.columns().size() < kept
                || !source.columns().subList(0, kept).equals(old.columns())) {
            throw name.at()
                    .error("OR REPLACE can add columns at the end and change a query, but not change the"
                            + " key, the other columns or the options. DROP the " + old + " first.");
        }
    }

    /** Refuses a query whose results would come back to it, and go round for ever. */
    private void refuseCycle(QueryPlan plan, Source sink, Span at) {
        Set<@Nullable String> fed = new HashSet<>();
        fed.add(sink.topic());
        Predicate<QueryPlan> isFed =
                other -> other.sources().stream().map(Source::topic).anyMatch(fed::contains);
        for (int before = 0; before < fed.size(); ) {
            before = fed.size();
            session.queries.values().stream()
                    .filter(query -> isFed.test(query.plan()))
                    .forEach(query -> fed.add(query.sink().topic()));
        }
        if (isFed.test(plan)) {
            throw at.error("What this query writes to " + sink.topic() + " would reach it again. Use another topic.");
        }
    }

    private Source writable(Name name) {
        Source source = session.catalog.source(name);
        if (source.readOnly()) {
            throw name.at().error("The " + source + " is a SOURCE, so it can only be read.");
        }
        return source;
    }

    private Source requireKind(Name name, Kind kind) {
        Source source = session.catalog.source(name);
        if (source.kind() != kind) {
            throw name.at().error(name + " is a " + source.kind() + ", not a " + kind + ".");
        }
        return source;
    }
}
