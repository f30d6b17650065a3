package io.fluxstreams.sql.server.internal.http;

import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.query.QueryAnswer;
import io.fluxstreams.sql.server.internal.query.QueryEvent;
import io.fluxstreams.sql.type.Field;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import tools.jackson.databind.node.ObjectNode;

/** Writes the events of one query in the shape that its client has asked for. */
final class RowEncoder implements StreamedAnswer.Encoder<QueryEvent> {
    private final QueryAnswer answer;
    private final Framing framing;
    private final ServerConfig config;
    private long rows;

    RowEncoder(QueryAnswer answer, Framing framing, ServerConfig config) {
        this.answer = answer;
        this.framing = framing;
        this.config = config;
    }

    /** The answer's events, with its batches encoded. */
    Flux<QueryEvent> items() {
        if (answer.kind() != QueryAnswer.Kind.TABLE) {
            return answer.events();
        }
        return answer.events()
                .switchOnFirst((first, events) -> first.get() instanceof QueryEvent.Batch batch
                        ? new BatchEncoder(batch.query(), framing, this::item)
                                .encode(events.cast(QueryEvent.Batch.class))
                        : events);
    }

    @Override
    public String first() {
        List<Field> fields = answer.columns().fields();
        ObjectNode header = WireJson.JSON.createObjectNode().put("queryId", answer.id());
        if (framing == Framing.KSQL) {
            header.put(
                    "schema",
                    fields.stream()
                            .map(field -> "`" + field.name().replace("`", "``") + "` " + field.type())
                            .collect(Collectors.joining(", ")));
            return WireJson.text(Map.of("header", header));
        }
        header.putPOJO("columnNames", fields.stream().map(Field::name).toList())
                .putPOJO(
                        "columnTypes",
                        fields.stream().map(field -> field.type().toString()).toList());
        if (framing == Framing.EVENTS) {
            header.put("kind", answer.kind().name().toLowerCase(Locale.ROOT))
                    .putPOJO("keyColumns", answer.keyColumns());
        }
        return WireJson.text(header);
    }

    @Override
    public byte @Nullable [] framed(QueryEvent event) {
        if (!(event instanceof QueryEvent.Encoded encoded)) {
            return null;
        }
        // Another query may have encoded the rows. Without a limit, it only matters that there were some.
        rows += encoded.bytes().length == 0 ? 0 : 1;
        return encoded.bytes();
    }

    @Override
    public @Nullable String item(QueryEvent event) {
        if (event instanceof QueryEvent.Put put) {
            rows++;
            List<@Nullable Object> values = put.row().values();
            return switch (framing) {
                case DELIMITED, ARRAY -> around("", values, "");
                case KSQL -> around("{\"row\":{\"columns\":", values, "}}");
                case EVENTS ->
                    around(put.key() == null ? "{\"row\":" : around("{\"key\":", put.key(), ",\"row\":"), values, "}");
            };
        }
        return switch (framing) {
            case DELIMITED, ARRAY -> null;
            case KSQL -> tombstone(event);
            case EVENTS -> marker(event);
        };
    }

    @Override
    public @Nullable String last(@Nullable Throwable failure) {
        Object what = failure != null
                ? WireJson.error(failure, config)
                : rows >= answer.limit() ? "Limit Reached" : "Query Completed";
        return switch (framing) {
            case DELIMITED, ARRAY -> failure == null ? null : WireJson.text(what);
            case KSQL -> WireJson.text(Map.of(failure == null ? "finalMessage" : "errorMessage", what));
            case EVENTS -> WireJson.text(Map.of(failure == null ? "end" : "error", what));
        };
    }

    private @Nullable String tombstone(QueryEvent event) {
        if (event instanceof QueryEvent.Reset && rows > 0) {
            // This shape cannot say that the rows so far are void, and going on would lose deletions.
            throw new Refusal(Refusal.UNAVAILABLE, "The query has fallen too far behind its table. Run it again.");
        }
        if (!(event instanceof QueryEvent.Remove remove)) {
            return null;
        }
        @Nullable Object[] values = new Object[answer.columns().size()];
        for (int i = 0; i < remove.key().size(); i++) {
            int position = answer.keyPositions().get(i);
            if (position >= 0) {
                values[position] = remove.key().get(i);
            }
        }
        return around("{\"row\":{\"columns\":", Arrays.asList(values), ",\"tombstone\":true}}");
    }

    private static @Nullable String marker(QueryEvent event) {
        if (event instanceof QueryEvent.Remove remove) {
            return around("{\"key\":", remove.key(), ",\"delete\":true}");
        } else if (event instanceof QueryEvent.Token token) {
            return around("{\"token\":", token.text(), "}");
        }
        return event instanceof QueryEvent.Reset
                ? "{\"reset\":true}"
                : event instanceof QueryEvent.Ready ? "{\"ready\":true}" : null;
    }

    private static String around(String before, Object value, String after) {
        return WireJson.value(new StringBuilder(128).append(before), value)
                .append(after)
                .toString();
    }
}
