package io.fluxstreams.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.Topology;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.query.client.QueryClient;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableView;
import io.fluxstreams.view.Watch;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reading one's own writes on two instances, with a real broker, RocksDB and sockets. */
@Tag("slow")
class OwnWritesTest {
    private static final Duration LONG = Cluster.LONG;

    private final String id = "own-" + UUID.randomUUID();
    private final Topic<String, String> orders = Topic.of(id + "-orders", Serdes.String(), Serdes.String());
    private final Topic<String, String> customers = Topic.of(id + "-customers", Serdes.String(), Serdes.String());
    private final Topic<String, String> rates = Topic.of(id + "-rates", Serdes.String(), Serdes.String());
    private final List<FluxStreams> apps = new ArrayList<>();
    private final List<QueryServer> servers = new ArrayList<>();

    @AfterEach
    void stop() {
        Flux.fromIterable(servers).flatMap(QueryServer::stop).blockLast(LONG);
        Flux.fromIterable(apps).flatMap(FluxStreams::stop).blockLast(LONG);
    }

    @Test
    void everyReadSeesItsWriteOnAnyInstanceUnderTraffic(@TempDir Path dir) {
        start(dir);
        FluxStreams app = apps.get(0);
        Disposable traffic = app.send(
                        orders,
                        Flux.interval(Duration.ofMillis(50))
                                .onBackpressureDrop()
                                .take(LONG)
                                .map(n ->
                                        StreamRecord.of("noise" + n % 50, "other" + n % 7, System.currentTimeMillis())))
                .subscribe();
        try {
            Flux.range(0, 2).flatMap(this::placeOrders).blockLast(LONG);

            Receipt renamed = app.send(customers, "c0", "renamed").block(LONG);
            Map<String, Long> copy = new HashMap<>();
            view(2).after(renamed)
                    .subscribe(Watch.of(Selection.key("renamed")))
                    .takeWhile(event -> !(event instanceof TableEvent.Ready))
                    .doOnNext(event -> event.applyTo(copy))
                    .blockLast(LONG);
            assertThat(copy).isEqualTo(Map.of("renamed", 3L));
        } finally {
            traffic.dispose();
        }
        Receipt dropped = app.send(orders, "dropped", "").block(LONG);
        assertThat(view(1).after(dropped).get("renamed").block(LONG)).isEqualTo(3);
        Receipt rate = app.send(rates, "eur", "1.1").block(LONG);
        assertThat(apps.get(1)
                        .view("rates")
                        .withDeadline(LONG)
                        .after(rate)
                        .get("eur")
                        .block(LONG))
                .isEqualTo("1.1");
    }

    /** One customer's orders, each read back at once: in turn from each instance, and through the client. */
    private Mono<Void> placeOrders(int customer) {
        FluxStreams app = apps.get(customer % 2);
        String name = "name" + customer;
        return app.send(customers, "c" + customer, name)
                .flatMap(receipt ->
                        app.view("customers").withDeadline(LONG).after(receipt).get("c" + customer))
                .single()
                .thenMany(Flux.range(1, 3))
                .concatMap(count -> app.send(orders, "o" + customer + "-" + count, "c" + customer)
                        .flatMap(
                                receipt -> view(count + customer).after(receipt).get(name))
                        .defaultIfEmpty(0L)
                        .doOnNext(read -> assertThat(read).isEqualTo((long) count)))
                .then();
    }

    private TableView<String, Long> view(int turn) {
        TableView<String, Long> view = turn % 3 == 2
                ? QueryClient.create(servers.get(turn % 2).uri()).table("by-name", String.class, Long.class)
                : apps.get(turn % 3).view("by-name");
        return view.allowingStale().withDeadline(LONG);
    }

    private void start(Path dir) {
        LocalBroker broker = LocalBroker.shared();
        List.of(orders, customers, rates).forEach(topic -> broker.createTopic(topic.name(), 2));
        for (int port : LocalBroker.freePorts(2)) {
            Topology.Builder builder = Topology.builder();
            builder.globalTable("rates", rates);
            builder.stream(orders)
                    .filter((order, customer) -> !customer.isEmpty())
                    .selectKey((order, customer) -> "#" + order, Serdes.String())
                    .inOrder()
                    .toTable("orders")
                    .join(
                            "named",
                            builder.table("customers", customers),
                            (order, customer) -> customer,
                            (customer, name) -> name,
                            Serdes.String())
                    .groupBy((order, name) -> name, Serdes.String())
                    .count("by-name");
            Settings settings = Settings.builder(id, broker.bootstrapServers())
                    .stateDir(dir.resolve("instance-" + port))
                    .applicationServer("127.0.0.1:" + port)
                    .set("heartbeat.interval.ms", 200)
                    .build();
            FluxStreams app = FluxStreams.create(builder.build(), settings);
            apps.add(app);
            QueryOptions options = QueryOptions.defaults().withPort(port).expose("by-name");
            servers.add(QueryServer.start(app, options).block());
        }
        Flux.fromIterable(apps).flatMap(FluxStreams::start).blockLast(LONG);
        await().atMost(LONG)
                .until(() -> apps.stream()
                        .allMatch(app -> app.health().ready()
                                && app.instances().stream()
                                                .filter(each -> !each.active().isEmpty())
                                                .count()
                                        == 2));
    }
}
