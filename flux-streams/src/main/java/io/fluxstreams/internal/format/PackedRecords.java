package io.fluxstreams.internal.format;

import java.nio.ByteBuffer;
import java.util.AbstractCollection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;

/**
 * Output records that wait for a commit, packed into a few byte arrays. As separate objects they would survive young
 * collections, each of which would copy them all, and would end up scattered over the heap.
 *
 * <p>One thread adds records. Afterwards any thread may iterate, and each iteration creates new objects.
 */
public final class PackedRecords extends AbstractCollection<OutputRecord> {
    private static final int FIRST_PAGE_BYTES = 512;
    private static final int MAX_PAGE_BYTES = 64 << 10;

    /** A larger record is not worth copying. */
    private static final int MAX_PACKED_BYTES = 4 << 10;

    /** The topic's number, the partition, the timestamp, and the lengths of key and value. */
    private static final int FIXED_BYTES = 4 * Integer.BYTES + Long.BYTES;

    /** Written instead of a topic number when the record is the next one in {@link #unpacked}. */
    private static final int UNPACKED = -1;

    /** Records are unpacked in groups, since a processor that reads an array right after filling it has to wait. */
    private static final int READ_AHEAD = 32;

    private final List<ByteBuffer> pages = new ArrayList<>();
    private final List<OutputRecord> unpacked = new ArrayList<>();
    private final List<String> topics = new ArrayList<>();
    private final Map<String, Integer> topicNumbers = new HashMap<>();
    private ByteBuffer page = ByteBuffer.allocate(0);
    private int size;

    @Override
    public boolean add(OutputRecord record) {
        int bytes = record.size();
        if (bytes > MAX_PACKED_BYTES || record.headers() != null) {
            pageWithRoom(Integer.BYTES).putInt(UNPACKED);
            unpacked.add(record);
        } else {
            ByteBuffer out = pageWithRoom(FIXED_BYTES + bytes);
            out.putInt(numberOf(record.topic())).putInt(record.partition()).putLong(record.timestamp());
            LengthPrefixed.put(out, record.key());
            LengthPrefixed.put(out, record.value());
        }
        size++;
        return true;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public Iterator<OutputRecord> iterator() {
        return new Reader();
    }

    private int numberOf(String topic) {
        Integer number = topicNumbers.get(topic);
        if (number == null) {
            number = topics.size();
            topics.add(topic);
            topicNumbers.put(topic, number);
        }
        return number;
    }

    private ByteBuffer pageWithRoom(int bytes) {
        if (page.remaining() < bytes) {
            int grown = Math.min(MAX_PAGE_BYTES, Math.max(FIRST_PAGE_BYTES, 2 * page.capacity()));
            page = ByteBuffer.allocate(Math.max(bytes, grown));
            pages.add(page);
        }
        return page;
    }

    private final class Reader implements Iterator<OutputRecord> {
        private final Iterator<ByteBuffer> nextPages = pages.iterator();
        private final Iterator<OutputRecord> nextUnpacked = unpacked.iterator();
        private ByteBuffer in = ByteBuffer.allocate(0);
        private final OutputRecord[] ahead = new OutputRecord[Math.min(size, READ_AHEAD)];
        private int next = ahead.length;
        private int left = size;

        @Override
        public boolean hasNext() {
            return left > 0;
        }

        @Override
        public OutputRecord next() {
            if (left == 0) {
                throw new NoSuchElementException();
            }
            if (next == ahead.length) {
                next = 0;
                for (int i = 0; i < Math.min(left, ahead.length); i++) {
                    ahead[i] = read();
                }
            }
            left--;
            return ahead[next++];
        }

        private OutputRecord read() {
            if (!in.hasRemaining()) {
                in = nextPages.next().duplicate().flip();
            }
            int topic = in.getInt();
            if (topic == UNPACKED) {
                return nextUnpacked.next();
            }
            return new OutputRecord(
                    topics.get(topic), in.getInt(), in.getLong(), LengthPrefixed.get(in), LengthPrefixed.get(in), null);
        }
    }
}
