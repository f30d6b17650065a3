package io.fluxstreams.sql.server;

import static io.fluxstreams.sql.server.Answer.eventually;
import static io.fluxstreams.sql.server.Payments.ACCOUNTS;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A push query for each account, each on a connection of its own. One thread reads all that arrives at once. It is parsed
 * only when it is asked for or a buffer is full, since real clients would not take the server's cores for that.
 */
final class PushClients implements AutoCloseable {
    private static final int BUFFER_BYTES = 512 << 10;
    private static final int CONNECTING_AT_ONCE = 50;
    private static final Pattern ROW =
            Pattern.compile("\\{\"key\":\\[\"a(\\d+)\"],(?:\"row\":(\\[.*])|\"delete\":true)}");
    private static final Pattern IGNORED = Pattern.compile("\\{}|\\{\"(token|queryId)\":.*");

    /** A deletion has no row. */
    private record Change(int account, String row) {}

    private final ByteBuffer memory = ByteBuffer.allocateDirect(ACCOUNTS * BUFFER_BYTES);
    private final List<Client> clients = new ArrayList<>();
    private final Selector selector = Selector.open();
    private final Thread reader = new Thread(this::read, "push-clients");
    private volatile boolean closed;

    // Guarded by this, as each client's state is.
    private final Map<String, Change> parsed = new HashMap<>();
    private final byte[] scratch = new byte[BUFFER_BYTES];
    private long bytes;
    private Throwable failure;

    PushClients() throws IOException {
        reader.start();
    }

    /** Returns once each has its snapshot. */
    void connect(URI server, IntFunction<String> sql) throws IOException {
        for (int account = 0; account < ACCOUNTS; account++) {
            String body = TestServer.JSON.writeValueAsString(Map.of("sql", sql.apply(account)));
            SocketChannel socket = SocketChannel.open(new InetSocketAddress(server.getHost(), server.getPort()));
            Client client = new Client(socket, memory.slice(account * BUFFER_BYTES, BUFFER_BYTES));
            clients.add(client);
            socket.write(US_ASCII.encode(
                    "POST /query-stream HTTP/1.1\r\nHost: %s\r\nAccept: %s\r\nContent-Length: %d\r\n\r\n%s"
                            .formatted(server.getAuthority(), Answer.EVENTS, body.length(), body)));
            socket.configureBlocking(false).register(selector, SelectionKey.OP_READ, client);
            selector.wakeup();
            if (clients.size() % CONNECTING_AT_ONCE == 0) {
                eventually(() -> assertThat(areReady()).isTrue());
            }
        }
    }

    /** The rows that the client of an account has, in the order of their accounts. */
    synchronized List<String> rowsOf(int account) {
        Client client = clients.get(account);
        parse(client);
        return Arrays.stream(client.rows).filter(row -> row != null).toList();
    }

    /** How many bytes have arrived. */
    synchronized long bytes() {
        return bytes;
    }

    @Override
    public void close() throws IOException, InterruptedException {
        closed = true;
        selector.wakeup();
        reader.join();
        for (Client client : clients) {
            client.socket.close();
        }
        selector.close();
    }

    private synchronized boolean areReady() {
        clients.forEach(this::parse);
        return clients.stream().allMatch(client -> client.ready);
    }

    private void read() {
        try {
            while (!closed) {
                selector.select();
                for (SelectionKey key : selector.selectedKeys()) {
                    read((Client) key.attachment());
                }
                selector.selectedKeys().clear();
            }
        } catch (IOException | RuntimeException e) {
            synchronized (this) {
                failure = e;
            }
        }
    }

    private synchronized void read(Client client) throws IOException {
        int read = client.socket.read(client.received);
        if (read < 0) {
            throw new IOException("The server has closed a connection.");
        }
        bytes += read;
        if (!client.received.hasRemaining()) {
            parse(client);
        }
    }

    private void parse(Client client) {
        if (failure != null) {
            throw new IllegalStateException(failure);
        }
        int length = client.received.position();
        client.received.get(0, scratch, 0, length).clear();
        client.take(new String(scratch, 0, length, US_ASCII));
    }

    private final class Client {
        final SocketChannel socket;
        final ByteBuffer received;
        final String[] rows = new String[ACCOUNTS];
        boolean ready;

        private boolean inBody;
        private String partOfChunk = "";
        private String partOfLine = "";

        Client(SocketChannel socket, ByteBuffer received) {
            this.socket = socket;
            this.received = received;
        }

        /** JSON has no bare carriage return, so each ends a header, a chunk's size or a chunk. */
        void take(String more) {
            String text = partOfChunk + more;
            int from = 0;
            if (!inBody && text.contains("\r\n\r\n")) {
                if (!text.startsWith("HTTP/1.1 200")) {
                    throw new IllegalStateException(text);
                }
                inBody = true;
                from = text.indexOf("\r\n\r\n") + 4;
            }
            while (inBody) {
                int start = text.indexOf('\n', from) + 1;
                int end = start == 0 ? -1 : text.indexOf('\r', start);
                if (end < 0 || end + 2 > text.length()) {
                    break;
                }
                takeChunk(partOfLine + text.substring(start, end));
                from = end + 2;
            }
            partOfChunk = text.substring(from);
        }

        private void takeChunk(String text) {
            int from = 0;
            for (int end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', from)) {
                takeLine(text.substring(from, end));
                from = end + 1;
            }
            partOfLine = text.substring(from);
        }

        private void takeLine(String line) {
            Change change = parsed.computeIfAbsent(line, absent -> {
                Matcher row = ROW.matcher(line);
                return row.matches() ? new Change(Integer.parseInt(row.group(1)), row.group(2)) : null;
            });
            if (change != null) {
                rows[change.account()] = change.row();
            } else if (!ready && line.matches("\\{\"(reset|ready)\":true}")) {
                ready = line.contains("ready");
            } else if (!IGNORED.matcher(line).matches()) {
                throw new IllegalStateException("A client got " + line);
            }
        }
    }
}
