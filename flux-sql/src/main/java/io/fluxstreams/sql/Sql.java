package io.fluxstreams.sql;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.record.Topic;
import io.fluxstreams.record.TopicDefinition;
import io.fluxstreams.sql.error.StatementException;
import io.fluxstreams.sql.format.Format;
import io.fluxstreams.sql.internal.catalog.KeyWindow;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.mapping.JavaMapping;
import io.fluxstreams.sql.internal.plan.QueryPlan;
import io.fluxstreams.sql.internal.session.Session;
import io.fluxstreams.sql.internal.syntax.Script;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.internal.syntax.Statement.Kind;
import io.fluxstreams.sql.internal.topology.Lookup;
import io.fluxstreams.sql.internal.value.Conversion;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.window.Windowed;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/**
 * SQL statements, and the streams, tables and queries that they have made.
 *
 * <pre>{@code
 * Sql sql = Sql.create().execute("""
 *         CREATE STREAM orders (customer STRING, cents BIGINT) WITH (KAFKA_TOPIC = 'orders', FORMAT = 'JSON');
 *         CREATE TABLE totals AS SELECT customer, SUM(cents) AS cents FROM orders GROUP BY customer;
 *         """);
 * FluxStreams app = FluxStreams.create(sql.topology(), settings);
 * }</pre>
 *
 * <p>A mistake in a statement is a {@link StatementException}, thrown by the method that is given the statement. One
 * thread builds an instance up. After that, any number may call {@link #query} and {@link #subscribe}.
 *
 * <p>Where a method takes a class for rows, that is {@link Row}, a record whose components are named after columns, or
 * for a single column the class of its values.
 */
public final class Sql {
    private final Session session = new Session();

    private Sql() {}

    /** An instance with no streams or tables, and the built-in functions and formats. */
    public static Sql create() {
        return new Sql();
    }

    /** Adds the methods marked {@code SqlFunction} of an object, or the static ones of a class, for later statements. */
    public Sql functions(Object holder) {
        session.addFunctions(Objects.requireNonNull(holder, "holder"));
        return this;
    }

    /** Adds a format for later statements. */
    public Sql format(Format format) {
        session.addFormat(Objects.requireNonNull(format, "format"));
        return this;
    }

    /** Counts the failing expressions of later statements here, rather than in Micrometer's global registry. */
    public Sql meterRegistry(MeterRegistry registry) {
        session.countIn(Objects.requireNonNull(registry, "registry"));
        return this;
    }

    /** Gives the parameter {@code :name} a value in later statements. It is a value there, and never part of the text. */
    public Sql bind(String name, @Nullable Object value) {
        session.bind(Objects.requireNonNull(name, "name"), JavaMapping.valueOf(value));
        return this;
    }

    /**
     * Makes a stream of the DSL readable by later statements, as by CREATE SOURCE STREAM. The names are in upper case.
     * The queries must then be added to the stream's own builder.
     *
     * @param key the name of the key's column. A key that is a record is one STRUCT there
     * @param valueType a record, whose components become the other columns
     */
    public <K, V> Sql source(String name, KStream<K, V> stream, String key, Class<K> keyType, Class<V> valueType) {
        return supply(Kind.STREAM, name, stream, key, keyType, valueType);
    }

    /** As {@link #source(String, KStream, String, Class, Class)}, for a table. Each query that reads it keeps a copy. */
    public <K, V> Sql source(String name, KTable<K, V> table, String key, Class<K> keyType, Class<V> valueType) {
        return supply(Kind.TABLE, name, table.toStream(), key, keyType, valueType);
    }

    /**
     * Runs a script. That checks and plans its statements, and touches no broker. If one fails, those before it stand.
     * What SHOW, DESCRIBE and EXPLAIN give is dropped; see {@link #describe}.
     */
    public Sql execute(String script) {
        session.execute(Objects.requireNonNull(script, "script"), rows -> {});
        return this;
    }

