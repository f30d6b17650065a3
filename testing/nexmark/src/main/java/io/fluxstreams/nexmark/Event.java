package io.fluxstreams.nexmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * A record of the input.
 *
 * @param values a Long or a String for each column of its kind. The first is also the key, and the last is the time
 */
record Event(Kind kind, List<Object> values) {
    enum Kind {
        PERSON("people", "id name email card city state extra event_time"),
        AUCTION("auctions", "id item description initial_bid reserve expires seller category extra event_time"),
        BID("bids", "auction bidder price channel url extra event_time"),
        LABEL("labels", "id label event_time");

        final String topic;

        @SuppressWarnings("ImmutableEnumChecker")
        final List<String> columns;

        Kind(String topic, String columns) {
            this.topic = topic;
            this.columns = List.of(columns.split(" "));
        }
    }

    static Event of(Kind kind, Object... values) {
        return new Event(kind, List.of(values));
    }

    long time() {
        return (Long) values.get(values.size() - 1);
    }

    byte[] key() {
        return values.get(0).toString().getBytes(UTF_8);
    }

    byte[] json() {
        ObjectNode json = JsonMapper.shared().createObjectNode();
        for (int i = 0; i < values.size(); i++) {
            if (values.get(i) instanceof Long number) {
                json.put(kind.columns.get(i), number);
            } else {
                json.put(kind.columns.get(i), (String) values.get(i));
            }
        }
        return JsonMapper.shared().writeValueAsBytes(json);
    }
}
