package io.fluxstreams.sql.internal.session;

import io.fluxstreams.KStream;
import io.fluxstreams.Topology;
import io.fluxstreams.record.TopicDefinition;
import io.fluxstreams.sql.format.Format;
import io.fluxstreams.sql.internal.catalog.Catalog;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.catalog.Options;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.catalog.SourceDefinitions;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.expression.Failures;
import io.fluxstreams.sql.internal.function.FunctionRegistry;
import io.fluxstreams.sql.internal.function.builtin.BuiltIns;
import io.fluxstreams.sql.internal.plan.QueryPlan;
import io.fluxstreams.sql.internal.plan.QueryPlanner;
import io.fluxstreams.sql.internal.plan.QueryPlanner.Purpose;
import io.fluxstreams.sql.internal.plan.StateNames;
import io.fluxstreams.sql.internal.serde.FormatRegistry;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Script;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.syntax.Spelling;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.internal.topology.Lookup;
import io.fluxstreams.sql.internal.topology.Translator;
import io.fluxstreams.sql.type.Row;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Metrics;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a run of statements has built up. One thread changes it; once it no longer does, any may look rows up. */
public final class Session {
    private static final Logger LOG = LoggerFactory.getLogger("io.fluxstreams.sql");
    private static final Set<String> PROPERTIES = Set.of(
            SourceDefinitions.KEY_FORMAT,
            SourceDefinitions.VALUE_FORMAT,
            SourceDefinitions.WRAP,
            SourceDefinitions.TOPIC_PREFIX,
            Context.SEMANTICS);
    private static final Pattern PASSED_ON = Pattern.compile("ksql\\.functions\\..*|(ksql\\.)?schema\\.registry\\..*");

    Catalog catalog = Catalog.EMPTY;
    FunctionRegistry functions = BuiltIns.registry();
    final Map<String, String> properties = new TreeMap<>();
    final Map<String, String> variables = new TreeMap<>();
    final Map<String, PersistentQuery> queries = new LinkedHashMap<>();
    final Map<@Nullable String, TopicDefinition> topics = new LinkedHashMap<>();
    final List<Insert> inserts = new ArrayList<>();

    private final Map<String, Context.Value> parameters = new HashMap<>();
    private final Map<String, KStream<Object, Row>> supplied = new HashMap<>();
    private FormatRegistry formats;
    private boolean quiet;
    private MeterRegistry meters = Metrics.globalRegistry;

    public Session() {
        this(FormatRegistry.standard());
    }

    private Session(FormatRegistry formats) {
        this.formats = formats;
    }

    /**
     * A session that starts with this one's catalog and queries, and changes apart from it. It knows no topics yet, and
     * leaves its warnings to the caller, who finds them in the plans.
     */
    public Session copy(FormatRegistry formats, Map<String, String> properties, Map<String, String> variables) {
        Session copy = new Session(formats);
        copy.catalog = catalog;
        copy.functions = functions;
        copy.queries.putAll(queries);
        copy.meters = meters;
        copy.properties.putAll(properties);
        copy.variables.putAll(variables);
        copy.quiet = true;
        return copy;
    }

    public void addFunctions(Object holder) {
        functions = functions.with(holder);
    }

    public void addFormat(Format format) {
        formats = formats.with(format);
    }

    public void countIn(MeterRegistry registry) {
        meters = registry;
    }

    public void bind(String name, Context.Value value) {
        parameters.put(name, value);
    }

    /** As SET, or with null as UNSET. */
    public void set(String name, @Nullable String value) {
        if (name.equals(Context.SEMANTICS) && value != null && !value.matches("(?i)ksql|standard")) {
            throw new IllegalArgumentException(Context.SEMANTICS + " is 'ksql' or 'standard', not '" + value + "'.");
        }
        properties.compute(name, (unused, old) -> value);
        if (value != null
                && !PROPERTIES.contains(name)
                && !PASSED_ON.matcher(name).matches()) {
            warn("The property '" + name + "' has no effect in SQL."
                    + Spelling.nearest(name, PROPERTIES)
                            .map(near -> " Did you mean '" + near + "'?")
                            .orElse(" If it is a setting of the application, give it there."));
        }
    }

    /** As DEFINE, or with null as UNDEFINE. */
    public void define(String name, @Nullable String value) {
        variables.compute(name.toUpperCase(Locale.ROOT), (unused, old) -> value);
    }

    /** Makes known a topic that exists. */
    public void addTopic(String name, int partitions) {
        topics.put(name, TopicDefinition.of(name, partitions));
    }

