package io.fluxstreams.query;

import static io.fluxstreams.query.Cluster.LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.query.client.QueryClient;
import io.fluxstreams.status.Instance;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.TableView;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.Disposable;
import reactor.core.Disposables;

/** The tests share one cluster, and each leaves it whole and equal to {@link #TABLE}. */
@Tag("slow")
class ClusterTest {
    private static final long SEED = Long.getLong("seed", 20_240_607);
    private static final int KEYS = 600;
    private static final Map<String, String> TABLE = new TreeMap<>();

    private static Cluster cluster;
    private static KafkaProducer<String, String> producer;

    @BeforeAll
    static void start(@TempDir Path dir) {
        cluster = new Cluster(dir);
        producer = cluster.producer(Map.of());
        IntStream.range(0, KEYS).forEach(i -> put("k" + i, value(0)));
    }

    @AfterAll
    static void stop() {
        producer.close();
        cluster.close();
    }

    @BeforeEach
    void awaitTheTable() {
        cluster.awaitBalance();
        await().atMost(LONG)
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(scan(view(0))).isEqualTo(TABLE));
    }

    @Test
    void everyInstanceAnswersForTheWholeTable() {
        for (int i = 0; i < Cluster.SIZE; i++) {
            Http http = cluster.http(i);
            TableView<String, String> view = view(i);
            await().atMost(LONG).ignoreExceptions().untilAsserted(() -> {
                for (String key : TABLE.keySet().stream().limit(12).toList()) {
                    assertThat(http.get("/tables/t/rows/" + key).body()).contains(TABLE.get(key));
                    assertThat(view.get(key).block()).isEqualTo(TABLE.get(key));
                }
                assertThat(http.get("/tables/by-length/rows?from=3&limit=1000")
                                .json()
                                .get("rows")
                                .valueStream()
                                .map(row -> row.at("/key/key").asString()))
                        .containsExactlyElementsOf(Stream.of(3, 2, 1)
                                .flatMap(length -> TABLE.keySet().stream().filter(key -> key.length() == length))
                                .toList());
                assertThat(http.get("/tables/t/rows/absent").status()).isEqualTo(404);
                assertThat(http.get("/instances").json().findValuesAsString("address"))
                        .hasSize(Cluster.SIZE);
            });
        }
        await().atMost(LONG).ignoreExceptions().untilAsserted(() -> {
            List<String> keys = new ArrayList<>();
            for (String cursor = ""; cursor != null; ) {
                Http.Answer page =
                        cluster.http(keys.size() / 97 % Cluster.SIZE).get("/tables/t/rows?limit=97&cursor=" + cursor);
                keys.addAll(page.keys());
                cursor = page.json().get("next").stringValue(null);
            }
            assertThat(keys).containsExactlyElementsOf(TABLE.keySet());
        });
    }

    @Test
    void anOwnerOutOfReachGives503AndItsStandbyAnswersOnlyWhenAskedTo() {
        String key = TABLE.keySet().stream()
                .filter(each -> view(0).locate(each).block().owner().local())
                .findFirst()
                .orElseThrow();
        Http other = cluster.http(1);
        cluster.servers[0].stop().block();
        try {
            for (String route : List.of("rows/" + key, "rows")) {
                Http.Answer answer = other.get("/tables/t/" + route);
                assertThat(answer.problem()).startsWith("503");
                assertThat(answer.header("Retry-After")).isEqualTo("1");
            }
            for (int i = 1; i < Cluster.SIZE; i++) {
                Http http = cluster.http(i);
                await().atMost(LONG).untilAsserted(() -> {
                    assertThat(http.get("/tables/t/rows/" + key + "?stale=true").body())
                            .contains(TABLE.get(key), "\"stale\":true");
                    assertThat(http.get("/tables/t/rows?limit=1&stale=true").body())
                            .endsWith("\"stale\":true}");
                });
            }
        } finally {
            cluster.serve(0);
        }
    }

    @Test
    void clientsEndWithTheTableAndNeverSeeAnAbortedValueWhileInstancesComeAndGo() throws Exception {
        Random random = new Random(SEED);
        List<RestlessClient> clients = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            clients.add(new RestlessClient(cluster, "", ".*", random.nextLong()));
            clients.add(new RestlessClient(cluster, "?prefix=k1", "k1.*", random.nextLong()));
            clients.add(new RestlessClient(cluster, "?key=k1&key=k2&key=k77", "k1|k2|k77", random.nextLong()));
        }
        Map<String, String> remote = new ConcurrentHashMap<>();
        Map<String, String> local = new ConcurrentHashMap<>();
        Disposable subscriptions = Disposables.composite(
                QueryClient.create(cluster.uri(1), cluster.uri(2))
                        .table("t", String.class, String.class)
                        .subscribe()
                        .subscribe(event -> event.applyTo(remote)),
                view(0).subscribe().subscribe(event -> event.applyTo(local)));
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            List<Future<?>> reading =
                    clients.stream().<Future<?>>map(threads::submit).toList();
            Future<?> comingAndGoing = threads.submit(() -> {
                for (int instance : List.of(1, 2)) {
                    cluster.stop(instance);
                    await().atMost(LONG).until(() -> cluster.apps[0].instances().size() < Cluster.SIZE);
                    cluster.start(instance);
                    cluster.awaitBalance();
                }
            });
            writeUntil(comingAndGoing, random);
            comingAndGoing.get();
            clients.forEach(client -> client.settled = true);

            await().atMost(LONG).untilAsserted(() -> {
                for (RestlessClient client : clients) {
                    Map<String, String> expected = new TreeMap<>(TABLE);
                    expected.keySet().removeIf(key -> !key.matches(client.keyPattern));
                    assertThat(client.rows).isEqualTo(expected);
                }
                assertThat(remote).isEqualTo(TABLE);
                assertThat(local).isEqualTo(TABLE);
            });
            clients.forEach(client -> client.stopped = true);
            for (Future<?> client : reading) {
                client.get();
            }
        } finally {
            clients.forEach(client -> client.stopped = true);
            subscriptions.dispose();
            threads.shutdownNow();
        }
        assertThat(clients).flatMap(client -> client.faults).isEmpty();
        assertThat(clients.stream().mapToInt(client -> client.resumes).sum()).isPositive();
        assertThat(clients.stream().mapToInt(client -> client.cutSnapshots).sum())
                .isPositive();
    }

    @Test
    void subscriptionsFromBeforeAndAfterAnInstanceIsKilledEndWithTheTable() throws Exception {
        Map<String, String> before = new ConcurrentHashMap<>();
        Map<String, String> after = new ConcurrentHashMap<>();
        Disposable.Composite subscriptions = Disposables.composite();
        Process doomed = cluster.spawn();
        try {
            await().atMost(LONG).ignoreExceptions().until(() -> {
                List<Instance> instances = cluster.apps[0].instances();
                return instances.size() > Cluster.SIZE
                        && instances.stream()
                                .noneMatch(each -> Cluster.owned(each).isEmpty())
                        && scan(view(0)).equals(TABLE);
            });
            subscriptions.add(view(0).subscribe().subscribe(event -> event.applyTo(before)));
            await().atMost(LONG).until(() -> before.equals(TABLE));
            IntStream.range(0, 100).forEach(i -> put("killed" + i, value(0)));
            producer.flush();
            doomed.destroyForcibly().waitFor();
            subscriptions.add(view(1).subscribe().subscribe(event -> event.applyTo(after)));
            IntStream.range(0, 50).forEach(i -> put("killed" + i, null));
            await().atMost(LONG)
                    .untilAsserted(() -> assertThat(List.of(before, after)).containsOnly(TABLE));
        } finally {
            doomed.destroyForcibly();
            subscriptions.dispose();
        }
    }

    /** Writes and deletes, with aborted transactions in the changelog between, as a fenced instance would leave them. */
    private static void writeUntil(Future<?> done, Random random) {
        try (KafkaProducer<String, String> zombie =
                cluster.producer(Map.of("transactional.id", cluster.id + "-zombie"))) {
            zombie.initTransactions();
            int version = 0;
            for (int round = 0; round < 30 || (!done.isDone() && round < 1_000); round++) {
                for (int i = 0; i < 100; i++) {
                    String key = "k" + random.nextInt(random.nextBoolean() ? 5 : KEYS);
                    put(key, random.nextInt(8) == 0 ? null : value(++version));
                }
                producer.flush();
                zombie.beginTransaction();
                String key = "k" + random.nextInt(3);
                int partition = Utils.toPositive(Utils.murmur2(key.getBytes(UTF_8))) % Cluster.PARTITIONS;
                Future<?> unused =
                        zombie.send(new ProducerRecord<>(cluster.id + "-t-changelog", partition, key, "aborted"));
                zombie.flush();
                zombie.abortTransaction();
            }
        }
    }

    private static void put(String key, String value) {
        TABLE.compute(key, (same, old) -> value);
        Future<?> unused = producer.send(new ProducerRecord<>(cluster.source, key, value));
    }

    /** Later values sort after earlier ones, and are large enough to fill sockets and memory bounds. */
    private static String value(int version) {
        return "%07d".formatted(version) + ".".repeat(200);
    }

    private static TableView<String, String> view(int instance) {
        return cluster.apps[instance].view("t");
    }

    private static Map<String, String> scan(TableView<String, String> view) {
        return view.scan().collectMap(Row::key, Row::value).block();
    }
}
