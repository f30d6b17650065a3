package io.fluxstreams.query;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.fluxstreams.internal.view.EventBatch;
import io.fluxstreams.internal.view.SerializedRow;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The text of server-sent events. A delivery becomes one chunk, mostly by copying its changes' shared encodings. */
final class EventText {
    private static final byte[] NO_DATA = {'{', '}'};
    private static final byte[] READY = fields("ready", NO_DATA);
    private static final byte[] PROGRESS = fields("progress", NO_DATA);
    private static final byte[] NO_ID = {};

    private EventText() {}

    /** An event's name and data, without the blank line that ends it, so that an id can follow. */
    static byte[] fields(String name, byte[] data) {
        return join(("event: " + name + "\ndata: ").getBytes(US_ASCII), data, new byte[] {'\n'});
    }

    /** The last chunk of a stream that cannot go on. */
    static byte[] failure(Throwable error) {
        return join(fields("failure", Problem.of(error).response().body()), new byte[] {'\n'});
    }

    static byte[] resetData(String reason) {
        return Json.own(Map.of("reason", reason));
    }

    /** Encodes a delivery. A reset gets {@code resetId}, and the last event gets the delivery's token. */
    static byte[] chunk(EventBatch batch, Function<SerializedRow, byte[]> encoder, String resetId) {
        List<byte[]> events = new ArrayList<>(batch.changes().size() + 1);
        if (batch.resetReason() != null) {
            events.add(join(fields("reset", resetData(batch.resetReason())), id(resetId)));
        }
        for (SerializedRow change : batch.changes()) {
            events.add(change.encodedBy(encoder));
        }
        if (batch.ready() || events.isEmpty()) {
            events.add(batch.ready() ? READY : PROGRESS);
        }
        byte[] id = batch.resumeToken() == null ? NO_ID : id(batch.resumeToken().encode());
        int length = id.length;
        for (byte[] event : events) {
            length += event.length + 1;
        }
        ByteBuffer chunk = ByteBuffer.allocate(length);
        for (int i = 0; i < events.size() - 1; i++) {
            chunk.put(events.get(i)).put((byte) '\n');
        }
        return chunk.put(events.get(events.size() - 1)).put(id).put((byte) '\n').array();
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