    /**
     * As {@link #execute(String)}, for a file or a resource in UTF-8. The stream is left open.
     *
     * @throws IOException if it cannot be read, or is not such text
     */
    public Sql execute(InputStream script) throws IOException {
        return execute(Script.read(script));
    }

    /** The rows of a SHOW, DESCRIBE or EXPLAIN, whose columns are all text. */
    public List<Row> describe(String statement) {
        Statement parsed = session.parse(statement);
        List<Row> rows = session.report(parsed);
        if (rows == null) {
            throw parsed.at().error("Only SHOW, LIST, DESCRIBE and EXPLAIN describe something.");
        }
        return rows;
    }

    /** A topology of all the persistent queries. */
    public Topology topology() {
        Topology.Builder builder = Topology.builder();
        addTo(builder);
        return builder.build();
    }

    /** Adds all the persistent queries to a topology that has other operators too. */
    public void addTo(Topology.Builder builder) {
        session.addTo(builder);
    }

    /** The topics that the statements name, for {@link FluxStreams#createTopics}. */
    public List<TopicDefinition> topics() {
        return session.topics();
    }

    /**
     * The topic of a stream or a table, in its formats. Read it with {@code builder.stream} or {@code builder.table}, or
     * write to it, like any other. Its records have Kafka's timestamps.
     *
     * @param keyType for the key's columns; {@code Void} if there are none
     * @param valueType for the other columns
     * @throws IllegalArgumentException if there is no such source, it is windowed, or the classes do not fit its columns
     */
    public <K, V> Topic<K, V> topic(String name, Class<K> keyType, Class<V> valueType) {
        Source source = withTopic(name);
        if (source.window() != null) {
            throw new IllegalArgumentException("The " + source + " has " + source.window() + ". Use windowedTopic.");
        }
        return topic(source, keys(source, keyType), valueType);
    }

    /** As {@link #topic(String, Class, Class)}, for a stream or a table whose keys have windows. */
    public <K, V> Topic<Windowed<K>, V> windowedTopic(String name, Class<K> keyType, Class<V> valueType) {
        Source source = withTopic(name);
        KeyWindow window = source.window();
        if (window == null) {
            throw new IllegalArgumentException("The " + source + " has no windows. Use topic.");
        }
        return topic(source, window.serde(keys(source, keyType)), valueType);
    }

    /**
     * Adds a push query to a topology, and gives its results as a stream. Each value has all the selected columns, or is
     * null for a deletion. The keys are rows, inside {@code Windowed} if the result has windows.
     *
     * @param parameters the values of the statement's question marks
     */
    public <T> KStream<Object, T> select(
            Topology.Builder builder, Class<T> rowType, String statement, @Nullable Object... parameters) {
        QueryPlan plan = session.planPush(session.parse(statement), positional(parameters));
        Conversion toJava = JavaMapping.ofRows(plan.root().row(), rowType).toJava();
        return session.push(builder, plan).mapValues((key, row) -> cast(toJava.apply(row)));
    }

    /**
     * A pull query: the committed rows of a table that the application stores, read on subscription. It can filter,
     * aggregate, sort and limit them. Conditions that fix the key are lookups, and others use an index where one fits.
     *
     * @param app runs the topology that has these statements' queries
     * @param parameters the values of the statement's question marks
     */
    public <T> Flux<T> query(FluxStreams app, Class<T> rowType, String statement, @Nullable Object... parameters) {
        Lookup lookup = session.pull(session.parse(statement), positional(parameters));
        Conversion toJava = JavaMapping.ofRows(lookup.type(), rowType).toJava();
        return lookup.rows(app).map(row -> present(toJava.apply(row)));
    }

