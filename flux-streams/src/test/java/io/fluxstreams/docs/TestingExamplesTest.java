package io.fluxstreams.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.TableEvent;
import java.time.Duration;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.test.StepVerifier;

/** The examples of docs/testing.md. */
class TestingExamplesTest {
    private final Topic<String, String> clicks = Topic.of("clicks", Serdes.String(), Serdes.String());
    private final Topic<String, Long> totals = Topic.of("totals", Serdes.String(), Serdes.Long());
    private final Topology.Builder builder = Topology.builder();
    private final KTable<String, Long> counts =
            builder.stream(clicks).groupByKey().count("counts");

    @Test
    void countsClicks() {
        Topic<String, String> clicks = Topic.of("clicks", Serdes.String(), Serdes.String());
        Topology.Builder builder = Topology.builder();
        KTable<String, Long> counts = builder.stream(clicks).groupByKey().count("counts");

        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(clicks).send("ann", "/home").send("ann", "/cart");
            StepVerifier.create(driver.view(counts).get("ann")).expectNext(2L).verifyComplete();
        }
    }

    @Test
    void changes() {
        try (TestDriver driver =
                TestDriver.builder(builder.build()).partitions(4).create()) {
            StepVerifier.create(driver.view(counts).subscribe())
                    .expectNext(new TableEvent.Reset<>("initial"), new TableEvent.Ready<>())
                    .then(() -> driver.input(clicks).send("ann", "/home", 1_000))
                    .expectNext(new TableEvent.Upsert<>("ann", 1L, 1_000))
                    .thenCancel()
                    .verify();
        }
    }

    @Test
    void virtualTime() {
        counts.expireAfter(Duration.ofHours(1), TimeDomain.WALL_CLOCK).to(totals);

        StepVerifier.withVirtualTime(() -> Flux.using(() -> TestDriver.create(builder.build()), driver -> {
                    driver.input(clicks).send("ann", "/home");
                    return driver.output(totals);
                }))
                .expectNextMatches(record -> record.value() == 1)
                .expectNoEvent(Duration.ofHours(1))
                .expectNextMatches(record -> record.value() == null)
                .thenCancel()
                .verify();
    }

    @Test
    void crashes() {
        counts.toStream().to(totals);

        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(clicks).send("ann", "/home");
            driver.holdCommits();
            driver.input(clicks).send("ann", "/cart");
            driver.crashAndRestore();
            driver.commit();

            assertThat(driver.records(totals)).extracting(StreamRecord::value).containsExactly(1L, 2L);
        }
    }
}
