package io.fluxstreams.sql.internal.catalog;

import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.internal.syntax.Durations;
import io.fluxstreams.sql.internal.syntax.Limits;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.internal.syntax.Statement.ColumnDefinition;
import io.fluxstreams.sql.internal.syntax.Statement.Kind;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes and checks the source that a CREATE declares. */
public final class SourceDefinitions {
    public static final String KEY_FORMAT = "ksql.persistence.default.format.key";
    public static final String VALUE_FORMAT = "ksql.persistence.default.format.value";
    public static final String WRAP = "ksql.persistence.wrap.single.values";
    public static final String TOPIC_PREFIX = "ksql.output.topic.name.prefix";

    private static final Pattern SIZE = Pattern.compile("\\s*([0-9]+)\\s+([A-Za-z]+)\\s*");

    private final Statement.Create create;
    private final Options options;
    private final Codecs codecs;

    public SourceDefinitions(Statement.Create create, Options options, Codecs codecs) {
        this.create = create;
        this.options = options;
        this.codecs = codecs;
    }

    /** The source of a statement that lists its columns. */
    public Source declared(Catalog catalog) {
        options.allowGeneralAnd(codecs.formats(), "WINDOW_TYPE", "WINDOW_SIZE", "EXPIRE_AFTER", "EXPIRE_BY");
        String topic = topic("");
        String fallback = codecs.settings().get(VALUE_FORMAT);
        Encoding values = encoding("VALUE_", fallback == null ? null : Encoding.of(fallback));
        Encoding keys = keysBeside(values, encoding("KEY_", defaultKeys()));
        List<Column> columns = new ArrayList<>(columns(List.of(), create.columns(), create.kind(), catalog));
        if (columns.stream().noneMatch(column -> column.role() == Column.Role.KEY)) {
            List<Column> found = create.at().locating(() -> codecs.infer(keys, topic, Column.Role.KEY));
            // A database's key is a record of some of the row's own columns.
            if (values.options().containsKey("ENVELOPE")
                    && found.size() == 1
                    && found.get(0).type() instanceof StructType key) {
                found = key.fields().stream()
                        .map(field -> Column.of(field.name(), field.type(), Column.Role.KEY))
                        .toList();
            }
            Set<String> names = found.stream().map(Column::name).collect(Collectors.toSet());
            columns.removeIf(column -> names.contains(column.name()));
            columns.addAll(0, found);
        }
        if (columns.stream().noneMatch(column -> column.role() == Column.Role.VALUE)) {
            Set<String> taken = columns.stream().map(Column::name).collect(Collectors.toSet());
            create.at().locating(() -> codecs.infer(values, topic, Column.Role.VALUE)).stream()
                    .filter(column -> !taken.contains(column.name()))
                    .forEach(columns::add);
        }
        if (columns.isEmpty()) {
            throw create.name()
                    .at()
                    .error("The format " + values.format() + " cannot find the columns of " + create.name()
                            + ". List them in brackets after the name.");
        }
        return finish(columns, topic, keys, values, window());
    }

