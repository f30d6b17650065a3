package io.fluxstreams.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.error.UnavailableException;
import io.fluxstreams.registry.LocalRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.common.serialization.Serde;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

@Tag("slow")
class RegistryClientTest extends RegistryFixture {
    private static final GenericRecord ADA = of(CUSTOMER, "Ada");

    @Test
    void answersAreCachedUpToTheLimit() {
        server.register("a", "AVRO", KEY.toString());
        server.register("b", "AVRO", CUSTOMER.toString());
        for (String limit : List.of("2", "1")) {
            Serde<GenericRecord> serde = AvroSerdes.generic(registry("max.schemas.per.subject", limit));
            int before = server.requests();
            for (int i = 0; i < 3; i++) {
                read(serde, bytes("000000000102"));
                read(serde, bytes("000000000200"));
            }
            assertThat(server.requests() - before).isEqualTo(limit.equals("2") ? 2 : 6);
        }
    }

    @Test
    void credentialsComeFromTheSettingsOrTheUrlAndAreNeverShown() {
        server.requireAuthorization("Basic " + Base64.getEncoder().encodeToString("me:s3cret".getBytes(UTF_8)));
        assertThat(write(
                        AvroSerdes.generic(registry(
                                "basic.auth.credentials.source", "USER_INFO", "basic.auth.user.info", "me:s3cret")),
                        ADA))
                .isNotEmpty();
        SchemaRegistry inUrl = SchemaRegistry.of(server.url().replace("//", "//me:s3cret@"));
        assertThat(write(AvroSerdes.generic(inUrl), ADA)).isNotEmpty();

        server.requireAuthorization("Bearer token");

        assertThat(write(AvroSerdes.generic(registry("bearer.auth.token", "token")), ADA))
                .isNotEmpty();
        assertThatThrownBy(() -> read(AvroSerdes.generic(inUrl), bytes("000000000900")))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("It answered 401")
                .hasMessageNotContaining("s3cret");
    }

    @Test
    void theNextUrlIsTriedAndAWrongOneIsNoFaultOfTheRecord() {
        try (LocalRegistry off = LocalRegistry.start()) {
            off.setAvailable(false);
            assertThat(write(AvroSerdes.generic(SchemaRegistry.of(off.url() + ", " + server.url())), ADA))
                    .isNotEmpty();
            assertThat(off.requests()).isEqualTo(1);
        }
        assertThatThrownBy(() ->
                        read(AvroSerdes.generic(SchemaRegistry.of(server.url() + "/wrong")), bytes("000000000100")))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("not as a registry does");
    }

    @Test
    void aRegistryThatNeverAnswersTimesOut() throws IOException {
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            SchemaRegistry client = registry(
                    "schema.registry.url", "http://localhost:" + silent.getLocalPort(), "http.read.timeout.ms", "100");
            assertThatThrownBy(() -> write(AvroSerdes.generic(client), ADA)).isInstanceOf(UnavailableException.class);
        }
    }

    @Test
    void aNonBlockingThreadDoesNotWaitAndALaterAttemptHasTheAnswer() {
        Serde<GenericRecord> serde = AvroSerdes.generic(registry);
        Mono<byte[]> onEventLoop = Mono.fromCallable(() -> write(serde, ADA)).subscribeOn(Schedulers.parallel());

        byte[] bytes = await().atMost(PATIENCE)
                .until(
                        () -> onEventLoop
                                .onErrorComplete(UnavailableException.class)
                                .block(),
                        Objects::nonNull);

        assertThat(hex(bytes)).isEqualTo("000000000106416461");
        assertThat(server.requests()).isEqualTo(2);
    }

    @Test
    void tlsTrustsOnlyTheTruststore(@TempDir Path directory) throws Exception {
        Path store = directory.resolve("store.p12");
        Process keytool = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "keytool")
                                .toString(),
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=localhost",
                        "-ext",
                        "san=dns:localhost",
                        "-storepass",
                        "secret",
                        "-keystore",
                        store.toString())
                .start();
        assertThat(keytool.waitFor()).isZero();
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(KeyStore.getInstance(store.toFile(), "secret".toCharArray()), "secret".toCharArray());
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), null, null);

        try (LocalRegistry secure = LocalRegistry.start(tls)) {
            SchemaRegistry trusting = registry(
                    "schema.registry.url", secure.url(),
                    "schema.registry.ssl.truststore.location", store.toString(),
                    "schema.registry.ssl.truststore.password", "secret");
            assertThat(write(AvroSerdes.generic(trusting), ADA)).isNotEmpty();
            assertThatThrownBy(() -> write(AvroSerdes.generic(SchemaRegistry.of(secure.url())), ADA))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("SSLHandshakeException");
        }
    }

    @Test
    void wrongSettingsAreRefusedAtOnce() {
        assertThatThrownBy(() -> SchemaRegistry.of(Map.of())).hasMessageContaining("Set schema.registry.url");
        assertThatThrownBy(() -> SchemaRegistry.of("me:s3cret@localhost"))
                .hasMessageContaining("must be one or more URLs")
                .hasMessageNotContaining("s3cret");
        assertThatThrownBy(() -> registry("use.latest.version", "yes")).hasMessageContaining("Use true or false");
        assertThatThrownBy(() -> registry("bearer.auth.credentials.source", "SASL_OAUTHBEARER_INHERIT"))
                .hasMessageContaining("Use STATIC_TOKEN or OAUTHBEARER");
        assertThatThrownBy(() -> registry("basic.auth.credentials.source", "SASL_INHERIT"))
                .hasMessageContaining("Use URL or USER_INFO");
        assertThatThrownBy(() -> registry("bearer.auth.credentials.source", "OAUTHBEARER"))
                .hasMessageContaining("needs bearer.auth.issuer.endpoint.url");
        for (String unsupported : List.of(
                "context.name.strategy",
                "reference.subject.name.strategy",
                "use.latest.with.metadata",
                "rule.executors")) {
            assertThatThrownBy(() -> registry(unsupported, "mine")).hasMessageContaining(unsupported);
        }
        for (String strategy : List.of("com.example.TopicNameStrategy", "java.lang.Object")) {
            assertThatThrownBy(() -> registry("value.subject.name.strategy", strategy))
                    .hasMessageContainingAll(strategy, "implements BiFunction");
        }
    }

    public static final class ByTeam implements BiFunction<String, String, String> {
        @Override
        public String apply(String topic, String record) {
            return "team/" + topic + " " + record;
        }
    }

    @Test
    void aSubjectStrategyOfYourOwnIsAClassOrAFunction() {
        BiFunction<String, String, String> function = (topic, record) -> "all";
        write(AvroSerdes.generic(registry("value.subject.name.strategy", ByTeam.class.getName())), ADA);
        write(
                AvroSerdes.generic(SchemaRegistry.of(
                        Map.of("schema.registry.url", server.url(), "value.subject.name.strategy", function))),
                ADA);

        assertThat(server.subjects()).containsExactlyInAnyOrder("team/t Customer", "all");
    }
}
