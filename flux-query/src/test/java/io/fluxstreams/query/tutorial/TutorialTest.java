package io.fluxstreams.query.tutorial;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.TestDriver;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.query.QueryOptions;
import io.fluxstreams.query.client.QueryClient;
import io.fluxstreams.query.tutorial.Revenue.Order;
import io.fluxstreams.view.TableView;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

@Tag("slow")
class TutorialTest {
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    @Test
    void theSumSurvivesACrash() {
        try (TestDriver driver = TestDriver.create(Revenue.topology(item -> Mono.just(250L)))) {
            driver.input(Revenue.ORDERS).send("o1", new Order("north", "tea", 2));
            driver.crashAndRestore();
            driver.input(Revenue.ORDERS).send("o2", new Order("north", "tea", 1));

            TableView<String, Long> revenue = driver.view("revenue");
            StepVerifier.create(revenue.get("north")).expectNext(750L).verifyComplete();
        }
    }

    @Test
    void theProgramServesItsTable(@TempDir Path dir) {
        LocalBroker.shared().createTopic(Revenue.ORDERS.name(), 4);
        Settings settings = Settings.builder("tutorial", LocalBroker.shared().bootstrapServers())
                .stateDir(dir)
                .build();
        FluxStreams app = FluxStreams.create(Revenue.topology(item -> Mono.just(250L)), settings);
        int port = LocalBroker.freePorts(1).get(0);
        CompletableFuture<Void> program =
                Revenue.run(app, QueryOptions.defaults().withPort(port)).toFuture();
        try {
            Map<String, Long> copy = new HashMap<>();
            QueryClient.create(URI.create("http://127.0.0.1:" + port))
                    .table("revenue", String.class, Long.class)
                    .withDeadline(PATIENCE)
                    .subscribe()
                    .doOnNext(event -> event.applyTo(copy))
                    .any(event -> copy.size() == 2)
                    .block(PATIENCE);

            assertThat(copy).containsOnlyKeys("north", "south");
            assertThat(copy.values()).allMatch(cents -> cents > 0 && cents % 250 == 0);
        } finally {
            app.stop().block(PATIENCE);
            // A send that the stop interrupts ends the program with an error.
            Mono.fromFuture(program).onErrorComplete().block(PATIENCE);
        }
    }
}
