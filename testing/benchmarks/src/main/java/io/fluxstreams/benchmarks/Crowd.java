package io.fluxstreams.benchmarks;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.common.utils.Utils;

/**
 * Subscribers of one table on bare sockets, read by the calling thread as cheaply as will still check them. The value
 * of row {@code n} is {@code #n}, and no other part of a stream has that sign.
 */
final class Crowd implements AutoCloseable {
    /** The count of the rows that one subscriber was sent, and a checksum of them that ignores their order. */
    static final class Seen {
        private long rows;
        private long checksum;
        private long number = -1;

        void scan(byte[] bytes, int length) {
            for (int i = 0; i < length; i++) {
                if (number < 0) {
                    while (i < length && bytes[i] != '#') {
                        i++;
                    }
                    number = i < length ? 0 : -1;
                } else if (bytes[i] != '"') {
                    number = number * 10 + bytes[i] - '0';
                } else {
                    rows++;
                    checksum += mix(number);
                    number = -1;
                }
            }
        }

        boolean isExactly(long count, long expected) {
            return rows == count && checksum == expected;
        }
    }

    private static final int STALLED_BUFFER_BYTES = 4096;

    private final InetSocketAddress server;
    private final byte[] request;
    private final Selector selector = Selector.open();
    private final List<SocketChannel> sockets = new ArrayList<>();
    private final List<Seen> readers = new ArrayList<>();
    private final ByteBuffer buffer = ByteBuffer.allocate(256 << 10);

    Crowd(int port, String table) throws IOException {
        server = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
        request = ("GET /tables/" + table + "/changes HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n").getBytes(US_ASCII);
    }

    static long checksumBelow(long count) {
        long checksum = 0;
        for (long number = 0; number < count; number++) {
            checksum += mix(number);
        }
        return checksum;
    }

    /**
     * Adds a subscriber, or returns false after a pause if the server is not there yet. One that does not read takes the
     * status line alone.
     */
    boolean join(boolean reads) {
        try {
            SocketChannel socket = SocketChannel.open();
            sockets.add(socket);
            if (!reads) {
                socket.setOption(StandardSocketOptions.SO_RCVBUF, STALLED_BUFFER_BYTES);
            }
            socket.connect(server);
            socket.write(ByteBuffer.wrap(request));
            if (reads) {
                Seen seen = new Seen();
                readers.add(seen);
                socket.configureBlocking(false).register(selector, SelectionKey.OP_READ, seen);
                return true;
            }
            String status = new String(socket.socket().getInputStream().readNBytes(12), US_ASCII);
            if (!status.endsWith(" 200")) {
                throw new IOException("The server answered " + status);
            }
            return true;
        } catch (ConnectException notYet) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
            return false;
        } catch (IOException e) {
            throw new UncheckedIOException("A subscriber cannot connect. Check ulimit -n.", e);
        }
    }

    /** Reads what has come, waiting a little if nothing has. Returns the fewest rows that any subscriber has. */
    long read() {
        try {
            selector.select(5);
            for (SelectionKey key : selector.selectedKeys()) {
                int length = ((SocketChannel) key.channel()).read(buffer.clear());
                if (length < 0) {
                    throw new IOException("The server closed an event stream");
                }
                ((Seen) key.attachment()).scan(buffer.array(), length);
            }
            selector.selectedKeys().clear();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        long fewest = Long.MAX_VALUE;
        for (Seen seen : readers) {
            fewest = Math.min(fewest, seen.rows);
        }
        return fewest;
    }

    /** Whether every reader got each row below {@code count} once, and no other. */
    boolean allHave(long count) {
        long expected = checksumBelow(count);
        return readers.stream().allMatch(seen -> seen.isExactly(count, expected));
    }

    @Override
    public void close() {
        Utils.closeQuietly(selector, "selector");
        sockets.forEach(socket -> Utils.closeQuietly(socket, "subscriber"));
    }

    private static long mix(long number) {
        long spread = (number + 1) * 0x9E3779B97F4A7C15L;
        return spread ^ spread >>> 29;
    }
}
