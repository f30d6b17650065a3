package io.fluxstreams.sql.server.internal.catalog;

import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Encoding;
import io.fluxstreams.sql.internal.catalog.KeyWindow;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.catalog.TimestampColumn;
import java.time.Duration;
import java.util.List;
import java.util.Map;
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

    private static String text(Column column) {
        if (column.isHeader()) {
            return column.field() + (column.header() == null ? " HEADERS" : " HEADER(" + column.header() + ")");
        }
        return column.field() + (column.role() == Column.Role.KEY ? " KEY" : "");
    }

    private static Map<String, String> options(Encoding encoding) {
        Map<String, String> options = new TreeMap<>(encoding.options());
        options.put("FORMAT", encoding.format());
        if (encoding.wrap() != null) {
            options.put("WRAP_SINGLE_VALUE", encoding.wrap().toString());
        }
        return options;
    }
}