    /**
     * The source that a query writes.
     *
     * @param leftmost the source whose formats it has by default
     * @param unkeyed whether the query removes the key
     * @param nullKeys whether a table's key can hold null
     * @param adapts whether JSON stands in for an inherited format that cannot hold the key. Otherwise that is refused, as
     *     in ksqlDB
     */
    public Source derived(
            List<Column> columns,
            @Nullable KeyWindow window,
            Source leftmost,
            boolean unkeyed,
            boolean nullKeys,
            boolean adapts) {
        options.allowGeneralAnd(codecs.formats(), "EXPIRE_AFTER", "EXPIRE_BY");
        boolean hasKey = columns.stream().anyMatch(column -> column.role() == Column.Role.KEY);
        Encoding inherited = hasKey && leftmost.keyEncoding().isNone() ? defaultKeys() : leftmost.keyEncoding();
        Encoding keys = encoding("KEY_", unkeyed ? Encoding.of(Encoding.NONE) : inherited);
        if (unkeyed && !keys.isNone() && options.has("KEY_FORMAT")) {
            throw options.at("KEY_FORMAT").error("PARTITION BY NULL leaves no key. Remove KEY_FORMAT, or say 'NONE'.");
        }
        String topic = topic(codecs.settings().getOrDefault(TOPIC_PREFIX, ""));
        StructType keyType = new StructType(columns.stream()
                .filter(column -> column.role() == Column.Role.KEY)
                .map(Column::field)
                .toList());
        boolean marksNull = nullKeys && keyType.size() == 1;
        if (adapts && hasKey && !holds(keys, topic, keyType, marksNull)) {
            keys = encoding("KEY_", Encoding.of("JSON"));
        }
        if (marksNull && isRawBytes(keys, keyType)) {
            throw options.at("KEY_FORMAT", "FORMAT")
                    .error("This key can be null, which BYTES in the format KAFKA cannot show. Use KEY_FORMAT='JSON'.");
        }
        boolean onlyKey = keyType.size() == columns.size();
        Encoding values = encoding("VALUE_", onlyKey ? Encoding.of("JSON") : leftmost.valueEncoding());
        if (onlyKey && !values.format().equals("JSON")) {
            throw options.at("VALUE_FORMAT", "FORMAT")
                    .error(
                            "The result has no column besides its key. Select one, such as AS_VALUE(key), or use VALUE_FORMAT='JSON'.");
        }
        return finish(columns, topic, new Encoding(keys.format(), keys.options(), null, marksNull), values, window);
    }

