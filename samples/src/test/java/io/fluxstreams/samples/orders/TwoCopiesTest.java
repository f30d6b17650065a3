package io.fluxstreams.samples.orders;

import static io.fluxstreams.samples.orders.OrderTopology.DEAD_LETTERS;
import static io.fluxstreams.samples.orders.OrderTopology.ORDERS;
import static io.fluxstreams.samples.orders.PriceController.UNIT_CENTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.process.Jvm;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.record.Topic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;
import tools.jackson.databind.JsonNode;

/** Two real processes under BlockHound on a real broker. One generates orders, takes more by POST, and gets SIGTERM. */
@Tag("slow")
class TwoCopiesTest {
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final String TOTALS = "/streams/tables/customer-totals/changes";

    private final Map<String, Long> centsSeen = new ConcurrentHashMap<>();
    private volatile String lastEventId = "";

    @Test
    @Timeout(400)
    void theyShareTheWorkAndSigtermLosesNoAcceptedOrder(@TempDir Path dir) throws InterruptedException {
        try (Copy leaving = new Copy(dir.resolve("leaving"), 1);
                Copy staying = new Copy(dir.resolve("staying"), 0)) {
            WebClient first = leaving.awaitRunning();
            WebClient second = staying.awaitRunning();
            await().atMost(PATIENCE).until(() -> owners(first) == 2 && owners(second) == 2);
            visitEveryPage(first);

            CompletableFuture<Void> stream = follow(first).then().toFuture();
            Map<Receipt, Order> accepted = new ConcurrentHashMap<>();
            CompletableFuture<Void> posting = post(first, accepted, leaving.jvm);
            await().atMost(PATIENCE).until(() -> accepted.size() >= 100 && !lastEventId.isEmpty());
            assertThat(posting).isNotDone();

            long signalled = System.nanoTime();
            leaving.jvm.terminate();
            assertThat(leaving.jvm.awaitExit(PATIENCE)).isEqualTo(143);
            Duration stopping = Duration.ofNanos(System.nanoTime() - signalled);
            System.out.println("Stopped in " + stopping.toMillis() + " ms, with " + accepted.size() + " accepted");
            assertThat(stopping).isLessThan(Duration.ofSeconds(5));
            assertThat(stream).succeedsWithin(PATIENCE);
            assertThat(posting).succeedsWithin(PATIENCE);

            Map<Receipt, Order> orders = readAll(ORDERS);
            assertThat(orders).containsAllEntriesOf(accepted);
            Map<String, Long> expected = new HashMap<>();
            orders.values().stream()
                    .filter(order -> UNIT_CENTS.containsKey(order.product()))
                    .forEach(order ->
                            expected.merge(order.customer(), order.costAt(UNIT_CENTS.get(order.product())), Long::sum));
            List<String> resumed = follow(second)
                    .map(ServerSentEvent::event)
                    .takeUntil(event -> centsSeen.equals(expected))
                    .take(PATIENCE)
                    .collectList()
                    .block();
            assertThat(centsSeen).isEqualTo(expected);
            assertThat(resumed).doesNotContain("reset");
            assertThat(readAll(DEAD_LETTERS).values())
                    .isNotEmpty()
                    .allSatisfy(order -> assertThat(order).contains("samovar"));

            staying.jvm.terminate();
            staying.jvm.awaitExit(PATIENCE);
            for (Copy copy : List.of(leaving, staying)) {
                assertThat(copy.log)
                        .as("the one blocking call that is made on purpose")
                        .filteredOn(line -> line.contains(WatchedMain.BLOCKED))
                        .hasSize(1);
            }
        }
    }

    private static long owners(WebClient web) {
        return web.get()
                .uri("/streams/instances")
                .retrieve()
                .bodyToFlux(JsonNode.class)
                .filter(instance -> !instance.at("/active/customer-totals").isEmpty())
                .count()
                .block(PATIENCE);
    }

    private static void visitEveryPage(WebClient web) {
        for (String uri : List.of(
                "/",
                "/nothing",
                "/actuator/health",
                "/actuator/metrics",
                "/streams/",
                "/streams/topology",
                "/streams/tables/unpriced-orders/rows")) {
            web.get().uri(uri).exchangeToMono(answer -> answer.releaseBody()).block(PATIENCE);
        }
        place(web, new Order("harbour-cafe", "samovar", 1)).retry(5).block(PATIENCE);
        web.get().uri("/revenue").retrieve().bodyToFlux(String.class).blockFirst(PATIENCE);
        web.post()
                .uri("/orders")
                .bodyValue(Map.of("quantity", "many"))
                .exchangeToMono(answer -> answer.releaseBody())
                .block(PATIENCE);
    }

