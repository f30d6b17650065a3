package io.fluxstreams.join;

import io.fluxstreams.TestDriver;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.util.List;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** The topics and functions that the tests of joins share. */
final class Fixtures {
    static final Serde<String> TEXT = Serdes.String();
    static final Topic<String, String> LEFT = topic("left");
    static final Topic<String, String> RIGHT = topic("right");
    static final Topic<String, String> OUT = topic("out");

    private Fixtures() {}

    static Topic<String, String> topic(String name) {
        return Topic.of(name, TEXT, TEXT);
    }

    static String pair(Object left, Object right) {
        return left + "+" + right;
    }

    /** A topic's records as {@code key=value@timestamp}. */
    static List<String> lines(TestDriver driver, Topic<?, ?> topic) {
        return driver.records(topic).stream().map(StreamRecord::toString).toList();
    }
}