    private boolean holds(Encoding keys, String topic, StructType type, boolean marksNull) {
        try {
            codecs.serde(keys, FormatSpec.ofKey(topic, type));
            return !(marksNull && isRawBytes(keys, type));
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    private static boolean isRawBytes(Encoding keys, StructType type) {
        return keys.format().equals("KAFKA") && type.field(0).type().equals(SqlType.BYTES);
    }

    private @Nullable RowExpiry expiry(@Nullable KeyWindow window) {
        String after = options.text("EXPIRE_AFTER");
        String by = options.text("EXPIRE_BY");
        Span at = options.at("EXPIRE_AFTER", "EXPIRE_BY");
        if (after == null && by == null) {
            return null;
        }
        if (create.kind() != Kind.TABLE || window != null) {
            throw at.error(
                    "Only the rows of a table without windows can expire. A topic has RETENTION_MS, and a window RETENTION.");
        }
        Duration time = duration(after, at, "Give a time, as in EXPIRE_AFTER = '7 DAYS'.");
        if (time.isZero()) {
            throw at.error("EXPIRE_AFTER must be a millisecond or more.");
        }
        if (by != null && !by.equalsIgnoreCase("ROWTIME") && !by.equalsIgnoreCase("PROCESSING TIME")) {
            throw options.at("EXPIRE_BY").error("EXPIRE_BY is 'ROWTIME' or 'PROCESSING TIME'.");
        }
        return new RowExpiry(
                time,
                "PROCESSING TIME".equalsIgnoreCase(by) ? TimeDomain.WALL_CLOCK : TimeDomain.STREAM_TIME,
                create.query() == null);
    }

    private static Duration duration(@Nullable String text, Span at, String remedy) {
        Matcher parts = SIZE.matcher(text == null ? "" : text);
        if (!parts.matches()) {
            throw at.error(remedy);
        }
        return Durations.of(parts.group(1), new Name(parts.group(2).toUpperCase(Locale.ROOT), at));
    }

    /** Columns with more after them. */
    public static List<Column> columns(List<Column> before, List<ColumnDefinition> added, Kind kind, Catalog catalog) {
        List<Column> columns = new ArrayList<>(before);
        Set<String> names = before.stream().map(Column::name).collect(Collectors.toCollection(HashSet::new));
        for (ColumnDefinition definition : added) {
            Name name = definition.name();
            Column column = new Column(
                    name.text(), catalog.type(definition.type()), role(definition, kind), definition.header());
            if (Column.isReserved(name.text())) {
                throw name.at().error(name + " is the name of a pseudo column. Choose another.");
            }
            if (!names.add(name.text())) {
                throw name.at().error("There already is a column " + name + ".");
            }
            if (names.size() > Limits.COLUMNS) {
                throw name.at().error("A stream or table can have at most " + Limits.COLUMNS + " columns.");
            }
            if (column.isHeader()) {
                checkHeader(column, columns, definition);
            }
            columns.add(column);
        }
        return List.copyOf(columns);
    }

    private static Column.Role role(ColumnDefinition column, Kind kind) {
        if (column.role() == (kind == Kind.TABLE ? Statement.Role.KEY : Statement.Role.PRIMARY_KEY)) {
            throw column.name()
                    .at()
                    .error(
                            kind == Kind.TABLE
                                    ? "A table has a PRIMARY KEY, not a KEY."
                                    : "A stream has a KEY, not a PRIMARY KEY.");
        }
        return switch (column.role()) {
            case KEY, PRIMARY_KEY -> Column.Role.KEY;
            case VALUE -> Column.Role.VALUE;
            case HEADERS -> Column.Role.HEADERS;
            case HEADER -> Column.Role.HEADER;
        };
    }

    private static void checkHeader(Column column, List<Column> others, ColumnDefinition definition) {
        SqlType needed = column.role() == Column.Role.HEADER ? SqlType.BYTES : Column.HEADERS;
        if (!column.type().equals(needed)) {
            throw definition.type().at().error("A " + column.role() + " column must have the type " + needed + ".");
        }
        for (Column other : others) {
            if (other.isHeader()
                    && (other.role() != column.role() || Objects.equals(other.header(), column.header()))) {
                throw definition
                        .name()
                        .at()
                        .error("The column " + Name.quoted(other.name())
                                + " already has this header. Declare one HEADERS column, or each HEADER once.");
            }
        }
    }

    private Source finish(
            List<Column> columns, String topic, Encoding keys, Encoding values, @Nullable KeyWindow window) {
        long width = columns.stream()
                .filter(column -> column.role() == Column.Role.VALUE)
                .count();
        Boolean wrap = options.flag("WRAP_SINGLE_VALUE");
        if (wrap == null
                && width == 1
                && "false".equalsIgnoreCase(codecs.settings().get(WRAP))) {
            wrap = false;
        }
        Source source = new Source(
                create.name().text(),
                create.kind(),
                List.copyOf(columns),
                topic,
                keys,
                new Encoding(values.format(), values.options(), wrap),
                window,
                timestamp(columns),
                create.readOnly(),
                expiry(window));
        if (source.columns(Column.Role.KEY).isEmpty() && (source.isTable() || window != null)) {
            throw create.name()
                    .at()
                    .error(
                            source.isTable()
                                    ? "A table needs a key. Add PRIMARY KEY after the type of a column."
                                    : "A windowed stream needs a key. Add KEY after the type of a column.");
        }
        options.at("KEY_FORMAT", "FORMAT").locating(() -> codecs.keys(source));
        options.at("VALUE_FORMAT", "FORMAT").locating(() -> codecs.values(source));
        options.at("KAFKA_TOPIC").locating(() -> codecs.topic(source));
        return source;
    }

    private String topic(String prefix) {
        String given = options.text("KAFKA_TOPIC");
        return given == null ? prefix + create.name().text() : given;
    }

    /** Without a registry, only the envelope of the values says that a key is an object of the key columns. */
    private static Encoding keysBeside(Encoding values, Encoding keys) {
        String envelope = values.options().get("ENVELOPE");
        if (envelope == null || !keys.format().equals("JSON")) {
            return keys;
        }
        Map<String, String> shared =
                new TreeMap<>(values.format().equals("JSON") ? values.options() : Map.of("ENVELOPE", envelope));
        shared.putAll(keys.options());
        return new Encoding(keys.format(), shared, null);
    }

    private Encoding defaultKeys() {
        return Encoding.of(codecs.settings().getOrDefault(KEY_FORMAT, "KAFKA"));
    }

    private Encoding encoding(String prefix, @Nullable Encoding fallback) {
        String option = prefix + "FORMAT";
        if (options.has(option) && options.has("FORMAT")) {
            throw options.at(option).error("FORMAT sets both formats. Remove it, or " + option + ".");
        }
        String given = options.text(options.has(option) ? option : "FORMAT");
        String name = given != null ? given : fallback == null ? null : fallback.format();
        if (name == null) {
            throw create.at().error("The values have no format. Add WITH (VALUE_FORMAT = 'JSON'), or another format.");
        }
        String format = options.at(option, "FORMAT")
                .locating(() -> codecs.formats().get(name).name());
        Map<String, String> settings = new TreeMap<>();
        if (fallback != null && fallback.format().equals(format)) {
            settings.putAll(fallback.options());
            settings.keySet().removeAll(codecs.formats().get(format).uninheritedOptions());
        }
        settings.putAll(options.ofFormat(prefix));
        return new Encoding(format, settings, null);
    }

    private @Nullable KeyWindow window() {
        String type = options.text("WINDOW_TYPE");
        String size = options.text("WINDOW_SIZE");
        Span at = options.at("WINDOW_SIZE", "WINDOW_TYPE");
        if (type == null || type.equalsIgnoreCase("SESSION")) {
            if (size != null) {
                throw at.error("WINDOW_SIZE goes with a WINDOW_TYPE of 'TUMBLING' or 'HOPPING'.");
            }
            return type == null ? null : new KeyWindow(null);
        }
        if (!type.equalsIgnoreCase("TUMBLING") && !type.equalsIgnoreCase("HOPPING")) {
            throw options.at("WINDOW_TYPE").error("WINDOW_TYPE is 'TUMBLING', 'HOPPING' or 'SESSION'.");
        }
        return new KeyWindow(duration(size, at, "These windows need a size, as in WINDOW_SIZE = '30 SECONDS'."));
    }

    private @Nullable TimestampColumn timestamp(List<Column> columns) {
        String given = options.text("TIMESTAMP");
        String pattern = options.text("TIMESTAMP_FORMAT");
        Span at = options.at("TIMESTAMP", "TIMESTAMP_FORMAT");
        if (given == null) {
            if (pattern != null) {
                throw at.error("TIMESTAMP_FORMAT needs TIMESTAMP, which names the column.");
            }
            return null;
        }
        Map<String, SqlType> types = new HashMap<>();
        columns.stream().filter(column -> !column.isHeader()).forEach(c -> types.put(c.name(), c.type()));
        String upper = given.toUpperCase(Locale.ROOT);
        Name name = new Name(types.containsKey(upper) ? upper : given.replaceAll("^[`\"]|[`\"]$", ""), at);
        SqlType type = types.get(name.text());
        if (type == null) {
            throw name.unknown("TIMESTAMP names " + name + ", which is not a column.", types.keySet());
        }
        if (!(pattern == null ? Set.of(SqlType.BIGINT, SqlType.TIMESTAMP) : Set.of(SqlType.STRING)).contains(type)) {
            throw at.error("A timestamp column is a BIGINT, a TIMESTAMP, or a STRING with a TIMESTAMP_FORMAT. " + name
                    + " is " + type + (pattern == null ? " without one." : " with one."));
        }
        TimestampColumn column = new TimestampColumn(name.text(), pattern);
        options.at("TIMESTAMP_FORMAT").locating(() -> column.reader(codecs.functions()));
        return column;
    }
}
