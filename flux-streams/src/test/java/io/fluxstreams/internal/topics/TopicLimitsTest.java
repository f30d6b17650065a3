package io.fluxstreams.internal.topics;

import static io.fluxstreams.internal.topics.RunningApplication.topic;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.Topology;
import io.fluxstreams.record.StreamRecord;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;

/** Topics that are stricter than the defaults. These matter most under scripts/check-kafka. */
@Tag("slow")
class TopicLimitsTest {
    @AutoClose
    private final BrokerFixture fixture = new BrokerFixture();

    @TempDir
    Path state;

    @Test
    void smallRecordsReachATopicThatRefusesLargeBatches() {
        String in = fixture.create("in", 1, Map.of());
        String out = fixture.create("out", 1, Map.of("max.message.bytes", "100000"));
        List<String> values =
                IntStream.range(0, 2000).mapToObj("%0500d"::formatted).toList();
        fixture.send(values.stream()
                .map(value -> new ProducerRecord<>(in, "key", value))
                .toList());
        Topology.Builder copy = Topology.builder();
        copy.stream(topic(in)).to(topic(out));

        try (RunningApplication running =
                new RunningApplication(copy, fixture.settings().stateDir(state))) {
            BrokerFixture.eventually().until(() -> fixture.read(out).size() >= values.size());
            running.app
                    .send(topic(out), Flux.fromIterable(values).map(value -> StreamRecord.of("key", value, 0)))
                    .blockLast(BrokerFixture.TIMEOUT);
        }
        assertThat(fixture.read(out))
                .extracting(record -> new String(record.value(), UTF_8))
                .isEqualTo(Stream.concat(values.stream(), values.stream()).toList());
    }

    @Test
    void internalTopicsTakeOldTimestampsWhateverTheBrokersLimit() {
        String in = fixture.create("in");
        fixture.send(List.of(new ProducerRecord<>(in, 0, 1L, "key", "value")));
        // As 0.1.0 created it.
        fixture.broker.createTopic(
                fixture.name("counts-changelog"),
                2,
                Map.of("cleanup.policy", "compact", "message.timestamp.before.max.ms", Long.toString(Long.MAX_VALUE)));
        try (RunningApplication running = new RunningApplication(
                RunningApplication.countingValues(in), fixture.settings().stateDir(state))) {
            running.awaitRows("counts", Map.of("value", 1L));
        }
    }
}
