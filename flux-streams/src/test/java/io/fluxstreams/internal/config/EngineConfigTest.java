package io.fluxstreams.internal.config;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.record.OffsetReset;
import io.fluxstreams.state.RocksOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.junit.jupiter.api.Test;

class EngineConfigTest {
    @Test
    void applicationsThatShareGetEqualPartsOfTheProducersBudget() {
        Settings settings = Settings.builder("app", "localhost:9092").build();
        MemoryLimits limits = new MemoryLimits(16, 0, 64 << 20, 128 << 20, 8 << 20, RocksOptions.defaults());

        assertThat(EngineConfig.of(settings, limits).producer())
                .containsEntry("buffer.memory", 8L << 20)
                .containsEntry("batch.size", 64 << 10);
    }

    @Test
    void lanesDivideTheDefaultFetchSizeButNotOneThatIsGiven() {
        int whole = (int) config(Map.of()).mainConsumer().get("fetch.max.bytes");

        assertThat(config(Map.of()).mainConsumer(2)).containsEntry("fetch.max.bytes", whole / 2);
        assertThat(config(Map.of("fetch.max.bytes", 5_000_000)).mainConsumer(2))
                .containsEntry("fetch.max.bytes", "5000000");
    }

    private static EngineConfig config(Map<String, ?> values) {
        return EngineConfig.of(
                Settings.builder("orders", "localhost:9092").setAll(values).build());
    }

    private static List<Map<String, Object>> clients(EngineConfig c) {
        return List.of(
                c.mainConsumer(), c.restoreConsumer(), c.globalConsumer(), c.producer(), c.plainProducer(), c.admin());
    }

    @Test
    void theDefaultsAreExactlyOnceFromTheEarliestRecord() {
        EngineConfig config = config(Map.of());

        assertThat(config.exactlyOnce()).isTrue();
        assertThat(config.offsetReset()).isEqualTo(OffsetReset.EARLIEST);
        assertThat(config.taskSettings().commitInterval()).isEqualTo(Duration.ofMillis(100));
        assertThat(config.taskSettings().time().idleTimeout()).isEqualTo(EventClock.NEVER);
        assertThat(new ConsumerConfig(config.mainConsumer()).getString("isolation.level"))
                .isEqualTo("read_committed");
        assertThat(new ProducerConfig(config.producer()).getBoolean("enable.idempotence"))
                .isTrue();
    }

    @Test
    void securityAndPlugInSettingsReachEveryClient() {
        Map<String, String> shared = Map.of(
                "security.protocol", "SASL_SSL",
                "sasl.mechanism", "PLAIN",
                "sasl.jaas.config", "a.Module required;",
                "ssl.truststore.location", "trust.p12",
                "ssl.truststore.password", "secret",
                "ssl.endpoint.identification.algorithm", "",
                "my.login.plugin.realm", "x");

        assertThat(clients(config(shared)))
                .allSatisfy(client -> assertThat(client).containsAllEntriesOf(shared));
    }

    @Test
    void theMostSpecificPrefixWins() {
        EngineConfig config = config(Map.of(
                "retry.backoff.ms", "1",
                "consumer.retry.backoff.ms", "2",
                "restore.consumer.retry.backoff.ms", "3",
                "global.consumer.retry.backoff.ms", "4",
                "admin.retry.backoff.ms", "5"));

        assertThat(clients(config))
                .extracting(client -> client.get("retry.backoff.ms"))
                .containsExactly("2", "3", "4", "1", "1", "5");
    }

    @Test
    void onlyTheMainConsumerIsInTheGroup() {
        EngineConfig config = config(Map.of("consumer.group.instance.id", "one", "group.id", "orders"));

        assertThat(config.mainConsumer()).containsEntry("group.id", "orders").containsEntry("group.instance.id", "one");
        assertThat(clients(config).subList(1, 6))
                .allSatisfy(client -> assertThat(client).doesNotContainKeys("group.id", "group.instance.id"));
    }

    @Test
    void timeoutsFollowThoseThatAreGiven() {
        assertThat(config(Map.of("transaction.timeout.ms", 4000)).producer())
                .containsEntry("request.timeout.ms", 2000)
                .containsEntry("delivery.timeout.ms", 4000);
        assertThat(config(Map.of("request.timeout.ms", 30_000)).producer())
                .containsEntry("delivery.timeout.ms", 30_100);
        assertThat(config(Map.of("session.timeout.ms", 900)).mainConsumer())
                .containsEntry("heartbeat.interval.ms", 300);
    }

    @Test
    void theLargestRecordFollowsTheProducerAndTheTopics() {
        EngineConfig large = config(Map.of("producer.max.request.size", 8_000_000));

        assertThat(config(Map.of()).taskSettings().maxRecordBytes()).isEqualTo(1_048_320);
        assertThat(large.taskSettings().maxRecordBytes()).isEqualTo(7_999_744);
        assertThat(large.topicProperties()).containsEntry("max.message.bytes", "8000000");
        assertThat(config(Map.of("topic.max.message.bytes", 10_000))
                        .taskSettings()
                        .maxRecordBytes())
                .isEqualTo(9744);
    }

    @Test
    void theManualGivesTheClientsDefaults() throws IOException {
        EngineConfig config = config(Map.of());
        List<String[]> rows = Files.readAllLines(Path.of("../docs/settings.md")).stream()
                .filter(line -> line.matches("\\| `(main.consumer|producer)\\.[a-z.]+` \\| `[^`]+` \\|.*"))
                .map(line -> line.split("`", -1))
                .toList();

        assertThat(rows).hasSizeGreaterThan(10).allSatisfy(row -> {
            Map<String, Object> client = row[1].startsWith("producer.") ? config.producer() : config.mainConsumer();
            assertThat(client.get(row[1].replaceFirst("main.consumer.|producer.", "")))
                    .as(row[1])
                    .hasToString(row[3]);
        });
    }
}
