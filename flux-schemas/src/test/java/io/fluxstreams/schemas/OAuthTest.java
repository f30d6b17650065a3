package io.fluxstreams.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.fluxstreams.error.UnavailableException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.common.serialization.Serde;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class OAuthTest extends RegistryFixture {
    private final List<String> forms = new CopyOnWriteArrayList<>();
    private HttpServer issuer;
    private volatile int lifeSeconds = 3_600;
    private int topics;

    @BeforeEach
    void startIssuer() throws IOException {
        issuer = HttpServer.create(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
        issuer.createContext("/token", this::issue);
        issuer.start();
    }

    @AfterEach
    void stopIssuer() {
        issuer.stop(0);
    }

    @Test
    void aTokenIsKeptUntilItIsRefusedOrOld() {
        Serde<GenericRecord> serde = serde("s3cret");
        server.requireAuthorization("Bearer token-1");
        register(serde);
        register(serde);
        assertThat(forms).containsExactly("grant_type=client_credentials&scope=read+write");

        lifeSeconds = 0;
        server.requireAuthorization("Bearer token-2");
        assertThatThrownBy(() -> register(serde))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("It answered 401")
                .hasMessageNotContaining("token-");
        readUnknownId(serde);

        server.requireAuthorization("Bearer token-3");
        readUnknownId(serde);
        assertThat(forms).hasSize(3);
    }

    @Test
    void aWrongSecretIsAnOutageAndIsNotShown() {
        assertThatThrownBy(() -> register(serde("sesame")))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContainingAll("answered 401 (invalid_client)", "bearer.auth.client.secret")
                .hasMessageNotContaining("sesame");
        assertThat(server.requests()).isZero();
    }

    @Test
    void anEventLoopDoesNotWaitForAToken() {
        Serde<GenericRecord> serde = serde("s3cret");
        server.requireAuthorization("Bearer token-1");
        Mono<byte[]> onEventLoop = Mono.fromCallable(() -> write(serde, of(CUSTOMER, "Ada")))
                .subscribeOn(Schedulers.parallel())
                .onErrorComplete(UnavailableException.class);

        assertThat(hex(await().atMost(PATIENCE).until(onEventLoop::block, Objects::nonNull)))
                .isEqualTo("000000000106416461");
    }

    private void register(Serde<GenericRecord> serde) {
        assertThat(serde.serializer().serialize("t" + topics++, of(CUSTOMER, "Ada")))
                .isNotEmpty();
    }

    /** One request, whose answer shows that the registry has taken the token. After an outage it is waited for only briefly. */
    private void readUnknownId(Serde<GenericRecord> serde) {
        await().atMost(PATIENCE)
                .pollInSameThread()
                .untilAsserted(() -> assertThatThrownBy(() -> read(serde, bytes("000000006300")))
                        .hasMessageContaining("no schema with the id 99"));
    }

    private Serde<GenericRecord> serde(String secret) {
        return AvroSerdes.generic(registry(
                "bearer.auth.credentials.source", "OAUTHBEARER",
                "bearer.auth.issuer.endpoint.url",
                        "http://127.0.0.1:" + issuer.getAddress().getPort() + "/token",
                "bearer.auth.client.id", "me",
                "bearer.auth.client.secret", secret,
                "bearer.auth.scope", "read write"));
    }

    private void issue(HttpExchange exchange) throws IOException {
        try (exchange) {
            forms.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            boolean known = ("Basic " + Base64.getEncoder().encodeToString("me:s3cret".getBytes(UTF_8)))
                    .equals(exchange.getRequestHeaders().getFirst("Authorization"));
            byte[] body = json(known
                            ? "{'access_token':'token-" + forms.size() + "','expires_in':" + lifeSeconds + "}"
                            : "{'error':'invalid_client'}")
                    .getBytes(UTF_8);
            exchange.sendResponseHeaders(known ? 200 : 401, body.length);
            exchange.getResponseBody().write(body);
        }
    }
}
