package io.fluxstreams.query.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parses the server-sent events of one connection, however its bytes are split. Emits only complete events. */
final class EventParser {
    /** An event. Its id is null if it has no such field. */
    record Event(String name, @Nullable String id, String data) {}

    private final ByteArrayOutputStream line = new ByteArrayOutputStream();
    private String name = "";
    private @Nullable String id;
    private @Nullable String data;

    List<Event> feed(byte[] bytes) {
        List<Event> events = new ArrayList<>();
        int start = 0;
        for (int i = 0; i < bytes.length; i++) {
            if (bytes[i] == '\n') {
                line.write(bytes, start, i - start);
                String text = line.toString(UTF_8);
                parseLine(text.endsWith("\r") ? text.substring(0, text.length() - 1) : text, events);
                line.reset();
                start = i + 1;
            }
        }
        line.write(bytes, start, bytes.length - start);
        return events;
    }

    private void parseLine(String text, List<Event> events) {
        if (text.isEmpty()) {
            if (data != null) {
                events.add(new Event(name, id, data));
            }
            name = "";
            id = null;
            data = null;
            return;
        }
        int colon = text.indexOf(':');
        String value = colon < 0 ? "" : text.substring(text.startsWith(" ", colon + 1) ? colon + 2 : colon + 1);
        switch (colon < 0 ? text : text.substring(0, colon)) {
            case "event" -> name = value;
            case "id" -> id = value;
            case "data" -> data = data == null ? value : data + "\n" + value;
            default -> {}
        }
    }
}