    /**
     * A push query on a table that the application stores: its rows, and then its changes, as {@code TableView.subscribe}
     * gives them. A row that ceases to meet the condition is deleted. The keys are as in {@link #select}.
     */
    public <T> Flux<TableEvent<Object, T>> subscribe(
            FluxStreams app, Class<T> rowType, String statement, @Nullable Object... parameters) {
        Lookup lookup = session.lookup(session.parse(statement), positional(parameters));
        Conversion toJava = JavaMapping.ofRows(lookup.type(), rowType).toJava();
        // The other kinds of event hold no value.
        return lookup.changes(app)
                .map(event -> event instanceof TableEvent.Upsert<Object, Row> upsert
                        ? new TableEvent.Upsert<Object, T>(
                                upsert.key(), present(toJava.apply(upsert.value())), upsert.timestamp())
                        : Sql.<TableEvent<Object, T>>cast(event));
    }

    /** Sends the records of every INSERT ... VALUES and DELETE so far, in order, each time that it is subscribed to. */
    public Flux<Receipt> sendValues(FluxStreams app) {
        return Flux.fromIterable(session.inserts()).concatMap(insert -> insert.send(app));
    }

    /** Whether any statement so far was an INSERT ... VALUES or a DELETE, whose records only {@link #sendValues} sends. */
    public boolean hasValues() {
        return !session.inserts().isEmpty();
    }

    private <K, V> Sql supply(
            Kind kind, String name, KStream<K, V> records, String key, Class<K> keyType, Class<V> valueType) {
        if (!(JavaMapping.typeOf(valueType) instanceof StructType values)) {
            throw new IllegalArgumentException(
                    "The values of " + name + " must be records, whose components name columns.");
        }
        StructType keys = StructType.of(new Field(key.toUpperCase(Locale.ROOT), JavaMapping.typeOf(keyType)));
        Conversion keyValue = JavaMapping.ofRows(
                        keys.field(0).type() instanceof StructType struct ? struct : keys, keyType)
                .toSql();
        Conversion toKey = keyType.isRecord() ? k -> k == null ? null : Row.of(keys, keyValue.apply(k)) : keyValue;
        Conversion toValue = JavaMapping.ofRows(values, valueType).toSql();
        session.supply(
                Source.supplied(name.toUpperCase(Locale.ROOT), kind, keys.field(0), values),
                records.map((k, v) -> new KeyValue<>(toKey.apply(k), (Row) toValue.apply(v))));
        return this;
    }

    private Source withTopic(String name) {
        Map<String, Source> sources = session.catalog().sources();
        Source source = sources.getOrDefault(name, sources.get(name.toUpperCase(Locale.ROOT)));
        if (source == null || source.topic() == null) {
            throw new IllegalArgumentException("No statement has made a stream or table '" + name + "'. They have made "
                    + sources.values().stream()
                            .filter(other -> other.topic() != null)
                            .map(Source::name)
                            .toList() + ".");
        }
        return source;
    }

    private <K> Serde<K> keys(Source source, Class<K> type) {
        return JavaMapping.ofRows(source.keyType(), type).over(session.codecs().rowKeys(source));
    }

    private <K, V> Topic<K, V> topic(Source source, Serde<K> keys, Class<V> valueType) {
        Serde<V> values = JavaMapping.ofRows(source.valueType(), valueType)
                .over(session.codecs().values(source));
        return Topic.of(Objects.requireNonNull(source.topic()), keys, values);
    }

    private static Map<String, Context.Value> positional(@Nullable Object[] parameters) {
        Map<String, Context.Value> values = new HashMap<>();
        for (int i = 0; i < parameters.length; i++) {
            values.put(String.valueOf(i + 1), JavaMapping.valueOf(parameters[i]));
        }
        return values;
    }

    @SuppressWarnings("TypeParameterUnusedInFormals")
    private static <T> T present(@Nullable Object row) {
        if (row == null) {
            throw new IllegalArgumentException(
                    "The only column of a row is null. Read the rows as records, or use IFNULL.");
        }
        return cast(row);
    }

    /** The mapping has checked the type. Streams carry null values whatever their types say. */
    @SuppressWarnings({"unchecked", "NullAway", "TypeParameterUnusedInFormals"})
    private static <T> T cast(@Nullable Object value) {
        return (T) value;
    }
}
