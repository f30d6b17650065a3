package io.fluxstreams.internal.topics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.Topology;
import io.fluxstreams.broker.BrokerOptions;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.reset.Reset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;

/** Every client against a broker that demands TLS and SASL, in a process that logs all it can. */
@Tag("slow")
class BrokerLoginTest {
    private static final String SECRET = "s3cr3t";
    private static final String STORE_PASSWORD = SECRET + "-store";

    @TempDir
    Path dir;

    @Test
    void everyClientLogsInAndNoSecretIsLogged() throws Exception {
        String keys = dir.resolve("keys.p12").toString();
        run(
                "keytool",
                "-genkeypair",
                "-keyalg",
                "EC",
                "-dname",
                "CN=broker",
                "-ext",
                "san=ip:127.0.0.1",
                "-keystore",
                keys,
                "-storepass",
                STORE_PASSWORD);
        BrokerOptions options = BrokerOptions.defaults()
                .withSaslPlain("orders", SECRET)
                .with("listener.security.protocol.map", "CLIENT:SASL_SSL,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT")
                .with("ssl.keystore.location", keys)
                .with("ssl.keystore.password", STORE_PASSWORD);
        try (LocalBroker broker = LocalBroker.start(dir.resolve("broker"), options)) {
            broker.createTopic("in", 1);
            broker.createTopic("rates", 1);

            String log = run(
                    "java",
                    "-XX:TieredStopAtLevel=1",
                    "-XX:+UseSerialGC",
                    "-Dorg.slf4j.simpleLogger.defaultLogLevel=debug",
                    "-Dorg.slf4j.simpleLogger.log.io.fluxstreams=trace",
                    "-cp",
                    System.getProperty("java.class.path"),
                    Application.class.getName(),
                    broker.bootstrapServers(),
                    dir.toString());

            assertThat(log.lines().filter(line -> line.contains(SECRET))).isEmpty();
            assertThat(log.lines()).anyMatch(line -> line.contains("sasl.jaas.config = [hidden]"));
        }
    }

    private String run(String tool, String... args) throws Exception {
        List<String> command = new ArrayList<>(List.of(args));
        command.add(0, Path.of(System.getProperty("java.home"), "bin", tool).toString());
        Path output = dir.resolve(tool + ".log");
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            boolean ended = process.waitFor(BrokerFixture.TIMEOUT.toSeconds(), TimeUnit.SECONDS);
            String log = Files.readString(output);
            assertThat(ended && process.exitValue() == 0)
                    .as(log.substring(Math.max(0, log.length() - 5000)))
                    .isTrue();
            return log;
        } finally {
            process.destroyForcibly();
        }
    }

    static final class Application {
        public static void main(String[] args) {
            Path dir = Path.of(args[1]);
            Settings.Builder settings = Settings.builder("orders", args[0])
                    .set("security.protocol", "SASL_SSL")
                    .set("sasl.mechanism", "PLAIN")
                    .set("ssl.truststore.location", dir.resolve("keys.p12"))
                    .set("ssl.truststore.password", STORE_PASSWORD)
                    .set("plugin.token", SECRET)
                    .stateDir(dir.resolve("state"));

            assertThatThrownBy(() -> new RunningApplication(topology(), login(settings, SECRET + "-wrong")))
                    .hasMessageContainingAll("Cannot log in", "Invalid username or password", "sasl.")
                    .satisfies(failure -> failure.printStackTrace(System.out));

            login(settings, SECRET);
            try (RunningApplication first = new RunningApplication(topology(), settings)) {
                for (String topic : List.of("in", "rates")) {
                    first.app
                            .send(RunningApplication.topic(topic), Mono.just(StreamRecord.of("key", "value", 0)))
                            .blockLast();
                }
                first.awaitRows("counts", Map.of("value", 1L));
                first.awaitRows("rates", Map.of("key", "value"));
                assertThat(first.app.view("counts").subscribe().blockFirst()).isNotNull();
                System.out.println(first.app.settings());
            }
            try (RunningApplication restored =
                    new RunningApplication(topology(), settings.stateDir(dir.resolve("empty")))) {
                restored.awaitRows("counts", Map.of("value", 1L));
            }
            assertThat(Reset.of(settings.build()).run().block().deletedTopics()).contains("orders-counts-changelog");
        }

        private static Settings.Builder login(Settings.Builder settings, String password) {
            return settings.set(
                    "sasl.jaas.config",
                    "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"orders\" password=\""
                            + password + "\";");
        }

        private static Topology.Builder topology() {
            Topology.Builder builder = RunningApplication.countingValues("in");
            builder.globalTable("rates", RunningApplication.topic("rates"));
            return builder;
        }
    }
}
