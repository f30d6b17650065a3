package io.fluxstreams.query.internal.table;

import static io.fluxstreams.query.internal.http.Problem.badRequest;
import static io.fluxstreams.query.internal.http.Problem.quote;

import io.fluxstreams.internal.format.OrderedCodec;
import io.fluxstreams.query.internal.http.Json;
import io.fluxstreams.table.Indexed;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

/**
 * As {@link KeyParser}, for a secondary index. The text is an indexed value, or a row's whole key as its JSON shows it:
 * {@code {"index":…,"key":…}}.
 */
final class IndexKeyParser {
    private final String name;
    private final OrderedCodec<?> order;
    private final KeyParser rowKeys;
    private final ObjectMapper mapper;

    IndexKeyParser(String name, OrderedCodec<?> order, KeyParser rowKeys, ObjectMapper mapper) {
        this.name = name;
        this.order = order;
        this.rowKeys = rowKeys;
        this.mapper = mapper;
    }

    Object parse(String text) {
        try {
            JsonNode json = structured(text);
            if (json != null && json.size() == 2 && json.hasNonNull("index") && json.hasNonNull("key")) {
                Object row = rowKeys.parse(textOf(json.get("key")));
                Object value = value(order, textOf(json.get("index")));
                var unused = order.write(value, OrderedCodec.Extent.WHOLE);
                return new Indexed<>(value, row);
            }
            return value(order, text);
        } catch (JacksonException | IllegalArgumentException e) {
            throw badRequest(quote(text) + " is not a value of index '" + name + "', which is of " + order
                    + ". Write it as the index's rows show it.");
        }
    }

    Object parsePrefix(String text) {
        if (order.elements().isEmpty() && order.type() != String.class && order.type() != byte[].class) {
            throw badRequest("The values of index '" + name + "' are not text, so they have no prefixes. Use key, or"
                    + " from and to.");
        }
        return parse(text);
    }

    RuntimeException explain(ClassCastException failure) {
        return rowKeys.explain(failure);
    }

    private Object value(OrderedCodec<?> codec, String text) {
        if (codec.type() == String.class) {
            return text;
        }
        JsonNode json = structured(text);
        List<OrderedCodec<?>> elements = codec.elements();
        if (elements.isEmpty()) {
            Object value = mapper.readValue(
                    json == null ? Json.write(text) : text.getBytes(StandardCharsets.UTF_8), codec.type());
            if (value == null) {
                throw new IllegalArgumentException("No value");
            }
            return value;
        }
        if (json == null || !json.isArray() || json.size() > elements.size()) {
            throw new IllegalArgumentException("No tuple");
        }
        List<@Nullable Object> tuple = new ArrayList<>();
        for (int i = 0; i < json.size(); i++) {
            tuple.add(json.get(i).isNull() ? null : value(elements.get(i), textOf(json.get(i))));
        }
        return tuple;
    }

    /** Null unless the text is a JSON object or array. */
    static @Nullable JsonNode structured(String text) {
        try {
            return text.startsWith("{") || text.startsWith("[")
                    ? Json.PLAIN
                            .reader(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                            .readTree(text)
                    : null;
        } catch (JacksonException e) {
            return null;
        }
    }

    static String textOf(JsonNode json) {
        return json.isString() ? json.stringValue() : json.toString();
    }
}
