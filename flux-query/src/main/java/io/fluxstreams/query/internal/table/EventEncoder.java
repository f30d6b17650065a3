package io.fluxstreams.query.internal.table;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.fluxstreams.internal.view.EventBatch;
import io.fluxstreams.internal.view.SerializedRow;
import io.fluxstreams.query.internal.http.Json;
import io.fluxstreams.query.internal.http.Problem;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Encodes server-sent events. A batch becomes one chunk, mostly by copying the cached encodings of its changes. */
public final class EventEncoder {
    private static final byte[] NEWLINE = {'\n'};
    static final byte[] NO_DATA = {'{', '}'};
    private static final byte[] READY = fields("ready", NO_DATA);
    private static final byte[] PROGRESS = fields("progress", NO_DATA);

    private EventEncoder() {}

    /** An event's name and data, without the blank line that ends it, so that an id can follow. */
    static byte[] fields(String name, byte[] data) {
        return join(("event: " + name + "\ndata: ").getBytes(US_ASCII), data, NEWLINE);
    }

    /** The last chunk of a stream that cannot go on. */
    static byte[] failure(Throwable error) {
        return join(fields("failure", Problem.of(error).response().body()), NEWLINE);
    }

    public static byte[] resetData(String reason) {
        return Json.write(Map.of("reason", reason));
    }

    /** Encodes a batch. A reset gets {@code resetId} as its id, and the last event gets the batch's token. */
    static byte[] chunk(EventBatch batch, Function<SerializedRow, byte[]> encoder, String resetId) {
        List<byte[]> parts = new ArrayList<>(2 * batch.changes().size() + 6);
        if (batch.resetReason() != null) {
            Collections.addAll(parts, fields("reset", resetData(batch.resetReason())), id(resetId), NEWLINE);
        }
        for (SerializedRow change : batch.changes()) {
            parts.add(change.encodedBy(encoder));
            parts.add(NEWLINE);
        }
        if (batch.ready() || parts.isEmpty()) {
            Collections.addAll(parts, batch.ready() ? READY : PROGRESS, NEWLINE);
        }
        if (batch.resumeToken() != null) {
            parts.add(parts.size() - 1, id(batch.resumeToken().encode()));
        }
        return join(parts.toArray(byte[][]::new));
    }

    /** Encodes a batch with a table's name, as JSON, in each event. {@link #ended} must follow. */
    static byte[] ofTable(byte[] name, EventBatch batch, Function<SerializedRow, byte[]> encoder) {
        List<byte[]> events = new ArrayList<>(batch.changes().size() + 2);
        if (batch.resetReason() != null) {
            events.add(fields("reset", resetData(batch.resetReason())));
        }
        batch.changes().forEach(change -> events.add(change.encodedBy(encoder)));
        if (batch.ready() || events.isEmpty()) {
            events.add(batch.ready() ? READY : PROGRESS);
        }
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        for (byte[] event : events) {
            // The first brace opens the data.
            int members = 1;
            while (event[members - 1] != '{') {
                members++;
            }
            RowJson.append(out, out.size() == 0 ? "" : "\n");
            out.write(event, 0, members);
            RowJson.append(out, "\"table\":");
            out.writeBytes(name);
            RowJson.append(out, event[members] == '}' ? "" : ",");
            out.write(event, members, event.length - members);
        }
        return out.toByteArray();
    }

    /** Ends the last of some events, and gives it an id unless that is null. */
    static byte[] ended(byte[] events, @Nullable String id) {
        return id == null ? join(events, NEWLINE) : join(events, id(id), NEWLINE);
    }

    private static byte[] id(String id) {
        return (id.isEmpty() ? "id:\n" : "id: " + id + "\n").getBytes(US_ASCII);
    }

    private static byte[] join(byte[]... parts) {
        int length = 0;
        for (byte[] part : parts) {
            length += part.length;
        }
        ByteBuffer joined = ByteBuffer.allocate(length);
        for (byte[] part : parts) {
            joined.put(part);
        }
        return joined.array();
    }
}