    /** Adds a source whose records come from the DSL. */
    public void supply(Source source, KStream<Object, Row> records) {
        if (catalog.sources().containsKey(source.name())) {
            throw new IllegalArgumentException(
                    "There already is a stream or table " + Name.quoted(source.name()) + ".");
        }
        catalog = catalog.withSource(source.name(), source);
        supplied.put(source.name(), records);
    }

    /** Runs a script, and hands over the rows of each statement that has some. */
    public void execute(String text, Consumer<List<Row>> reports) {
        Script script = new Script(text);
        for (Statement statement = script.next(variables); statement != null; statement = script.next(variables)) {
            List<Row> rows = report(statement);
            if (rows != null) {
                reports.accept(rows);
            } else {
                change(statement);
            }
        }
    }

    public Statement parse(String text) {
        return Script.single(text, variables);
    }

    /** The rows of a SHOW, DESCRIBE or EXPLAIN, or null for any other statement. */
    public @Nullable List<Row> report(Statement statement) {
        Reports reports = new Reports(this);
        if (statement instanceof Statement.Show show) {
            return reports.show(show.subject());
        } else if (statement instanceof Statement.Describe describe) {
            return reports.describe(catalog.described(describe.source()));
        } else if (statement instanceof Statement.DescribeFunction describe) {
            return reports.describeFunction(describe.function());
        } else if (statement instanceof Statement.ExplainQuery explain) {
            return reports.explain(query(explain.id()));
        }
        return statement instanceof Statement.Explain explain ? explain(explain.statement(), reports) : null;
    }

    /** Adds all persistent queries. */
    public void addTo(Topology.Builder builder) {
        queries.values().forEach(query -> query.addTo(builder, this::suppliedRecords));
    }

    /** Plans a query whose rows go to the DSL. */
    public QueryPlan planPush(Statement statement, Map<String, Context.Value> bound) {
        Query query = select(statement);
        String id = "PUSH_" + StateNames.hash(query.at().text().replaceAll("\\s+", " ") + new TreeMap<>(bound));
        return plan(query, Purpose.PUSH, id, context(id, bound));
    }

    /** Adds such a query. */
    public KStream<Object, Row> push(Topology.Builder builder, QueryPlan plan) {
        plan.warnings().forEach(this::warn);
        return new Translator(builder, codecs(), this::suppliedRecords).changes(plan.root());
    }

    /** Plans a subscription to a stored table. */
    public Lookup lookup(Statement statement, Map<String, Context.Value> bound) {
        return new StoredTables(this).plan(select(statement), bound, true);
    }

    /** Plans a pull query. */
    public Lookup pull(Statement statement, Map<String, Context.Value> bound) {
        if (select(statement).emit() != null) {
            throw statement.at().error("A query with EMIT never ends, so it is no pull query. Subscribe to it.");
        }
        return new StoredTables(this).plan(select(statement), bound, false);
    }

    public Catalog catalog() {
        return catalog;
    }

    public List<PersistentQuery> queries() {
        return List.copyOf(queries.values());
    }

    public List<TopicDefinition> topics() {
        return List.copyOf(topics.values());
    }

    public List<Insert> inserts() {
        return List.copyOf(inserts);
    }

    public Codecs codecs() {
        return new Codecs(formats, functions, Map.copyOf(properties));
    }

    Context context(String query, Map<String, Context.Value> more) {
        Map<String, Context.Value> bound = new HashMap<>(parameters);
        bound.putAll(more);
        return new Context(functions, catalog::type, bound, Map.copyOf(properties), new Failures(query, meters));
    }

    QueryPlan plan(Query query, Purpose purpose, String name, Context context) {
        return new QueryPlanner(query, purpose, catalog, context, new StateNames(name), source -> {
                    TopicDefinition topic = topics.get(source.topic());
                    return topic == null ? null : topic.partitions();
                })
                .plan();
    }

    public Options options(List<Statement.Option> given, Span at) {
        Context context = context("", Map.of());
        return new Options(
                given,
                expression -> {
                    Context.Value constant = context.constant(expression);
                    return constant == null ? null : constant.value();
                },
                at);
    }

    void warn(String message) {
        if (!quiet) {
            LOG.warn("{}", message.replaceAll("\\p{Cc}", " "));
        }
    }

    /** Stores a declared table as if it were a SOURCE table, so that its rows can be looked up. */
    public void keep(String table) {
        PersistentQuery query = new Definitions(this)
                .storing(Objects.requireNonNull(catalog.sources().get(table)), new Span("", 0, 0));
        queries.put(query.id(), query);
    }

