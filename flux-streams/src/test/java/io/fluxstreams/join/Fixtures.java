package io.fluxstreams.join;

import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.micrometer.core.instrument.Counter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;

/** The topics and functions that the tests of joins share. */
final class Fixtures {
    static final Serde<String> TEXT = Serdes.String();
    static final Topic<String, String> LEFT = topic("left");
    static final Topic<String, String> RIGHT = topic("right");
    static final Topic<String, String> OUT = topic("out");
    static final String PADDING = "a".repeat(500);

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

    /** What stands before the colon, or null if nothing does. */
    static String foreignKey(String key, String row) {
        return row.startsWith(":") ? null : row.substring(0, row.indexOf(':'));
    }

    static Map<String, String> finalRows(List<StreamRecord<String, String>> changes) {
        Map<String, String> rows = new HashMap<>();
        changes.forEach(change -> rows.compute(change.key(), (key, old) -> change.value()));
        return rows;
    }

    static List<StreamRecord<String, String>> withoutRedundantTombstones(List<StreamRecord<String, String>> changes) {
        Set<String> present = new HashSet<>();
        List<StreamRecord<String, String>> kept = new ArrayList<>();
        for (StreamRecord<String, String> change : changes) {
            if (change.value() != null) {
                present.add(change.key());
                kept.add(change);
            } else if (present.remove(change.key())) {
                kept.add(change);
            }
        }
        return kept;
    }

    /** The records that a store's changelog has after compaction, by their key. */
    static Map<Bytes, Bytes> liveRows(TestDriver driver, String store) {
        Map<Bytes, Bytes> rows = new HashMap<>();
        driver.records(Topic.of("test-" + store + "-changelog", Serdes.Bytes(), Serdes.Bytes()))
                .forEach(change -> rows.compute(change.key(), (key, old) -> change.value()));
        return rows;
    }

    static double dropped(TestDriver driver, String reason) {
        return driver
                .app()
                .meterRegistry()
                .find("flux.streams.records.dropped")
                .tag("reason", reason)
                .counters()
                .stream()
                .mapToDouble(Counter::count)
                .sum();
    }

    static TestDriver withSmallEpochs(Topology.Builder builder) {
        return TestDriver.builder(builder.build())
                .settings(settings -> settings.set("buffer.max.bytes", 1 << 20))
                .create();
    }

    /** Pauses the application at the commit that brings the output to this many records. */
    static void pauseAfter(TestDriver driver, Topic<?, ?> topic, int records) {
        driver.output(topic)
                .skip(records - 1)
                .take(1)
                .subscribe(record -> driver.app().pause());
    }
}
