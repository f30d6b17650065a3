package io.fluxstreams.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.catalog.SettingCatalog;
import io.fluxstreams.record.OffsetReset;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.streams.StreamsConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    @Test
    void aRocksDbOptionThatWouldBreakTheBudgetIsRefused() {
        Settings.Builder settings =
                Settings.builder("app", "localhost:9092").set("rocksdb.options", "write_buffer_size=1073741824");

        assertThatThrownBy(settings::build)
                .hasMessageContainingAll("rocksdb.options", "'write_buffer_size' cannot be set", "memory budget");
    }

    private static final String SECRET = "hunter2";
    private static final String MODULE = "org.apache.kafka.common.security.plain.PlainLoginModule required ";

    @TempDir
    Path dir;

    private static Settings.Builder builder() {
        return Settings.builder("orders", "localhost:9092");
    }

    @Test
    void anAdminOfTheUsersOwnGetsTheAddressAndWhatIsMeantForAnAdmin() {
        Settings settings = builder()
                .threads(3)
                .set("security.protocol", "SSL")
                .set("ssl.truststore.location", "all.jks")
                .set("admin.ssl.truststore.location", "admin.jks")
                .set("producer.compression.type", "lz4")
                .build();
        assertThat(settings.adminProperties())
                .isEqualTo(Map.of(
                        "bootstrap.servers", "localhost:9092",
                        "security.protocol", "SSL",
                        "ssl.truststore.location", "admin.jks"));
    }

    @Test
    void typedMethodsAndNamesMeanTheSame() {
        Settings typed = builder()
                .guarantee(Guarantee.AT_LEAST_ONCE)
                .commitInterval(Duration.ofSeconds(2))
                .stateDir(Path.of("state"))
                .threads(3)
                .standbyReplicas(1)
                .replicationFactor(3)
                .applicationServer("host:80")
                .cacheBytes(1024)
                .offsetReset(OffsetReset.LATEST)
                .errorPolicy(ErrorPolicy.deadLetter("dead"))
                .build();
        Settings named = builder()
                .set("processing.guarantee", "AT_LEAST_ONCE ")
                .set("commit.interval.ms", "2000")
                .set("state.dir", "state")
                .set("num.stream.threads", 3L)
                .set("num.standby.replicas", "1")
                .set("replication.factor", (short) 3)
                .set("application.server", "host:80")
                .set("cache.max.bytes.buffering", 1024)
                .set("consumer.auto.offset.reset", "Latest")
                .set("error.policy", "dead-letter")
                .set("errors.dead.letter.queue.topic.name", "dead")
                .build();

        assertThat(named.asMap()).hasSize(13).isEqualTo(typed.asMap());
        assertThat(named.guarantee()).isEqualTo(Guarantee.AT_LEAST_ONCE);
        assertThat(named.errorPolicy().deadLetterTopic()).isEqualTo("dead");
    }

    @Test
    void toBuilderKeepsEverythingAndLeavesTheOriginalAlone() {
        SimpleMeterRegistry meters = new SimpleMeterRegistry();
        Settings first =
                builder().meterRegistry(meters).threads(3).set("linger.ms", 7).build();

        Settings second = first.toBuilder().set("num.stream.threads", null).build();

        assertThat(first.toBuilder().build().asMap()).isEqualTo(first.asMap()).containsKey("num.stream.threads");
        assertThat(second.asMap()).containsKey("linger.ms").doesNotContainKey("num.stream.threads");
        assertThat(second.meterRegistry()).isSameAs(meters);
    }

    @Test
    void propertiesGiveTheirDefaultsAndTheirObjects() {
        Properties defaults = new Properties();
        defaults.put("application.id", "orders");
        Properties properties = new Properties(defaults);
        properties.put("bootstrap.servers", List.of("a:1", "[::1]:2"));
        properties.put("num.stream.threads", 5);

        assertThat(Settings.from(properties).asMap())
                .isEqualTo(Map.of(
                        "application.id", "orders", "bootstrap.servers", "a:1,[::1]:2", "num.stream.threads", 5));
    }

    @Test
    void aFileMeansTheSameHoweverItWasSaved() throws IOException {
        List<String> lines = List.of(
                "application.id = orders  ",
                "# a comment",
                "bootstrap.servers=a:1, \\ ",
                "    b:2",
                "processing.guarantee: EXACTLY_ONCE_V2\t",
                "client.id=caf\u00e9\u00a0",
                "producer.acks=ALL",
                "compression.type=LZ4 ",
                "security.protocol=sasl_ssl",
                "sasl.mechanism=scram-sha-512");
        Map<String, Object> expected = Map.of(
                "application.id", "orders",
                "bootstrap.servers", "a:1,b:2",
                "processing.guarantee", "exactly_once_v2",
                "client.id", "caf\u00e9",
                "producer.acks", "all",
                "compression.type", "lz4",
                "security.protocol", "SASL_SSL",
                "sasl.mechanism", "SCRAM-SHA-512");
        Path file = dir.resolve("app.properties");
        for (Charset charset : List.of(UTF_8, UTF_16LE, UTF_16BE, ISO_8859_1)) {
            for (String mark : charset.equals(ISO_8859_1) ? List.of("") : List.of("", "\ufeff")) {
                for (String end : List.of("\n", "\r\n", "\r")) {
                    Files.writeString(file, mark + String.join(end, lines), charset);
                    assertThat(Settings.load(file).asMap()).as("%s", charset).isEqualTo(expected);
                }
            }
        }
    }

    @Test
    void aFileThatCannotBeReadIsRefusedByName() throws IOException {
        Path file = dir.resolve("app.properties");
        assertThatThrownBy(() -> Settings.load(file)).hasMessageContainingAll(file.toString(), "no such file");
        Files.write(file, new byte[] {'P', 'K', 3, 4, 0, 0});
        assertThatThrownBy(() -> Settings.load(file)).hasMessageContainingAll(file.toString(), "not text");
        Files.writeString(file, "state.dir=C:\\users\\state");
        assertThatThrownBy(() -> Settings.load(file)).hasMessageContainingAll(file.toString(), "Write paths with /");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "processing.guarantee|exactly_once|one of exactly_once_v2, at_least_once",
                "commit.interval.ms|-1|milliseconds, at least 0",
                "commit.interval.ms|100ms|milliseconds, at least 0",
                "num.stream.threads|0|from 1 to 1024",
                "replication.factor|0|or -1",
                "application.id|my app|a-z",
                "bootstrap.servers|localhost|HOST:PORT",
                "application.server|host:99999|HOST:PORT",
                "main.consumer.auto.offset.reset|oldest|earliest, latest, none",
                "producer.compression.type|zip|gzip, snappy, lz4, zstd",
                "max.poll.records|many|a whole number",
                "consumer.interceptor.classes|a,,b|a list",
                "error.policy|dead_letter|errors.dead.letter.queue.topic.name"
            })
    void aWrongValueNamesTheSettingAndItsLegalValues(String name, String value, String legal) {
        assertThatThrownBy(() -> builder().set(name, value).build())
                .isInstanceOf(FluxStreamsException.class)
                .hasMessageContainingAll(name, value, legal);
    }

    @Test
    void everyProblemIsListedAtOnce() {
        assertThatThrownBy(() -> Settings.from(Map.of("num.stream.threads", "two")))
                .hasMessageContainingAll(
                        "3 settings are wrong",
                        "num.stream.threads",
                        "application.id is missing",
                        "bootstrap.servers is missing");
    }

    @ParameterizedTest
    @CsvSource({
        "enable.auto.commit,TRUE",
        "consumer.isolation.level,read_uncommitted",
        "producer.acks,1",
        "enable.idempotence,false",
        "producer.transactional.id,mine",
        "max.in.flight.requests.per.connection,6",
        "producer.retries,0",
        "group.id,another",
        "topic.cleanup.policy,delete",
        "topic.retention.ms,1000",
        "topic.message.timestamp.type,LogAppendTime"
    })
    void whatWouldBreakTheGuaranteeIsRefusedByName(String name, String value) {
        assertThatThrownBy(() -> builder().set(name, value).build())
                .hasMessageContainingAll(name + " cannot be", "because");
    }

    @Test
    void whatAgreesWithTheGuaranteeIsAccepted() {
        Settings settings = builder()
                .guarantee(Guarantee.AT_LEAST_ONCE)
                .setAll(Map.of(
                        "enable.auto.commit",
                        false,
                        "producer.acks",
                        -1,
                        "group.id",
                        "orders",
                        "isolation.level",
                        "read_uncommitted"))
                .build();

        assertThat(settings.warnings()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "aplication.id,application.id",
        "num.streams.threads,num.stream.threads",
        "Commit.Interval.Ms,commit.interval.ms",
        "STATE_DIR,state.dir",
        "procesing.gaurantee,processing.guarantee",
        "prodcuer.linger.ms,producer.linger.ms",
        "sasl.jaas.conf,sasl.jaas.config"
    })
    void aMisspeltNameIsRefusedWithTheNearestMatch(String typed, String meant) {
        assertThatThrownBy(() -> builder().set(typed, "1").build())
                .hasMessageContainingAll(typed, "Did you mean " + meant + "?");
    }

    @Test
    void anUnknownNameIsKeptForPlugInsWithAWarning() {
        Settings settings = builder()
                .set("schema.registry.url", "http://registry")
                .set("consumer.max.pol.records", 5)
                .build();

        assertThat(settings.asMap()).containsKeys("schema.registry.url", "consumer.max.pol.records");
        assertThat(settings.warnings())
                .satisfiesExactly(
                        first -> assertThat(first).contains("Did you mean consumer.max.poll.records?"),
                        second -> assertThat(second).contains("schema.registry.url", "unknown"));
    }

    @Test
    void everySettingOfKafkaStreamsIsUsedOrIgnoredWithAReason() {
        for (ConfigDef.ConfigKey key : StreamsConfig.configDef().configKeys().values()) {
            if (SettingCatalog.all().containsKey(key.name)) {
                continue;
            }
            Object value = key.defaultValue == null ? "x" : ConfigDef.convertToString(key.defaultValue, key.type);
            Settings settings = builder().set(key.name, value).build();
            if (settings.warnings().isEmpty()) {
                assertThat(settings.asMap()).as(key.name).hasSize(3);
            } else {
                assertThat(settings.warnings()).singleElement().asString().contains(key.name + " is ignored");
            }
        }
    }

    @Test
    void aDeadLetterTopicAloneDoesNotTurnOffFailing() {
        Settings settings =
                builder().set("errors.dead.letter.queue.topic.name", "dead").build();

        assertThat(settings.errorPolicy().isFatal()).isTrue();
        assertThat(settings.warnings()).singleElement().asString().contains("unless error.policy is dead_letter");
    }

    @Test
    void secretsAreNotShown() {
        Settings settings = builder()
                .set("sasl.jaas.config", MODULE + "username=\"u\" password=\"" + SECRET + "\";")
                .set("producer.ssl.key.password", SECRET)
                .set("basic.auth.user.info", "u:" + SECRET)
                .set("linger.ms", 7)
                .build();

        assertThat(settings + " " + settings.warnings())
                .contains("linger.ms=7", "sasl.jaas.config=[hidden]")
                .doesNotContain(SECRET);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"password " + SECRET + ";", "password=\"a\"" + SECRET + "\";", "password=\"" + SECRET + "\""})
    void aMalformedLoginIsRefusedWithoutQuotingIt(String options) {
        assertThatThrownBy(() ->
                        builder().set("sasl.jaas.config", MODULE + options).build())
                .hasMessageContaining("sasl.jaas.config cannot be parsed")
                .hasMessageNotContaining(SECRET)
                .hasNoCause();
    }

    @Test
    void theLinesOfAKeyThatLacksItsBackslashesAreNotShown() throws IOException {
        List<String> lines = List.of(
                "application.id=orders",
                "bootstrap.servers=a:1",
                "ssl.keystore.key=-----BEGIN PRIVATE KEY-----",
                "MIIE+/" + SECRET,
                SECRET + "==");

        Settings settings = Settings.load(Files.write(dir.resolve("app.properties"), lines));

        assertThat(settings + " " + settings.warnings()).contains("backslash").doesNotContain(SECRET);
    }

    @Test
    void theManualsExampleBuilds() {
        SimpleMeterRegistry registry = new SimpleMeterRegistry();
        Settings settings = Settings.builder("orders", "localhost:9092")
                .stateDir(Path.of("/var/lib/orders"))
                .errorPolicy(ErrorPolicy.deadLetter("orders-dead"))
                .meterRegistry(registry)
                .set("producer.compression.type", "lz4")
                .build();

        assertThat(settings.asMap()).containsEntry("producer.compression.type", "lz4");
        assertThat(settings.warnings()).isEmpty();
    }

    @Test
    void theManualListsEverySettingWithItsDefault() throws IOException {
        List<String> rows = Files.readAllLines(Path.of("../docs/settings.md")).stream()
                .takeWhile(line -> !line.startsWith("## Kafka clients"))
                .filter(line -> line.startsWith("| `"))
                .map(line -> line.replace("`", "").split(" ?\\| ?", -1))
                .map(cells -> cells[1] + " = " + cells[2])
                .toList();

        assertThat(rows)
                .containsExactlyElementsOf(SettingCatalog.all().values().stream()
                        .map(setting -> setting.name() + " = " + setting.defaultText())
                        .toList());
    }
}
