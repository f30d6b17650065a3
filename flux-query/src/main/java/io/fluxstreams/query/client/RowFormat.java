package io.fluxstreams.query.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.selection.SelectionCriteria;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.window.Window;
import io.fluxstreams.window.Windowed;
import java.lang.reflect.Type;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

/** A table's keys as URL text, and its rows from JSON. */
@SuppressWarnings("unchecked") // K is the key's class, or Windowed of it.
record RowFormat<K, V>(String table, ObjectMapper mapper, Type keyType, Class<V> valueType, boolean windowed) {
    static String escape(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20").replace("*", "%2A");
    }

    /**
     * Whether a selection is empty in a way that a URL cannot express, since an empty parameter means no restriction.
     */
    boolean selectsNothing(SelectionCriteria criteria) {
        // In an index, whose order may be reversed, the empty text can be at either end.
        if (keyType instanceof JavaType && ("".equals(criteria.from()) || "".equals(criteria.to()))) {
            throw new FluxStreamsException("Over HTTP, a range of index '" + table
                    + "' cannot end at the empty text. Use null for an open end.");
        }
        return (criteria.keys() != null && criteria.keys().isEmpty()) || "".equals(criteria.to());
    }

    /** The parameters of a selection, each followed by an ampersand. */
    String query(SelectionCriteria criteria) {
        List<String> parameters = new ArrayList<>();
        for (Object key : criteria.keys() == null ? List.of() : criteria.keys()) {
            parameters.add(parameter("key", key));
        }
        parameters.add(parameter("prefix", criteria.prefix()));
        parameters.add(parameter("from", criteria.from()));
        parameters.add(parameter("to", criteria.to()));
        parameters.add(parameter("since", criteria.since() == null ? null : Long.toString(criteria.sinceMillis())));
        parameters.add(parameter("until", criteria.until() == null ? null : Long.toString(criteria.untilMillis())));
        return String.join("", parameters);
    }

    String parameter(String name, @Nullable Object key) {
        if (key == null) {
            return "";
        } else if (key instanceof Windowed) {
            throw new FluxStreamsException("Table '" + table + "' is selected by key and time, not by Windowed keys."
                    + " Use Selection.key(key).inWindows(since, until).");
        }
        JsonNode json = FailoverClient.JSON.readTree(mapper.writeValueAsBytes(key));
        return name + "=" + escape(json.isString() ? json.stringValue() : json.toString()) + "&";
    }

    Row<K, V> row(JsonNode row, boolean stale) {
        return new Row<>(
                key(row),
                (V) read(row.path("value"), valueType),
                row.path("timestamp").asLong(),
                stale);
    }

    /** Null for a heartbeat, and for an event of a later release. */
    @Nullable
    TableEvent<K, V> event(String name, JsonNode data) {
        return switch (name) {
            case "upsert" -> {
                Row<K, V> row = row(data, false);
                yield new TableEvent.Upsert<>(row.key(), row.value(), row.timestamp());
            }
            case "delete" -> new TableEvent.Delete<>(key(data));
            case "reset" -> new TableEvent.Reset<>(data.path("reason").asString());
            case "ready" -> new TableEvent.Ready<>();
            default -> null;
        };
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

    private Object read(JsonNode json, Type type) {
        try {
            return mapper.treeToValue(json, mapper.constructType(type));
        } catch (JacksonException e) {
            throw new FluxStreamsException(
                    "A row of table '" + table + "' cannot be read as "
                            + (type instanceof JavaType generic ? generic.toCanonical() : type.getTypeName()) + ": "
                            + e.getOriginalMessage(),
                    e);
        }
    }
}
