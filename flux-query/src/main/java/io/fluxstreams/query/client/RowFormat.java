package io.fluxstreams.query.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.selection.SelectionCriteria;
import io.fluxstreams.view.Row;
import io.fluxstreams.window.Window;
import io.fluxstreams.window.Windowed;
import java.net.URLEncoder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

/** A table's keys as URL text, and its rows from JSON. */
@SuppressWarnings("unchecked") // K is the key's class, or Windowed of it.
record RowFormat<K, V>(String table, ObjectMapper mapper, Class<?> keyType, Class<V> valueType, boolean windowed) {
    static String escape(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20").replace("*", "%2A");
    }

    /** Whether a selection is empty in a way that a URL cannot say, since there an empty term is an open one. */
    boolean selectsNothing(SelectionCriteria terms) {
        return (terms.keys() != null && terms.keys().isEmpty()) || "".equals(terms.to());
    }

    /** The parameters of a selection, each followed by an ampersand. */
    String query(SelectionCriteria terms) {
        List<String> parameters = new ArrayList<>();
        for (Object key : terms.keys() == null ? List.of() : terms.keys()) {
            parameters.add(parameter("key", key));
        }
        parameters.add(parameter("prefix", terms.prefix()));
        parameters.add(parameter("from", terms.from()));
        parameters.add(parameter("to", terms.to()));
        parameters.add(parameter("since", millis(terms.since())));
        parameters.add(parameter("until", millis(terms.until())));
        return String.join("", parameters);
    }

    String parameter(String name, @Nullable Object key) {
        if (key == null) {
            return "";
        } else if (key instanceof Windowed) {
            throw new FluxStreamsException("Table '" + table + "' is selected by key and time, not by Windowed keys."
                    + " Use Selection.key(key).inWindows(since, until).");
        }
        JsonNode json = Calls.JSON.readTree(mapper.writeValueAsBytes(key));
        return name + "=" + escape(json.isString() ? json.stringValue() : json.toString()) + "&";
    }

    Row<K, V> row(JsonNode row, boolean stale) {
        return new Row<>(
                key(row),
                read(row.path("value"), valueType),
                row.path("timestamp").asLong(),
                stale);
    }

    K key(JsonNode row) {
        JsonNode window = row.get("window");
        if (windowed != (window != null)) {
            throw new FluxStreamsException("Table '" + table + "' has " + (windowed ? "no windows" : "windows")
                    + ". Read it with QueryClient." + (windowed ? "table." : "windowedTable."));
        }
        Object key = read(row.path("key"), keyType);
        return window == null
                ? (K) key
                : (K) new Windowed<>(
                        key,
                        new Window(
                                window.path("start").asLong(),
                                window.path("end").asLong()));
    }

    private static @Nullable String millis(@Nullable Instant time) {
        if (time == null) {
            return null;
        }
        Instant last = Instant.ofEpochMilli(Long.MAX_VALUE);
        return Long.toString(time.isBefore(Instant.EPOCH) ? 0 : (time.isAfter(last) ? last : time).toEpochMilli());
    }

    private <T> T read(JsonNode json, Class<T> type) {
        try {
            return mapper.treeToValue(json, type);
        } catch (JacksonException e) {
            throw new FluxStreamsException(
                    "A row of table '" + table + "' cannot be read as " + type.getName() + ": "
                            + e.getOriginalMessage(),
                    e);
        }
    }
}
