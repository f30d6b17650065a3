package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A count does not decode text that nothing reads. */
class UnreadValuesTest {
    private static final Topic<String, String> IN = Topic.of("in", Serdes.String(), Serdes.String());
    private static final Topic<String, String> COPY = Topic.of("copy", Serdes.String(), Serdes.String());

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void nullsStillDoNotCountAndOtherOperatorsGetTheText(boolean copies) {
        Topology.Builder builder = Topology.builder();
        KStream<String, String> stream = builder.stream(IN);
        KTable<String, Long> counts = stream.groupByKey().count("counts");
        if (copies) {
            stream.to(COPY);
        }
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(IN).send("k", "a").send("k", null).send("k", "");
            assertThat(driver.view(counts).get("k").block()).isEqualTo(2);
            if (copies) {
                assertThat(driver.records(COPY)).extracting(StreamRecord::value).containsExactly("a", null, "");
            }
        }
    }
}
