package io.fluxstreams.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.query.internal.http.Json;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/**
 * An event stream on a socket with a small buffer, which is read only when the test says so. It keeps the last id as an
 * {@code EventSource} does.
 */
final class Events implements AutoCloseable {
    record Event(String name, String data) {
        /** Such as {@code a=1}, {@code -a} or {@code reset:initial}. */
        String brief() {
            JsonNode json = Json.PLAIN.readTree(data);
            return switch (name) {
                case "upsert" ->
                    json.get("key").asString() + "=" + json.get("value").asString();
                case "delete" -> "-" + json.get("key").asString();
                case "reset" -> "reset:" + json.get("reason").asString();
                default -> name;
            };
        }

        void applyTo(Map<String, String> rows) {
            JsonNode json = Json.PLAIN.readTree(data);
            switch (name) {
                case "upsert" ->
                    rows.put(json.get("key").asString(), json.get("value").asString());
                case "delete" -> rows.remove(json.get("key").asString());
                case "reset" -> rows.clear();
                default -> {}
            }
        }
    }

    final Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    final int status;
    String lastId = "";

    private final Socket socket = new Socket();
    private final BufferedReader in;
    private final StringBuilder pending = new StringBuilder();

    Events(URI base, String target, String... requestHeaders) {
        // HTTP/1.0 has no chunked encoding, so the body is the events as they are.
        StringBuilder request =
                new StringBuilder("GET " + base.getPath() + target + " HTTP/1.0\r\nHost: localhost\r\n");
        for (int i = 0; i < requestHeaders.length; i += 2) {
            request.append(requestHeaders[i] + ": " + requestHeaders[i + 1] + "\r\n");
            lastId = requestHeaders[i].equals("Last-Event-ID") ? requestHeaders[i + 1] : lastId;
        }
        try {
            socket.setReceiveBufferSize(8 * 1024);
            socket.setSoTimeout(30_000);
            socket.connect(new InetSocketAddress(base.getHost(), base.getPort()));
            socket.getOutputStream().write((request + "\r\n").getBytes(UTF_8));
            in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
            String first = in.readLine();
            if (first == null) {
                throw new IOException("The server closed the connection");
            }
            status = Integer.parseInt(first.substring(9, 12));
            for (String line = in.readLine(); !line.isEmpty(); line = in.readLine()) {
                headers.put(line.substring(0, line.indexOf(':')), line.substring(line.indexOf(':') + 2));
            }
        } catch (IOException e) {
            close();
            throw new UncheckedIOException(e);
        }
    }

    /** The next event, or null at the end of the stream. */
    Event next() {
        try {
            return read(30_000);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** As {@link #next}, but throws a {@link SocketTimeoutException} after a silence, and can then be called again. */
    Event read(int patienceMillis) throws IOException {
        socket.setSoTimeout(patienceMillis);
        while (pending.length() < 2 || pending.indexOf("\n\n", pending.length() - 2) < 0) {
            int next = in.read();
            if (next < 0) {
                return null;
            }
            pending.append((char) next);
        }
        Map<String, String> fields = new TreeMap<>();
        for (String line :
                pending.toString().lines().filter(each -> !each.isEmpty()).toList()) {
            fields.put(
                    line.substring(0, line.indexOf(':')),
                    line.substring(line.indexOf(':') + 1).strip());
        }
        pending.setLength(0);
        lastId = fields.getOrDefault("id", lastId);
        return new Event(fields.get("event"), fields.get("data"));
    }

    /** Reads up to and including an event, and returns all but the heartbeats in brief. */
    List<String> until(String brief) {
        List<String> seen = new ArrayList<>();
        for (Event event = next(); event != null; event = next()) {
            if (!event.name().equals("progress")) {
                seen.add(event.brief());
            }
            if (event.brief().equals(brief)) {
                return seen;
            }
        }
        throw new AssertionError("The stream ended before " + brief + ", after " + seen);
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
