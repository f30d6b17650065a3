package io.fluxstreams.sql.server.internal.http;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.sql.error.StatementException;
import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.RequestProperties;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.statement.StatementFailure;
import io.fluxstreams.sql.type.Row;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.io.JsonStringEncoder;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The JSON of requests, errors and rows. */
final class WireJson {
    static final JsonMapper JSON = JsonMapper.builder()
            .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
            .build();

    private WireJson() {}

    static String text(Object document) {
        return JSON.writeValueAsString(document);
    }

    static JsonNode object(byte[] body) {
        try {
            JsonNode tree = JSON.readTree(body);
            if (tree.isObject()) {
                return tree;
            }
            throw new Refusal(Refusal.BAD_REQUEST, "The request must be a JSON object.");
        } catch (JacksonException e) {
            throw new Refusal(Refusal.BAD_REQUEST, "The request is not valid JSON: " + e.getOriginalMessage(), e);
        }
    }

    static String required(JsonNode request, String name) {
        if (!request.path(name).isString()) {
            throw new Refusal(Refusal.BAD_REQUEST, "The request needs a string \"" + name + "\".");
        }
        return request.path(name).asString();
    }

    /** The properties and variables of a request to any route. */
    static RequestProperties properties(JsonNode request, ServerConfig config) {
        RequestProperties properties = config.newRequest();
        scalars(request, "streamsProperties", properties::set);
        scalars(request, "properties", properties::set);
        scalars(request, "sessionVariables", properties::define);
        return properties;
    }

    static ObjectNode error(Throwable failure, ServerConfig config) {
        Refusal refusal = refusal(failure);
        ObjectNode error = JSON.createObjectNode()
                .put(
                        "@type",
                        failure instanceof StatementFailure || refusal.code() == Refusal.BAD_STATEMENT
                                ? "statement_error"
                                : "generic_error")
                .put("error_code", refusal.code())
                .put("message", config.withoutSecrets(String.valueOf(refusal.getMessage())));
        if (failure instanceof StatementFailure statement) {
            error.put("statementText", statement.statement()).set("entities", statement.entities());
        }
        if (refusal.getCause() instanceof StatementException mistake) {
            error.put("line", mistake.line()).put("column", mistake.column());
        }
        return error;
    }

    static Refusal refusal(Throwable failure) {
        if (failure instanceof Problem problem) {
            return new Refusal(problem.response().status() * 100, String.valueOf(problem.getMessage()));
        }
        return failure instanceof StatementFailure statement ? statement.refusal() : Refusal.of(failure);
    }

    /** Appends a value of SQL. Numbers keep all their digits, and what JSON lacks is text. */
    static StringBuilder value(StringBuilder json, @Nullable Object value) {
        if (value == null || value instanceof Boolean || value instanceof Integer || value instanceof Long) {
            return json.append(value);
        } else if (value instanceof Double number && Double.isFinite(number)) {
            return json.append(number);
        } else if (value instanceof BigDecimal decimal) {
            return json.append(decimal.toPlainString());
        } else if (value instanceof List<?> list) {
            json.append('[');
            for (int i = 0; i < list.size(); i++) {
                value(i == 0 ? json : json.append(','), list.get(i));
            }
            return json.append(']');
        } else if (value instanceof Row row) {
            Map<String, @Nullable Object> fields = new LinkedHashMap<>();
            for (int i = 0; i < row.size(); i++) {
                fields.put(row.type().field(i).name(), row.get(i));
            }
            return value(json, fields);
        } else if (value instanceof Map<?, ?> map) {
            int start = json.append('{').length();
            map.forEach((key, item) -> value(
                    quoted(json.length() == start ? json : json.append(','), plain(key))
                            .append(':'),
                    item));
            return json.append('}');
        }
        return quoted(json, plain(value));
    }

    private static String plain(@Nullable Object value) {
        return value instanceof Bytes bytes ? Base64.getEncoder().encodeToString(bytes.get()) : Casts.toText(value);
    }

    private static StringBuilder quoted(StringBuilder json, String text) {
        JsonStringEncoder.getInstance().quoteAsString(text, json.append('"'));
        return json.append('"');
    }

    private static void scalars(JsonNode request, String name, BiConsumer<String, @Nullable String> target) {
        JsonNode object = request.path(name);
        if (!object.isObject() && !object.isMissingNode() && !object.isNull()) {
            throw new Refusal(Refusal.BAD_REQUEST, "\"" + name + "\" must be an object.");
        }
        for (Map.Entry<String, JsonNode> entry : object.properties()) {
            if (entry.getValue().isContainer()) {
                throw new Refusal(
                        Refusal.BAD_REQUEST, "The values in \"" + name + "\" must be strings, numbers or booleans.");
            }
            target.accept(
                    entry.getKey(),
                    entry.getValue().isNull() ? null : entry.getValue().asString());
        }
    }
}
