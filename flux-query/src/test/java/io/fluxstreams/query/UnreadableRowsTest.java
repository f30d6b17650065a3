package io.fluxstreams.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.query.client.QueryClient;
import io.fluxstreams.query.client.QueryException;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableView;
import io.fluxstreams.view.Watch;
import java.net.ConnectException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

class UnreadableRowsTest {
    /** Cannot write the text "bad". */
    static final ObjectMapper REFUSING = JsonMapper.builder()
            .addModule(new SimpleModule().addSerializer(String.class, new ValueSerializer<>() {
                @Override
                public void serialize(String text, JsonGenerator out, SerializationContext context) {
                    if (text.equals("bad")) {
                        throw new IllegalArgumentException("Refused");
                    }
                    out.writeString(text);
                }
            }))
            .build();

    private static final String CHANGES = "/tables/text/changes";
    private static final Duration LONG = Duration.ofSeconds(60);

    /** What the serde throws for a text, once that has been stored. */
    private final Map<String, RuntimeException> broken = new ConcurrentHashMap<>();

    private final AtomicInteger refusals = new AtomicInteger();
    private final Serde<String> serde = Serdes.serdeFrom(new StringSerializer(), (topic, bytes) -> {
        String text = new String(bytes, UTF_8);
        RuntimeException failure = broken.get(text);
        if (failure != null) {
            refusals.incrementAndGet();
            throw failure;
        }
        return text;
    });
    private final Topic<String, String> input = Topic.of("in", serde, serde);
    private TestDriver driver;
    private QueryServer server;

    @BeforeEach
    void start() {
        Topology.Builder builder = Topology.builder();
        builder.table("text", input);
        driver = TestDriver.builder(builder.build()).partitions(1).create();
        driver.input(input).send("a", "1").send("b", "old").send("c", "3");
    }

    @AfterEach
    void stop() {
        if (server != null) {
            server.stop().block();
        }
        driver.close();
    }

    private Http serve(Grant grant) {
        QueryOptions options = QueryOptions.defaults().withPort(0).exposeAll().withMapper(REFUSING);
        server = QueryServer.start(driver.app(), options.withAuthorizer((request, table) -> Mono.just(grant)))
                .block();
        return new Http(server.uri());
    }

    private TableView<String, String> remote() {
        return QueryClient.create(server.uri()).table("text", String.class, String.class);
    }

    private static List<String> next(Events events, int count) {
        List<String> seen = new ArrayList<>();
        while (seen.size() < count) {
            Events.Event event = events.next();
            if (!event.name().equals("progress")) {
                seen.add(event.name().equals("unreadable") ? "unreadable" + event.data() : event.brief());
            }
        }
        return seen;
    }

    @Test
    void aStreamNamesTheRowAndGoesOn() {
        Http http = serve(Grant.all());
        broken.put("old", new IllegalArgumentException("Unknown schema"));

        try (Events events = http.events(CHANGES)) {
            assertThat(next(events, 5))
                    .containsExactly("reset:initial", "a=1", "unreadable{\"key\":\"b\"}", "c=3", "ready");
            assertThat(http.get("/tables/text/rows/b").status()).isEqualTo(500);
            assertThat(http.get("/tables/text/rows").status()).isEqualTo(500);

            driver.input(input).send("a", "bad");
            assertThat(next(events, 1)).containsExactly("unreadable{\"key\":\"a\"}");
            driver.input(input).send("bad", "1");
            assertThat(next(events, 1)).containsExactly("unreadable{}");
            driver.input(input).send("a", "2");
            assertThat(next(events, 1)).containsExactly("a=2");
        }
    }

    @Test
    void aGrantHidesWhatItCanTestAndAKeyThatCannotBeReadIsNotShown() {
        Http http = serve(Grant.keys(key -> Mono.just(!key.equals("b"))));
        broken.put("old", new IllegalArgumentException("Unknown schema"));
        broken.put("a", new IllegalArgumentException("Unknown schema"));

        try (Events events = http.events(CHANGES)) {
            assertThat(next(events, 4)).containsExactly("reset:initial", "unreadable{}", "c=3", "ready");
        }
    }

