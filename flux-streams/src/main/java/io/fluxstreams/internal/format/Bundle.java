package io.fluxstreams.internal.format;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Records of a repartition that travel as one Kafka record, since the clients and brokers spend far more on a record
 * than on its bytes. Each is its timestamp (int64), and then its key and its whole value, both {@link LengthPrefixed}.
 */
public final class Bundle {
    private Bundle() {}

    /** The bytes that a record takes in a bundle. */
    public static int sizeOf(OutputRecord record) {
        return Long.BYTES + LengthPrefixed.size(record.key()) + LengthPrefixed.size(record.value());
    }

    /** Collects records, which must have no headers. */
    public static final class Writer {
        private ByteBuffer out = ByteBuffer.allocate(0);

        public void add(OutputRecord record) {
            int bytes = sizeOf(record);
            if (out.remaining() < bytes) {
                out = ByteBuffer.allocate(2 * (out.position() + bytes)).put(out.flip());
            }
            out.putLong(record.timestamp());
            LengthPrefixed.put(out, record.key());
            LengthPrefixed.put(out, record.value());
        }

        public int bytes() {
            return out.position();
        }

        public byte[] toBytes() {
            byte[] bytes = new byte[out.position()];
            out.get(0, bytes);
            return bytes;
        }
    }

    /** Gives a bundle's records, each with the bundle's offset. */
    public static final class Reader {
        private final InputRecord bundle;
        private final ByteBuffer in;
        private int index;

        public Reader(InputRecord bundle) {
            this.bundle = bundle;
            this.in = ByteBuffer.wrap(Objects.requireNonNull(RepartitionFormat.unwrap(bundle)));
        }

        public boolean hasNext() {
            return in.hasRemaining();
        }

        public InputRecord next() {
            long timestamp = in.getLong();
            byte @Nullable [] key = LengthPrefixed.get(in);
            byte @Nullable [] value = LengthPrefixed.get(in);
            return new InputRecord(bundle.topicPartition(), bundle.offset(), index++, timestamp, key, value, null);
        }
    }
}