    /** Undoes {@link #keep}. */
    public void release(String table) {
        queries.values()
                .removeIf(query -> !query.writes()
                        && !query.sink().readOnly()
                        && query.sink().name().equals(table));
    }

    /**
     * Defines the result of a query that cannot be planned, so that its readers and indexes can be. It gets a query with
     * that id, which must never run.
     */
    public PersistentQuery standIn(String id, Source result) {
        PersistentQuery query =
                new StoredTables(this).indexed(new Definitions(this).storing(id, result, new Span("", 0, 0)));
        catalog = catalog.withSource(result.name(), result);
        queries.remove(id);
        queries.put(id, query);
        return query;
    }

    /** Removes a stream, table or view with the query that owns it, whatever still reads it. */
    public void forget(String name) {
        catalog = catalog.withSource(name, null).withView(name, null);
        queries.values().removeIf(query -> query.owner() && query.sink().name().equals(name));
    }

    /** Runs a statement that gives no rows. */
    public void change(Statement statement) {
        Definitions definitions = new Definitions(this);
        if (statement instanceof Statement.Create create) {
            definitions.create(create);
        } else if (statement instanceof Statement.InsertSelect insert) {
            definitions.insert(insert);
        } else if (statement instanceof Statement.InsertValues insert) {
            definitions.insert(insert);
        } else if (statement instanceof Statement.Delete delete) {
            inserts.addAll(Deletions.of(delete, this));
        } else if (statement instanceof Statement.CreateIndex create) {
            new StoredTables(this).createIndex(create);
        } else if (statement instanceof Statement.DropIndex drop) {
            new StoredTables(this).dropIndex(drop);
        } else if (statement instanceof Statement.CreateView create) {
            new Views(this).create(create);
        } else if (statement instanceof Statement.DropView drop) {
            new Views(this).drop(drop);
        } else if (statement instanceof Statement.Alter alter) {
            definitions.alter(alter);
        } else if (statement instanceof Statement.Drop drop) {
            definitions.drop(drop);
        } else if (statement instanceof Statement.CreateType create) {
            definitions.createType(create);
        } else if (statement instanceof Statement.DropType drop) {
            definitions.dropType(drop);
        } else if (statement instanceof Statement.SetProperty set) {
            set.at().locating(() -> {
                set(set.name(), set.value());
                return set;
            });
        } else if (statement instanceof Statement.Define define) {
            define(define.name().text(), define.value());
        } else if (statement instanceof Statement.Terminate terminate) {
            queries.keySet()
                    .removeAll(
                            terminate.id() == null
                                    ? Set.copyOf(queries.keySet())
                                    : Set.of(query(terminate.id()).id()));
        } else if (statement instanceof Statement.ForServer server) {
            throw server.at()
                    .error(server.name() + " needs a SQL server, and cannot stand in an application's script.");
        } else {
            throw statement
                    .at()
                    .error("In a script, nothing would get the rows of this SELECT. Put CREATE STREAM name AS or CREATE"
                            + " TABLE name AS before it, or run it as a query.");
        }
    }

    private List<Row> explain(Statement statement, Reports reports) {
        Definitions definitions = new Definitions(this);
        if (statement instanceof Statement.Create create && create.query() != null) {
            return reports.explain(definitions.query(create, create.query(), options(create.options(), create.at())));
        } else if (statement instanceof Statement.InsertSelect insert) {
            return reports.explain(definitions.query(insert));
        }
        Query query = select(statement);
        StoredTables stored = new StoredTables(this);
        if (stored.answers(query)) {
            return Reports.lines(
                    stored.plan(query, Map.of(), query.emit() != null).explain());
        }
        QueryPlan plan = planPush(statement, Map.of());
        return reports.explain(
                plan, false, (builder, records) -> new Translator(builder, codecs(), records).changes(plan.root()));
    }

    private PersistentQuery query(Name id) {
        PersistentQuery query = queries.get(id.text());
        if (query == null) {
            throw id.unknown("There is no query " + id + ". SHOW QUERIES lists them.", queries.keySet());
        }
        return query;
    }

    private KStream<Object, Row> suppliedRecords(Source source) {
        return Objects.requireNonNull(supplied.get(source.name()));
    }

    private static Query select(Statement statement) {
        if (statement instanceof Statement.Select select) {
            return select.query();
        }
        throw statement.at().error("This statement has no SELECT whose rows or plan could be given.");
    }
}
