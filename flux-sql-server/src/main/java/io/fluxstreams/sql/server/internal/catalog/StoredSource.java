package io.fluxstreams.sql.server.internal.catalog;

import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Encoding;
import io.fluxstreams.sql.internal.catalog.KeyWindow;
import io.fluxstreams.sql.internal.catalog.RowExpiry;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.catalog.TimestampColumn;
import io.fluxstreams.sql.internal.session.Session;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.StructType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a name in a statement stood for when the statement ran, with every default filled in.
 *
 * @param windowMillis the size of its keys' windows, or 0 for sessions
 */
public record StoredSource(
        String name,
        boolean table,
        @Nullable String topic,
        List<String> columns,
        Map<String, String> key,
        Map<String, String> value,
        @Nullable Long windowMillis,
        @Nullable String timestamp,
        @Nullable String timestampFormat,
        @Nullable String expiry) {
    private static final String KEY = " KEY";
    private static final String FORMAT = "FORMAT";
    private static final String WRAP = "WRAP_SINGLE_VALUE";
    private static final String NULL_KEYS = "NULL_KEYS";

    static StoredSource of(Source source) {
        KeyWindow window = source.window();
        Duration size = window == null ? null : window.size();
        TimestampColumn timestamp = source.timestamp();
        var expiry = source.expiry();
        return new StoredSource(
                source.name(),
                source.isTable(),
                source.topic(),
                source.columns().stream().map(StoredSource::text).toList(),
                options(source.keyEncoding()),
                options(source.valueEncoding()),
                window == null ? null : Long.valueOf(size == null ? 0 : size.toMillis()),
                timestamp == null ? null : timestamp.name(),
                timestamp == null ? null : timestamp.pattern(),
                expiry == null ? null : expiry.after() + " " + expiry.domain().name());
    }

    /** The result of a query, as it was planned. */
    Source toResult(Session session) {
        List<Column> all = new ArrayList<>();
        for (String column : columns) {
            boolean isKey = column.endsWith(KEY);
            String field = isKey ? column.substring(0, column.length() - KEY.length()) : column;
            Statement.CreateType parsed =
                    (Statement.CreateType) session.parse("CREATE TYPE t AS STRUCT<" + field + ">");
            Field only = ((StructType) session.catalog().type(parsed.type())).field(0);
            all.add(Column.of(only.name(), only.type(), isKey ? Column.Role.KEY : Column.Role.VALUE));
        }
        String[] after = expiry == null ? null : expiry.split(" ", 2);
        return new Source(
                name,
                table ? Statement.Kind.TABLE : Statement.Kind.STREAM,
                List.copyOf(all),
                topic,
                encoding(key),
                encoding(value),
                windowMillis == null ? null : new KeyWindow(windowMillis == 0 ? null : Duration.ofMillis(windowMillis)),
                timestamp == null ? null : new TimestampColumn(timestamp, timestampFormat),
                false,
                after == null ? null : new RowExpiry(Duration.parse(after[0]), TimeDomain.valueOf(after[1]), false));
    }

    private static Encoding encoding(Map<String, String> stored) {
        Map<String, String> options = new TreeMap<>(stored);
        String format = Objects.requireNonNull(options.remove(FORMAT));
        String wrap = options.remove(WRAP);
        boolean nullKeys = options.remove(NULL_KEYS) != null;
        return new Encoding(format, Map.copyOf(options), wrap == null ? null : Boolean.valueOf(wrap), nullKeys);
    }

    private static String text(Column column) {
        if (column.isHeader()) {
            return column.field() + (column.header() == null ? " HEADERS" : " HEADER(" + column.header() + ")");
        }
        return column.field() + (column.role() == Column.Role.KEY ? KEY : "");
    }

    private static Map<String, String> options(Encoding encoding) {
        Map<String, String> options = new TreeMap<>(encoding.options());
        options.put(FORMAT, encoding.format());
        if (encoding.wrap() != null) {
            options.put(WRAP, encoding.wrap().toString());
        }
        if (encoding.nullKeys()) {
            options.put(NULL_KEYS, "true");
        }
        return options;
    }
}