    /** Follows the totals as a browser would, from the last event that it saw on whichever copy. */
    private Flux<ServerSentEvent<JsonNode>> follow(WebClient web) {
        return web.get()
                .uri(TOTALS)
                .header("Last-Event-ID", lastEventId)
                .retrieve()
                .bodyToFlux(new ParameterizedTypeReference<ServerSentEvent<JsonNode>>() {})
                .doOnNext(event -> {
                    if ("upsert".equals(event.event())) {
                        JsonNode row = event.data();
                        centsSeen.put(
                                row.get("key").asString(),
                                row.at("/value/cents").asLong());
                    }
                    if (event.id() != null) {
                        lastEventId = event.id();
                    }
                });
    }

    /** Posts right through the shutdown, until the process is gone. */
    private static CompletableFuture<Void> post(WebClient web, Map<Receipt, Order> accepted, Jvm server) {
        List<String> customers = DemoData.CAFES.stream().map(DemoData::idOf).toList();
        Mono<Receipt> pause = Mono.delay(Duration.ofMillis(100)).then(Mono.empty());
        return Flux.range(0, 10_000)
                .takeWhile(i -> server.isAlive())
                .map(i -> new Order(customers.get(i % customers.size()), "tea", 1 + i % 1000))
                .flatMap(
                        order -> place(web, order)
                                .doOnNext(receipt -> accepted.put(receipt, order))
                                .onErrorResume(WebClientException.class, refused -> pause),
                        4)
                .then()
                .toFuture();
    }

    private static Mono<Receipt> place(WebClient web, Order order) {
        return web.post().uri("/orders").bodyValue(order).retrieve().bodyToMono(Receipt.class);
    }

    private static <V> Map<Receipt, V> readAll(Topic<String, V> topic) {
        Map<String, Object> settings =
                Map.of("bootstrap.servers", LocalBroker.shared().bootstrapServers(), "auto.offset.reset", "earliest");
        try (KafkaConsumer<String, V> consumer = new KafkaConsumer<>(
                settings, topic.keySerde().deserializer(), topic.valueSerde().deserializer())) {
            consumer.assign(consumer.partitionsFor(topic.name()).stream()
                    .map(partition -> new TopicPartition(topic.name(), partition.partition()))
                    .toList());
            Map<TopicPartition, Long> ends = consumer.endOffsets(consumer.assignment());
            Map<Receipt, V> records = new HashMap<>();
            while (ends.entrySet().stream().anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
                consumer.poll(Duration.ofMillis(100))
                        .forEach(record -> records.put(
                                new Receipt(record.topic(), record.partition(), record.offset()), record.value()));
            }
            return records;
        }
    }

    /** The launcher with flags but no command, which runs the orders sample. */
    private static final class Copy implements AutoCloseable {
        final List<String> log = new CopyOnWriteArrayList<>();
        final Jvm jvm;

        Copy(Path dataDir, int rate) {
            List<String> flags = List.of(
                    "-XX:+AllowRedefinitionToAddDeleteMethods",
                    "-Djdk.attach.allowAttachSelf=true",
                    "-XX:TieredStopAtLevel=1",
                    "-XX:+UseSerialGC",
                    "-Xmx384m");
            List<String> args = List.of(
                    "--port=0",
                    "--rate=" + rate,
                    "--data-dir=" + dataDir,
                    "--bootstrap-servers=" + LocalBroker.shared().bootstrapServers());
            jvm = Jvm.start(flags, WatchedMain.class, args, log::add, line -> {
                log.add(line);
                System.err.println(dataDir.getFileName() + ": " + line);
            });
        }

        WebClient awaitRunning() {
            await().atMost(PATIENCE).until(() -> !jvm.isAlive() || log.stream().anyMatch(Copy::invites));
            return log.stream()
                    .filter(Copy::invites)
                    .map(line -> WebClient.builder()
                            .clientConnector(new ReactorClientHttpConnector(HttpClient.create()))
                            .baseUrl(line.substring(line.indexOf("http://"), line.length() - 1))
                            .build())
                    .findFirst()
                    .orElseThrow(() -> new AssertionError("It exited: " + log));
        }

        private static boolean invites(String line) {
            return line.contains("Running. Open http://");
        }

        @Override
        public void close() {
            jvm.close();
        }
    }
}