    @Test
    void theJavaClientFailsForGood() {
        serve(Grant.all());
        broken.put("old", new IllegalArgumentException("Unknown schema"));

        assertThatThrownBy(() -> remote().subscribe().blockLast(LONG))
                .isInstanceOf(QueryException.class)
                .hasMessageContainingAll("'text'", "\"b\"", "cannot read");
        assertThat(refusals).hasValue(1);
    }

    static List<RuntimeException> passingFailures() {
        return List.of(
                new TimeoutException("The registry is away"),
                new SerializationException("No schema", new ConnectException("The registry is away")));
    }

    @ParameterizedTest
    @MethodSource("passingFailures")
    void theJavaClientOutlastsASerdeThatFailsForAWhile(RuntimeException away) {
        serve(Grant.all());
        broken.put("old", away);

        assertThat(remote().subscribe()
                        .doOnNext(event -> broken.values().removeIf(failure -> refusals.get() > 0))
                        .ofType(TableEvent.Upsert.class)
                        .map(upsert -> upsert.value())
                        .any("old"::equals)
                        .block(LONG))
                .isTrue();
        assertThat(refusals.get()).isPositive();
    }

    @ParameterizedTest
    @MethodSource("passingFailures")
    void aControllersStreamInvitesARetryAfterAPassingFailure(RuntimeException away) {
        assertThat(ServerEvent.failure(away).data()).contains("\"status\":503").doesNotContain("registry");
    }

    @Test
    void aKeyTestThatFailsIsTheStreamsLastEvent() {
        Http http = serve(Grant.keys(key -> Mono.error(new IllegalStateException("confidential"))));

        try (Events events = http.events(CHANGES)) {
            assertThat(events.next().name()).isEqualTo("reset");
            Events.Event last = events.next();
            assertThat(last.name()).isEqualTo("failure");
            assertThat(last.data()).contains("\"status\":503").doesNotContain("confidential");
            assertThat(events.next()).isNull();
        }
    }

    @Test
    void aKeyTestThatFailsDoesNotOvertakeTheEventsThatASlowClientHasYetToRead() {
        Grant grant = Grant.keys(key -> key.equals("late") ? Mono.error(new IllegalStateException()) : Mono.just(true));
        QueryOptions options = QueryOptions.defaults().exposeAll().withAuthorizer((request, table) -> Mono.just(grant));
        List<String> sent = new CopyOnWriteArrayList<>();
        Sinks.Empty<Void> reading = Sinks.empty();

        try (QueryHandler handler = QueryHandler.create(driver.app(), options)) {
            CompletableFuture<Void> stream = handler.handle(
                            new PeersTest.Call("GET", CHANGES, null, Flux.empty(), null))
                    .flatMap(response -> response.stream(chunk -> {
                        sent.addAll(new String(chunk, UTF_8).lines().toList());
                        return sent.contains("event: upsert") ? reading.asMono() : Mono.empty();
                    }))
                    .toFuture();
            await().atMost(LONG).until(() -> sent.contains("event: upsert"));
            driver.input(input).send("late", "1");
            reading.tryEmitEmpty();

            assertThat(stream).succeedsWithin(LONG);
            assertThat(sent.stream().filter(line -> line.matches("event: (?!progress).*")))
                    .containsExactly(
                            "event: reset",
                            "event: upsert",
                            "event: upsert",
                            "event: upsert",
                            "event: ready",
                            "event: failure");
        }
    }

    @Test
    void aControllersStreamEndsWithTheFailure() {
        broken.put("old", new IllegalArgumentException("Unknown schema"));
        TableView<String, String> view = driver.app().view("text");

        try (QueryHandler handler = QueryHandler.create(driver.app(), QueryOptions.defaults())) {
            assertThat(handler.events(view, Watch.of(Selection.all()), null)
                            .map(ServerEvent::name)
                            .collectList()
                            .block(LONG))
                    .containsExactly("reset", "upsert", "failure");
        }
    }
}
