package io.fluxstreams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;

/** A table's topic gets the stored bytes, or the cached object, only where that cannot show. */
class TableOutputTest extends DriverFixture {
    static final class Words {
        public List<String> all = new ArrayList<>();

        Words add(String word) {
            all.add(word);
            return this;
        }

        Words spoil() {
            return add("!");
        }
    }

    private static final Serde<Words> JSON = JsonSerde.of(Words.class);

    private final GroupedStream<String, String> grouped = builder.stream(IN).groupByKey();

    @Test
    void anEqualJsonSerdeGivesEachEpochsRowAndItsDeletion() {
        grouped.aggregate(
                        "words",
                        Aggregation.of(Words::new, (words, word) -> word.isEmpty() ? null : words.add(word), JSON))
                .to(Topic.of("out", STRINGS, JsonSerde.of(Words.class)));

        start().send("k", "a").send("k", "b").send("k", "");

        assertThat(out()).containsExactly("k={\"all\":[\"a\"]}", "k={\"all\":[\"a\",\"b\"]}", "k=null");
    }

    @Test
    void aSerdeThatUsesTheTopicsNameIsAskedForThatTopic() {
        Serde<Words> naming = Serdes.serdeFrom(
                (topic, words) -> (topic + ":" + String.join(":", words.all)).getBytes(UTF_8), (topic, bytes) -> {
                    Words words = new Words();
                    words.all.addAll(List.of(new String(bytes, UTF_8).split(":", -1)));
                    assertThat(words.all.remove(0)).isEqualTo(topic);
                    return words;
                });
        grouped.aggregate("words", Aggregation.of(Words::new, Words::add, naming))
                .to(Topic.of("out", STRINGS, naming));

        start().send("k", "a").send("k", "b");

        assertThat(out()).containsExactly("k=out:a", "k=out:a:b");
    }

    @Test
    void aFinishingFunctionIsAppliedAndGetsACopy() {
        Topic<String, Words> out = Topic.of("out", STRINGS, JSON);
        grouped.aggregate(
                        "words",
                        Aggregation.<String, Words>of(Words::new, Words::add, JSON)
                                .andThen(Words::spoil))
                .to(out);

        start().send("k", "a").send("k", "b").send("k", "c");

        assertThat(driver.records(out))
                .extracting(StreamRecord::value)
                .extracting(words -> String.join("", words.all))
                .containsExactly("a!", "ab!", "abc!");
    }

    @Test
    void aPartitionerGetsACopyOfTheValue() {
        grouped.aggregate("words", Aggregation.of(Words::new, Words::add, JSON))
                .to(Topic.of("out", STRINGS, JSON).withPartitioner((key, words, partitions) -> {
                    words.spoil();
                    return 0;
                }));

        start().send("k", "a").send("k", "b").send("k", "c");

        assertThat(out()).last().isEqualTo("k={\"all\":[\"a\",\"b\",\"c\"]}");
    }
}
