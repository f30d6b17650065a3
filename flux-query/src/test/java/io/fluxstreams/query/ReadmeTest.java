package io.fluxstreams.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.TableEvent;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

/** The examples of the README. */
@Tag("slow")
class ReadmeTest {
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    record Order(String region, int items) {}

    record Sale(String region, long cents) {}

    static final class Prices {
        Mono<Sale> quote(Order order) {
            return Mono.just(new Sale(order.region(), 250L * order.items()));
        }
    }

    private final Prices prices = new Prices();

    Topic<String, Order> orders = Topic.of("orders", Serdes.String(), JsonSerde.of(Order.class));

    Topology.Builder builder = Topology.builder();
    KTable<String, Long> revenue = builder.stream(orders)
            .mapAsync((id, order) -> prices.quote(order)) // a Mono; in order, and exactly once into state
            .groupBy((id, sale) -> sale.region(), Serdes.String())
            .aggregate("revenue", Aggregations.summingLong(Sale::cents));
    Topology topology = builder.build();

    @Test
    void runsOnABroker(@TempDir Path state) {
        LocalBroker.shared().createTopic("orders", 2);
        Settings settings = Settings.builder("readme", LocalBroker.shared().bootstrapServers())
                .set("state.dir", state.toString())
                .build();

        FluxStreams app = FluxStreams.create(topology, settings);
        Mono<Void> running = app.start();
        Mono<Long> north = app.view(revenue).get("north");
        Flux<TableEvent<String, Long>> live = app.view(revenue).subscribe(); // the rows, then every change

        try {
            running.then(app.send(orders, "o1", new Order("north", 2))).block(PATIENCE);
            Map<String, Long> copy = new HashMap<>();
            live.doOnNext(event -> event.applyTo(copy))
                    .any(event -> !copy.isEmpty())
                    .block(PATIENCE);

            assertThat(copy).isEqualTo(Map.of("north", 500L));
            StepVerifier.create(north.repeatWhenEmpty(tries -> tries.delayElements(Duration.ofMillis(10))))
                    .expectNext(500L)
                    .expectComplete()
                    .verify(PATIENCE);
        } finally {
            app.stop().block(PATIENCE);
        }
    }

    @Test
    void runsInTheDriver() {
        try (TestDriver driver = TestDriver.create(topology)) {
            driver.input(orders).send("o1", new Order("north", 2));
            StepVerifier.create(driver.view(revenue).get("north"))
                    .expectNext(500L)
                    .verifyComplete();
        }
    }
}
