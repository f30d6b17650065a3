package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.internal.format.CurrentKey;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.record.Topic;
import java.util.Map;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A store may take a key's bytes from the input, but only where its serde would have given the same. */
class KeyBytesTest {
    private static final Topic<byte[], String> RAW = Topic.of("in", Serdes.ByteArray(), Serdes.String());
    private static final Topic<String, String> TEXT = Topic.of("in", Serdes.String(), Serdes.String());

    private final Topology.Builder builder = Topology.builder();

    @Test
    void malformedKeysThatReadAlikeShareARow() {
        var counts = builder.stream(TEXT).groupByKey().count("counts");

        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(RAW).send(new byte[] {'a', -1}, "v").send(new byte[] {'a', -2}, "v");

            assertThat(driver.view(counts).get("a\ufffd").block()).isEqualTo(2);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"serializer.encoding", "deserializer.encoding"})
    void aSerdeWithAnotherEncodingWritesTheKey(String setting) {
        Serde<String> keys = Serdes.String();
        keys.configure(Map.of(setting, "UTF-16BE"), true);
        var counts = builder.stream(Topic.of("in", keys, Serdes.String()))
                .groupByKey()
                .count("counts");
        byte[] sent = {'a', 'b'};

        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(RAW).send(sent, "v");

            String key = keys.deserializer().deserialize("in", sent);
            assertThat(driver.view(counts).get(key).block()).isEqualTo(1);
        }
    }

    @Test
    void onlyTheRecordsOwnKeyGetsItsBytes() {
        CurrentKey current = new CurrentKey();
        TopicCodec<String> keys = TopicCodec.forKeys(Serdes.String(), "changelog", current);
        byte[] read = {'a'};
        current.set("a", read);

        assertThat(keys.write("a")).isSameAs(read);
        assertThat(keys.write("b")).containsExactly('b');
    }
}
