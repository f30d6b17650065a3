package io.fluxstreams.internal.store;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.state.ByteReader;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * How far a local store has followed its topic. It is written in the same batch as the rows that it describes.
 *
 * <p>Layout, big-endian: the mark {@code FXCP}, version 1 (int8), the topic id (2 x int64), the time (int64), a count
 * (int32), and that many pairs of partition (int32) and offset (int64). A last byte of 1 follows if the rows are
 * converted. 0.1.0 ignores that byte and does not write it, so rows that it adds after a rollback are converted too.
 *
 * @param topicId the id of the changelog, or of a global table's source topic
 * @param caughtUpAt when the store last held everything in the topic, in epoch milliseconds
 * @param offsets the next offset to apply, by partition; only a global table has several
 * @param convertedRows whether {@link GlobalRows} has made every row
 */
public record Checkpoint(Uuid topicId, long caughtUpAt, Map<Integer, Long> offsets, boolean convertedRows) {
    private static final int MARK = 0x46584350;
    private static final byte VERSION = 1;

    public Checkpoint(Uuid topicId, long caughtUpAt, Map<Integer, Long> offsets) {
        this(topicId, caughtUpAt, offsets, false);
    }

    public byte[] encode() {
        ByteBuffer out = ByteBuffer.allocate(33 + 12 * offsets.size() + (convertedRows ? 1 : 0))
                .putInt(MARK)
                .put(VERSION)
                .putLong(topicId.getMostSignificantBits())
                .putLong(topicId.getLeastSignificantBits())
                .putLong(caughtUpAt)
                .putInt(offsets.size());
        new TreeMap<>(offsets)
                .forEach((partition, offset) -> out.putInt(partition).putLong(offset));
        return (convertedRows ? out.put((byte) 1) : out).array();
    }

    /** The checkpoint of a store or snapshot, or null if it has never been written to. */
    public static @Nullable Checkpoint of(ByteReader store) {
        byte[] bytes = store.checkpoint();
        if (bytes == null) {
            return null;
        }
        ByteBuffer in = ByteBuffer.wrap(bytes);
        if (bytes.length < 5 || in.getInt() != MARK) {
            throw new FluxStreamsException("A local store was not written by Flux Streams. Choose another state.dir.");
        }
        byte version = in.get();
        if (version != VERSION) {
            throw new FluxStreamsException("A local store has checkpoint format " + version + ", but this release reads"
                    + " format " + VERSION + ". Upgrade Flux Streams, or delete the state directory to rebuild it.");
        }
        Uuid topicId = new Uuid(in.getLong(), in.getLong());
        long caughtUpAt = in.getLong();
        Map<Integer, Long> offsets = new HashMap<>();
        for (int left = in.getInt(); left > 0; left--) {
            offsets.put(in.getInt(), in.getLong());
        }
        return new Checkpoint(topicId, caughtUpAt, Map.copyOf(offsets), in.hasRemaining() && in.get() == 1);
    }
}
