package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.operator.PagedScan;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.state.KeyRange;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Entries in groups, each group in the order of its entries' positions. A position is a sort key and then, where rows are
 * told apart, a row's key. Every call is one read, write or seek of the store, however large the group.
 *
 * <p>Values are in the format {@link ValueFormat#ORDERED_INDEX}. A key is a {@link Section}'s byte, the length of the group
 * (big-endian int32), the group and a position.
 */
public final class OrderedIndex {
    /** The kinds of row in the store. */
    public enum Section {
        ENTRY(1),
        /** What the operator knows of a whole group. Its position is empty. */
        SUMMARY(2),
        /** How far the work that an entry's change has caused has got. */
        PROGRESS(3);

        private final byte mark;

        Section(int mark) {
            this.mark = (byte) mark;
        }

        public boolean has(byte[] key) {
            return key[0] == mark;
        }
    }

    /** The position of a summary, and the start of all others. */
    public static final byte[] START = {};

    private static final int GROUP_AT = 1 + Integer.BYTES;
    private static final int FIRST_PAGE = 4;

    private final CachedStore<byte[]> store;

    public OrderedIndex(CachedStore<byte[]> store) {
        this.store = store;
    }

    public static byte[] groupOf(byte[] key) {
        return Arrays.copyOfRange(key, GROUP_AT, positionAt(key));
    }

    public static byte[] positionOf(byte[] key) {
        return Arrays.copyOfRange(key, positionAt(key), key.length);
    }

    public @Nullable StoredRow<byte[]> get(Section section, byte[] group, byte[] position) {
        return store.get(key(section, group, position));
    }

    /** A null value deletes the row. */
    public void put(Section section, byte[] group, byte[] position, byte @Nullable [] value, long timestamp) {
        store.put(key(section, group, position), value, timestamp);
    }

    /** The number (big-endian int64) in a row; zero if there is no row. */
    public long count(Section section, byte[] group, byte[] position) {
        StoredRow<byte[]> row = get(section, group, position);
        return row == null ? 0 : ByteBuffer.wrap(row.value()).getLong();
    }

    /** Adds to a {@link #count}, and returns the sum. A row that comes to zero or less is deleted. */
    public long add(Section section, byte[] group, byte[] position, int amount, long timestamp) {
        long sum = count(section, group, position) + amount;
        byte[] value =
                sum <= 0 ? null : ByteBuffer.allocate(Long.BYTES).putLong(sum).array();
        put(section, group, position, value, timestamp);
        return sum;
    }

    /**
     * The first entry after a position, among those whose positions have a prefix. Seeking from a known position passes
     * over none of the entries that were deleted before it.
     */
    public @Nullable StoredRow<byte[]> next(byte[] group, byte[] prefix, byte[] position) {
        List<StoredRow<byte[]>> first = store.scan(
                KeyRange.prefix(key(Section.ENTRY, group, prefix)).after(key(Section.ENTRY, group, position)), 1);
        return first.isEmpty() ? null : first.get(0);
    }

    /** A group's entries after a position, or all if that is null. They are read a page at a time. */
    public Iterator<StoredRow<byte[]>> entries(byte[] group, byte @Nullable [] after) {
        KeyRange all = KeyRange.prefix(key(Section.ENTRY, group, START));
        return new PagedScan<>(store, after == null ? all : all.after(key(Section.ENTRY, group, after)), FIRST_PAGE);
    }

    /** The progress rows of all groups. */
    public List<StoredRow<byte[]>> unfinished() {
        return store.scan(KeyRange.prefix(new byte[] {Section.PROGRESS.mark}), Integer.MAX_VALUE);
    }

    /** Deserializes a part of the row with this key. A failure stops the task. */
    public <T> T decode(TopicCodec<T> codec, byte[] bytes, byte[] key) {
        return store.decode(codec, bytes, key);
    }

    static byte[] concat(byte[] first, byte[] second) {
        byte[] both = Arrays.copyOf(first, first.length + second.length);
        System.arraycopy(second, 0, both, first.length, second.length);
        return both;
    }

    private static int positionAt(byte[] key) {
        return GROUP_AT + ByteBuffer.wrap(key).getInt(1);
    }

    private static byte[] key(Section section, byte[] group, byte[] position) {
        return ByteBuffer.allocate(GROUP_AT + group.length + position.length)
                .put(section.mark)
                .putInt(group.length)
                .put(group)
                .put(position)
                .array();
    }
}
