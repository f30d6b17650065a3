package io.fluxstreams.internal.operator.window;

import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.internal.time.TimerQueue;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.LongSupplier;

/**
 * Rows in the order of their windows' ends, in a {@link TimerQueue}.
 *
 * <p>The subject of an item for one row is the row's key. That of a <em>block</em> of rows with one end is a serial
 * number (int64), and its value is each row's key after its length (int32). Blocks cost far fewer writes, but their rows
 * are in no order and cannot be removed.
 */
final class WindowEndIndex {
    static final byte CLOSING = 1;
    static final byte EXPIRY = 2;

    /** The length of a block's subject. Every row's key is longer, which tells the two kinds of item apart. */
    private static final int SERIAL = Long.BYTES;

    private final TimerQueue<byte[]> queue;

    /**
     * Changelog records get the current time: a window's end can be far ahead, and would make the broker roll segments.
     */
    WindowEndIndex(CachedStore<byte[]> index, byte id, LongSupplier now) {
        this.queue = new TimerQueue<>(index, id, end -> now.getAsLong());
    }

    void add(byte[] rowKey) {
        queue.addTentatively(WindowKeys.window(rowKey).end(), rowKey, TimerQueue.NO_VALUE);
    }

    void remove(byte[] rowKey) {
        queue.cancel(WindowKeys.window(rowKey).end(), rowKey);
    }

    void addBlock(long end, long serial, List<byte[]> rowKeys) {
        int size = 0;
        for (byte[] rowKey : rowKeys) {
            size += Integer.BYTES + rowKey.length;
        }
        ByteBuffer value = ByteBuffer.allocate(size);
        rowKeys.forEach(rowKey -> value.putInt(rowKey.length).put(rowKey));
        queue.add(end, ByteBuffer.allocate(SERIAL).putLong(serial).array(), value.array());
    }

    boolean isEmpty() {
        return queue.first() == null;
    }

    /** The earliest end; {@link EventClock#NEVER} if there is none. */
    long firstEnd() {
        return queue.firstTime();
    }

    /** Removes the earliest item, which must exist, and returns the keys of its rows. */
    List<byte[]> take() {
        TimerQueue.Item first = Objects.requireNonNull(queue.first());
        byte[] subject = first.subject();
        List<byte[]> rowKeys = subject.length > SERIAL ? List.of(subject) : rowKeysOf(first);
        queue.remove(first);
        return rowKeys;
    }

    private List<byte[]> rowKeysOf(TimerQueue.Item block) {
        ByteBuffer value = ByteBuffer.wrap(Objects.requireNonNullElse(queue.value(block), new byte[0]));
        List<byte[]> rowKeys = new ArrayList<>();
        while (value.hasRemaining()) {
            byte[] rowKey = new byte[value.getInt()];
            value.get(rowKey);
            rowKeys.add(rowKey);
        }
        return rowKeys;
    }
}
