package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** The examples of the migration page. */
class MigrationExampleTest {
    @Test
    void wordCount() {
        Topic<String, String> lines = Topic.of("lines", Serdes.String(), Serdes.String());

        Topology.Builder builder = Topology.builder();
        KTable<String, Long> counts = builder.stream(lines)
                .flatMapValues((key, line) -> List.of(line.split(" ")))
                .groupBy((key, word) -> word, Serdes.String())
                .count("counts");
        counts.to(Topic.of("word-counts", Serdes.String(), Serdes.Long()));

        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(lines).send("k", "to be or not to be");
            assertThat(driver.view(counts).get("be").block()).isEqualTo(2);
        }
    }

    @Test
    void receiveCallAndSend() {
        Topic<String, String> orders = Topic.of("orders", Serdes.String(), Serdes.String());
        Topic<String, String> priced = Topic.of("priced", Serdes.String(), Serdes.String());
        Topology.Builder builder = Topology.builder();

        builder.stream(orders)
                .mapAsync((id, order) -> quote(order), AsyncOptions.defaults().withConcurrency(64))
                .to(priced);

        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(orders).send("1", "tea");
            assertThat(driver.records(priced)).extracting(StreamRecord::value).containsExactly("TEA");
        }
    }

    private static Mono<String> quote(String order) {
        return Mono.just(order.toUpperCase(Locale.ROOT));
    }
}
