package io.fluxstreams.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.internal.view.Page;
import io.fluxstreams.internal.view.QueryAccess;
import io.fluxstreams.internal.view.RowFilter;
import io.fluxstreams.query.internal.peer.PeerClient;
import io.fluxstreams.query.internal.peer.PeerKeys;
import io.fluxstreams.query.internal.peer.PeerWire;
import io.fluxstreams.state.KeyRange;
import io.fluxstreams.status.Instance;
import io.fluxstreams.view.TableUnavailableException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

class PeersTest {
    record Call(String method, String target, InetSocketAddress remoteAddress, Flux<byte[]> body, String signature)
            implements QueryRequest {
        @Override
        public String header(String name) {
            return name.equals(PeerKeys.HEADER) ? signature : null;
        }
    }

    private static final String SECRET = "0123456789abcdef";
    private static final String ROUTE = "/internal/pages/hidden";

    /** The test driver puts the key "a" in partition 0 of 4. */
    private static final Page.Request REQUEST = new Page.Request(
            "hidden", 0, new RowFilter(List.of(KeyRange.all()), null, 0, Long.MAX_VALUE), 10, 1_000, false);

    private static final byte[] BODY = PeerWire.encode(REQUEST);

    @RegisterExtension
    final ServedTables tables = new ServedTables();

    @BeforeEach
    void fill() {
        tables.driver.input(ServedTables.HIDDEN).send("a", "1", 7);
    }

    /** Reads a page of the table "hidden" from a port, as an instance with these options would. */
    static Page ask(ServedTables tables, int port, QueryOptions options) {
        PeerKeys keys = new PeerKeys(QueryAccess.of(tables.driver.app()), options.values.peerSecret);
        try (PeerClient client =
                new PeerClient(keys, options.values.basePath, options.values.peerTls, options.values.peerTrust)) {
            return client.read(new Instance("other", "127.0.0.1:" + port, false, Map.of(), Map.of()), REQUEST)
                    .block();
        }
    }

    @Test
    void instancesReadEachOthersTablesPastTheAuthorizerWithOrWithoutASecret() {
        QueryOptions open = QueryOptions.defaults().withPort(0).withBasePath("/streams");
        for (QueryOptions options : List.of(open, open.withPeerSecret(SECRET))) {
            QueryServer server = tables.start(usual -> options.withAuthorizer((request, table) -> Mono.empty()));
            Page page = ask(tables, server.port(), options);
            assertThat(page.rows()).singleElement().satisfies(row -> {
                assertThat(row.key()).asString().isEqualTo("a");
                assertThat(row.value()).asString().isEqualTo("1");
                assertThat(row.timestamp()).isEqualTo(7);
            });
            assertThat(page.checkpoint().offsets()).isEqualTo(Map.of(0, 1L));
            assertThat(page.last()).isNull();
        }
    }

    @Test
    void refusesWhatIsUnsignedWronglySignedAlteredOrOld() {
        Http http = tables.serve(options -> options.withPeerSecret(SECRET));
        PeerKeys.Key key = new PeerKeys.Key("hidden", SECRET);
        long now = System.currentTimeMillis();
        assertThat(http.call("POST", ROUTE, BODY, PeerKeys.HEADER, key.signRequest(now, BODY))
                        .status())
                .isEqualTo(200);
        assertThat(http.call("POST", ROUTE, BODY, "X-Forwarded-For", "127.0.0.1")
                        .problem())
                .startsWith("403");
        for (String signature : List.of(
                "true",
                SECRET,
                "9".repeat(30) + ".x",
                key.signRequest(now, new byte[1]),
                key.signRequest(now - 600_000, BODY),
                new PeerKeys.Key("text", SECRET).signRequest(now, BODY),
                new PeerKeys.Key("hidden", SECRET + "x").signRequest(now, BODY))) {
            assertThat(http.call("POST", ROUTE, BODY, PeerKeys.HEADER, signature)
                            .problem())
                    .startsWith("403");
        }
    }

    @Test
    void aStrangersBodyIsNeverRead() {
        String forged = new PeerKeys.Key("hidden", SECRET + "x").signRequest(System.currentTimeMillis(), BODY);
        Flux<byte[]> body = Flux.error(new IllegalStateException("The body was read"));
        try (QueryHandler handler =
                QueryHandler.create(tables.driver.app(), QueryOptions.defaults().withPeerSecret(SECRET))) {
            assertThat(handler.handle(new Call("POST", ROUTE, null, body, forged))
                            .block()
                            .status())
                    .isEqualTo(403);
        }
    }

    @Test
    void aSignatureOpensNoOtherRoute() {
        Http http = tables.serve(
                options -> options.withPeerSecret(SECRET).withAuthorizer((request, table) -> Mono.empty()));
        String signature = new PeerKeys.Key("text", SECRET).signRequest(System.currentTimeMillis(), new byte[0]);
        assertThat(http.get("/tables/text/rows", PeerKeys.HEADER, signature).status())
                .isEqualTo(403);
    }

    @Test
    void withoutASecretOnlyLoopbackIsAnswered() throws Exception {
        InetSocketAddress outside =
                new InetSocketAddress(InetAddress.getByAddress(new byte[] {(byte) 192, 0, 2, 1}), 1);
        String signature = new PeerKeys(QueryAccess.of(tables.driver.app()), null)
                .of("hidden")
                .block()
                .signRequest(System.currentTimeMillis(), BODY);
        try (QueryHandler handler = QueryHandler.create(tables.driver.app(), QueryOptions.defaults())) {
            QueryResponse response = handler.handle(new Call("POST", ROUTE, outside, Flux.just(BODY), signature))
                    .block();
            assertThat(response.status()).isEqualTo(403);
            assertThat(response.body()).asString().contains("withPeerSecret");
        }
    }

    @Test
    void anInstanceWithAnotherSecretIsToldWhy() {
        int port = tables.start(options -> options.withPeerSecret(SECRET)).port();
        assertThatThrownBy(() -> ask(tables, port, QueryOptions.defaults().withPeerSecret(SECRET + "x")))
                .isInstanceOf(TableUnavailableException.class)
                .hasMessageContaining("the same peer secret");
    }

    @Test
    void anUnsignedAnswerIsNotBelieved() {
        byte[] page =
                PeerWire.encode(ask(tables, tables.start(options -> options).port(), QueryOptions.defaults()));
        DisposableServer stranger = HttpServer.create()
                .host("127.0.0.1")
                .handle((request, response) -> response.sendByteArray(Mono.just(page)))
                .bindNow();
        assertThatThrownBy(() -> ask(tables, stranger.port(), QueryOptions.defaults()))
                .hasMessageContaining("did not sign its answer");
        stranger.disposeNow();
    }

    @Test
    void aNewerFormatIsRefusedByName() {
        byte[] newer = BODY.clone();
        newer[3] = 3;
        assertThatThrownBy(() -> PeerWire.decodeRequest("t", newer)).hasMessageContaining("format 3");
    }
}
