package io.fluxstreams.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.table.EventEncoder;
import io.fluxstreams.query.internal.table.RowJson;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.window.Windowed;
import org.jspecify.annotations.Nullable;

/**
 * One event of the HTTP contract, for a controller that sends the events itself.
 *
 * @param name the event's type
 * @param id null to send no {@code id} field; empty to send an empty one, which clears the client's
 * @param data JSON on one line
 * @see QueryHandler#events
 */
public record ServerEvent(String name, @Nullable String id, String data) {
    static ServerEvent of(TableEvent<?, ?> event, RowJson json, String resetEventId) {
        if (event instanceof TableEvent.Upsert<?, ?> upsert) {
            return new ServerEvent("upsert", null, row(json, upsert.key(), upsert.value(), upsert.timestamp()));
        } else if (event instanceof TableEvent.Delete<?, ?> delete) {
            return new ServerEvent("delete", null, row(json, delete.key(), null, 0));
        } else if (event instanceof TableEvent.Reset<?, ?> reset) {
            return new ServerEvent("reset", resetEventId, new String(EventEncoder.resetData(reset.reason()), UTF_8));
        } else if (event instanceof TableEvent.Progress<?, ?> progress) {
            return new ServerEvent("progress", progress.token().isEmpty() ? null : progress.token(), "{}");
        }
        return new ServerEvent("ready", null, "{}");
    }

    /** The last event of a stream that cannot go on. */
    static ServerEvent failure(Throwable error) {
        return new ServerEvent(
                "failure", null, new String(Problem.of(error).response().body(), UTF_8));
    }

    private static String row(RowJson json, Object key, @Nullable Object value, long timestamp) {
        byte[] row = key instanceof Windowed<?> windowed
                ? json.row(windowed.key(), windowed.window(), value, timestamp, false)
                : json.row(key, null, value, timestamp, false);
        return new String(row, UTF_8);
    }
}
