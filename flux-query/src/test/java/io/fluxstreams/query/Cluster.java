package io.fluxstreams.query;

import static org.awaitility.Awaitility.await;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.Topology;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.record.Topic;
import io.fluxstreams.status.Instance;
import io.fluxstreams.table.SortOrder;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import reactor.core.publisher.Flux;

/** Three instances on a real broker and RocksDB, each with a server, that keep a topic as the table "t". */
final class Cluster implements AutoCloseable {
    static final int SIZE = 3;
    static final int PARTITIONS = 6;
    static final Duration LONG = Duration.ofSeconds(90);

    final String id = "query-" + UUID.randomUUID();
    final String source = id + "-in";
    final FluxStreams[] apps = new FluxStreams[SIZE];
    final QueryServer[] servers = new QueryServer[SIZE];

    private final LocalBroker broker = LocalBroker.shared();
    private final List<Integer> ports = LocalBroker.freePorts(SIZE);
    private final Path dir;

    Cluster(Path dir) {
        this.dir = dir;
        broker.createTopic(source, PARTITIONS);
        for (int i = 0; i < SIZE; i++) {
            start(i);
        }
        awaitBalance();
    }

    /** Starts an instance and its server, without waiting for it to run. */
    void start(int i) {
        apps[i] = create(id, broker.bootstrapServers(), dir.resolve("instance-" + i), ports.get(i));
        serve(i);
        apps[i].start().onErrorComplete().subscribe();
    }

    /** Starts a further instance in a process of its own, which can be killed. */
    Process spawn() throws IOException {
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx256m",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-Djava.io.tmpdir=" + dir,
                        "-cp",
                        System.getProperty("java.class.path"),
                        Cluster.class.getName(),
                        id,
                        broker.bootstrapServers(),
                        dir.resolve("spawned").toString())
                .redirectErrorStream(true)
                .redirectOutput(dir.resolve("spawned.log").toFile())
                .start();
    }

    /** The spawned instance. It ends when its parent does, which closes its input. */
    public static void main(String[] args) throws IOException {
        int port = LocalBroker.freePorts(1).get(0);
        FluxStreams app = create(args[0], args[1], Path.of(args[2]), port);
        QueryServer.start(app, QueryOptions.defaults().withPort(port))
                .then(app.start())
                .subscribe();
        System.exit(System.in.read());
    }

    private static FluxStreams create(String id, String brokers, Path stateDir, int port) {
        Topology.Builder builder = Topology.builder();
        builder.table("t", Topic.of(id + "-in", Serdes.String(), Serdes.String()))
                .index(
                        "by-length",
                        (key, value) -> key.length(),
                        SortOrder.integers().reversed());
        Settings settings = Settings.builder(id, brokers)
                .stateDir(stateDir)
                .applicationServer("127.0.0.1:" + port)
                .standbyReplicas(1)
                .threads(1)
                .set("heartbeat.interval.ms", 200)
                .set("session.timeout.ms", 6_000)
                .build();
        return FluxStreams.create(builder.build(), settings);
    }

    /** The last instance has so little memory that its subscribers often fall back on the changelog. */
    void serve(int i) {
        QueryOptions options = QueryOptions.defaults()
                .withPort(ports.get(i))
                .expose("t", "by-length")
                .withDeadline(Duration.ofSeconds(2))
                .withSubscriptionMemory(i == SIZE - 1 ? 64 << 10 : 1 << 20);
        servers[i] = QueryServer.start(apps[i], options).block();
    }

    void stop(int i) {
        servers[i].stop().then(apps[i].stop()).block(LONG);
    }

    /** Waits until every instance owns a share and all agree on that. */
    void awaitBalance() {
        await().atMost(LONG)
                .until(() -> Arrays.stream(apps)
                        .allMatch(app -> app.health().ready()
                                && app.instances().size() == SIZE
                                && app.instances().stream()
                                        .allMatch(each -> owned(each).size() == PARTITIONS / SIZE)));
    }

    URI uri(int i) {
        return URI.create("http://127.0.0.1:" + ports.get(i));
    }

    Http http(int i) {
        return new Http(uri(i));
    }

    KafkaProducer<String, String> producer(Map<String, Object> extra) {
        Map<String, Object> config = new HashMap<>(extra);
        config.put("bootstrap.servers", broker.bootstrapServers());
        return new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
    }

    static Set<Integer> owned(Instance instance) {
        return instance.active().getOrDefault("t", Set.of());
    }

    @Override
    public void close() {
        Flux.fromStream(Arrays.stream(servers).filter(Objects::nonNull))
                .flatMap(QueryServer::stop)
                .blockLast(LONG);
        Flux.fromStream(Arrays.stream(apps).filter(Objects::nonNull))
                .flatMap(FluxStreams::stop)
                .blockLast(LONG);
    }
}
