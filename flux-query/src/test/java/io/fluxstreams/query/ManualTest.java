package io.fluxstreams.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.query.client.QueryClient;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableView;
import io.fluxstreams.view.Watch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The examples of docs/queries.md, and the paths of docs/openapi.yaml. */
class ManualTest {
    private static final Topic<String, String> WORDS = Topic.of("words", Serdes.String(), Serdes.String());

    @RegisterExtension
    final ServedTables tables = new ServedTables();

    private final Topology.Builder builder = Topology.builder();
    private final KTable<String, Long> counts =
            builder.stream(WORDS).groupByKey().count("word-counts");
    private final TestDriver driver = TestDriver.create(builder.build());
    private final FluxStreams app = driver.app();

    ManualTest() {
        driver.input(WORDS).send("flux", "").send("flux", "").send("mono", "");
    }

    @AfterEach
    void stop() {
        driver.close();
    }

    @Test
    void views() {
        TableView<String, Long> view = app.view(counts);
        Mono<Long> one = view.get("flux");
        Flux<Row<String, Long>> some = view.scan(Selection.prefix("fl"));
        Flux<TableEvent<String, Long>> live = view.subscribe();
        assertThat(one.block()).isEqualTo(2);
        assertThat(some.map(Row::key).collectList().block()).containsExactly("flux");
        assertThat(live.blockFirst()).isEqualTo(new TableEvent.Reset<>("initial"));

        Map<String, Long> copy = new ConcurrentHashMap<>();
        Disposable following = view.subscribe().subscribe(event -> event.applyTo(copy));
        driver.input(WORDS).send("mono", "");
        following.dispose();
        assertThat(copy).isEqualTo(Map.of("flux", 2L, "mono", 2L));

        String lastToken = null;
        Watch<String> watch = Watch.of(Selection.prefix("fl")).resumeFrom(lastToken);
        Flux<TableEvent<String, Long>> resumed = view.subscribe(watch);
        assertThat(resumed.take(4).blockLast()).isInstanceOf(TableEvent.Progress.class);
    }

    @Test
    void ownWrites() {
        Mono<Long> counted = app.send(WORDS, "flux", "")
                .flatMap(receipt -> app.view(counts).after(receipt).get("flux"));
        assertThat(counted.block()).isEqualTo(3);
    }

    @Test
    void serverAndClient() {
        int port = 0;
        QueryOptions options = QueryOptions.defaults().withPort(port).expose("word-counts");
        QueryServer server = QueryServer.start(app, options).block();
        TableView<String, Long> remote =
                QueryClient.create(server.uri()).table("word-counts", String.class, Long.class);
        assertThat(remote.get("flux").block()).isEqualTo(2);
        server.stop().then(app.stop()).block();

        String secret = "sixteen or more characters";
        Path certificates = Path.of("tls.crt");
        Path privateKey = Path.of("tls.key");
        QueryOptions production =
                options.withHost("0.0.0.0").withPeerSecret(secret).withTls(certificates, privateKey);
        assertThat(production.values.peerTls).isTrue();
        assertThat(options.values.host).isEqualTo("127.0.0.1");
    }

    @Test
    void authorization() {
        Authorizer ownRowsOnly = Authorizer.forTables((request, table) -> userOf(request.header("Authorization"))
                .map(user -> Grant.keys(key -> Mono.just(key.equals(user))))
                .defaultIfEmpty(Grant.unauthenticated("Bearer")));
        Http http = tables.serve(options -> options.withAuthorizer(ownRowsOnly));
        tables.put("ann", "1");
        tables.put("bob", "2");
        assertThat(http.get("/tables/text/rows", "Authorization", "ann").keys()).containsExactly("ann");
        assertThat(http.get("/tables/text/rows").status()).isEqualTo(401);
    }

    record Payment(String merchant, String card) {
        Payment withoutCard() {
            return new Payment(merchant, "****");
        }
    }

    @Test
    void masking() {
        Topic<String, Payment> topic = Topic.of("payments", Serdes.String(), JsonSerde.of(Payment.class));
        Topology.Builder payments = Topology.builder();
        payments.table("payments", topic);
        String user = "ann";
        Grant ownPayments = Grant.rows((String id, Payment payment) ->
                payment.merchant().equals(user) ? Mono.just(payment.withoutCard()) : Mono.empty());
        QueryOptions options = QueryOptions.defaults()
                .withPort(0)
                .exposeAll()
                .withAuthorizer((request, table) -> Mono.just(ownPayments));
        try (TestDriver shop = TestDriver.create(payments.build())) {
            shop.input(topic).send("p1", new Payment("ann", "4111")).send("p2", new Payment("bob", "4222"));
            QueryServer server = QueryServer.start(shop.app(), options).block();
            assertThat(new Http(server.uri())
                            .get("/tables/payments/rows")
                            .json()
                            .findValuesAsString("card"))
                    .containsExactly("****");
            server.stop().block();
        }
    }

    @Test
    void everyPathOfTheOpenApiDescriptionIsServed() throws Exception {
        Http http = tables.serve();
        tables.put("a", "1");
        List<String> paths = Files.readAllLines(Path.of("../docs/openapi.yaml")).stream()
                .filter(line -> line.matches(" {2}/.*:"))
                .map(line -> line.strip()
                        .replace("{name}", "text")
                        .replace("{key}", "a")
                        .replace(":", "?key=a&table=text"))
                .toList();
        assertThat(paths)
                .hasSize(13)
                .allMatch(path -> http.call("HEAD", path, new byte[0]).status() == 200);
    }

    private static Mono<String> userOf(String credentials) {
        return Mono.justOrEmpty(credentials);
    }
}
