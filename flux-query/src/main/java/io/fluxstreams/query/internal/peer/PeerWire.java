package io.fluxstreams.query.internal.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.internal.view.Page;
import io.fluxstreams.internal.view.RowFilter;
import io.fluxstreams.internal.view.SerializedRow;
import io.fluxstreams.internal.view.SerializedTable;
import io.fluxstreams.state.KeyRange;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * What instances send each other. It is read only after its signature has been checked.
 *
 * <p>Both messages are big-endian and begin with the mark {@code FXP} and version 1 (int8). Bytes are a length (int32, -1
 * for none) and the content; a list is a count (int32) and its items.
 *
 * <p>A request: the partition (int32), the most rows and the most bytes (2 x int32), whether a standby may answer (int8),
 * since and until (2 x int64), and a list of ranges, each two bytes fields. Only a request that waits for input
 * offsets has version 2, so that an earlier release refuses it. It ends with a list of topic (bytes), partition (int32)
 * and offset (int64).
 *
 * <p>A page: whether it is stale (int8), the topic id (2 x int64), when the store was caught up (int64), a list of
 * partition (int32) and offset (int64), the last key looked at (bytes), and a list of rows, each a key and a value (2 x
 * bytes) and a timestamp (int64).
 */
public final class PeerWire {
    private static final int MAGIC = 0x465850;
    private static final int VERSION = 1;
    private static final int VERSION_WITH_OFFSETS = 2;

    private PeerWire() {}

    public static byte[] encode(Page.Request request) {
        RowFilter filter = request.filter();
        ByteBuf out = writeHeader(request.after().isEmpty() ? VERSION : VERSION_WITH_OFFSETS)
                .writeInt(request.partition())
                .writeInt(request.maxRows())
                .writeInt(request.maxBytes())
                .writeBoolean(request.stale())
                .writeLong(filter.since())
                .writeLong(filter.until())
                .writeInt(filter.ranges().size());
        for (KeyRange range : filter.ranges()) {
            write(out, range.from());
            write(out, range.to());
        }
        if (!request.after().isEmpty()) {
            out.writeInt(request.after().size());
            request.after().forEach((input, offset) -> {
                write(out, input.topic().getBytes(UTF_8));
                out.writeInt(input.partition()).writeLong(offset);
            });
        }
        return ByteBufUtil.getBytes(out);
    }

    public static Page.Request decodeRequest(String table, byte[] message) {
        ByteBuf in = readHeader(message);
        int partition = in.readInt();
        int maxRows = in.readInt();
        int maxBytes = Math.min(in.readInt(), SerializedTable.MAX_PAGE_BYTES);
        boolean stale = in.readBoolean();
        long since = in.readLong();
        long until = in.readLong();
        List<KeyRange> ranges = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            ranges.add(KeyRange.range(read(in), read(in)));
        }
        Map<TopicPartition, Long> after = new HashMap<>();
        for (int left = in.isReadable() ? in.readInt() : 0; left > 0; left--) {
            String topic = new String(Objects.requireNonNull(read(in)), UTF_8);
            after.put(new TopicPartition(topic, in.readInt()), in.readLong());
        }
        return new Page.Request(
                table, partition, new RowFilter(ranges, null, since, until), maxRows, maxBytes, stale, after);
    }

    public static byte[] encode(Page page) {
        Checkpoint checkpoint = page.checkpoint();
        ByteBuf out = writeHeader(VERSION)
                .writeBoolean(page.stale())
                .writeLong(checkpoint.topicId().getMostSignificantBits())
                .writeLong(checkpoint.topicId().getLeastSignificantBits())
                .writeLong(checkpoint.caughtUpAt())
                .writeInt(checkpoint.offsets().size());
        checkpoint
                .offsets()
                .forEach((partition, offset) -> out.writeInt(partition).writeLong(offset));
        write(out, page.last());
        out.writeInt(page.rows().size());
        for (SerializedRow row : page.rows()) {
            write(out, row.key());
            write(out, row.value());
            out.writeLong(row.timestamp());
        }
        return ByteBufUtil.getBytes(out);
    }

    public static Page decodePage(byte[] message) {
        ByteBuf in = readHeader(message);
        boolean stale = in.readBoolean();
        Uuid topicId = new Uuid(in.readLong(), in.readLong());
        long caughtUpAt = in.readLong();
        Map<Integer, Long> offsets = new HashMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            offsets.put(in.readInt(), in.readLong());
        }
        byte[] last = read(in);
        List<SerializedRow> rows = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            rows.add(new SerializedRow(
                    Objects.requireNonNull(read(in)), read(in), in.readLong(), SerializedRow.NO_OFFSET));
        }
        return new Page(rows, last, new Checkpoint(topicId, caughtUpAt, offsets), stale);
    }

    private static ByteBuf writeHeader(int version) {
        return Unpooled.buffer().writeMedium(MAGIC).writeByte(version);
    }

    private static ByteBuf readHeader(byte[] message) {
        ByteBuf in = Unpooled.wrappedBuffer(message);
        int version = in.readMedium() == MAGIC ? in.readUnsignedByte() : 0;
        if (version != VERSION && version != VERSION_WITH_OFFSETS) {
            throw new FluxStreamsException("Another instance sent a message in format " + version + ", but this"
                    + " release reads format " + VERSION_WITH_OFFSETS + ". Upgrade Flux Streams on every instance.");
        }
        return in;
    }

    private static void write(ByteBuf out, byte @Nullable [] bytes) {
        if (bytes == null) {
            out.writeInt(-1);
        } else {
            out.writeInt(bytes.length).writeBytes(bytes);
        }
    }

    private static byte @Nullable [] read(ByteBuf in) {
        int length = in.readInt();
        return length < 0 ? null : ByteBufUtil.getBytes(in.readSlice(length));
    }
}
