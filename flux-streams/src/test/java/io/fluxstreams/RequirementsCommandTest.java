package io.fluxstreams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.config.Settings;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.record.Topic;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;

class RequirementsCommandTest {
    private static final String FACTORY = RequirementsCommandTest.class.getName() + "#topology";

    private final ByteArrayOutputStream printed = new ByteArrayOutputStream();

    static Topology topology() {
        Topology.Builder builder = Topology.builder();
        builder.stream(Topic.of("payments", Serdes.String(), Serdes.String()))
                .groupByKey()
                .count("totals")
                .toStream()
                .to(Topic.of("totals", Serdes.String(), Serdes.Long()));
        return builder.build();
    }

    private int run(String... args) {
        List<String> all =
                new ArrayList<>(List.of("--application-id", "orders", "--bootstrap-servers", "localhost:9092"));
        all.addAll(List.of(args));
        PrintStream out = new PrintStream(printed, true, UTF_8);
        return RequirementsCommand.run(all, out, out);
    }

    @Test
    void itPrintsWhatTheManualShowsWithoutBrokers() throws IOException {
        assertThat(run("--topology", FACTORY, "--partitions", "payments=6")).isZero();

        assertThat(printed.toString(UTF_8))
                .contains("orders-totals-changelog --partitions 6 --config cleanup.policy=compact");
        assertThat(Files.readString(Path.of("../docs/clusters.md"))).contains(printed.toString(UTF_8));
    }

    @Test
    void theListFollowsTheSettings() {
        Topology topology = topology();
        Settings settings = Settings.builder("orders", "localhost:9092")
                .set("processing.guarantee", "at_least_once")
                .set("internal.topic.omit.configs", "segment.bytes")
                .errorPolicy(ErrorPolicy.deadLetter("failed"))
                .replicationFactor(3)
                .build();
        ClusterRequirements needed = ClusterRequirements.of(topology, settings, Map.of("payments", 6));

        assertThat(needed.toString())
                .contains("--replication-factor 3", "Write on topic failed")
                .doesNotContain("transactional", "segment.bytes");
    }

    @Test
    void wrongArgumentsAreNamed() {
        assertThat(List.of(
                        run(),
                        run("--topology", "no.Such#topology"),
                        run("--topology", "java.lang.System#lineSeparator"),
                        run("--topology", FACTORY, "--partitions", "payments"),
                        run("--topology", FACTORY, "--partitions", "other=2"),
                        run("--topology", FACTORY, "--set", "internal.topic.omit.configs=cleanup.policy")))
                .containsOnly(2);
        assertThat(printed.toString(UTF_8))
                .containsSubsequence(
                        "--topology needs CLASS#METHOD",
                        "no class no.Such",
                        "that returns a Topology",
                        "--partitions needs TOPIC=N",
                        "for topic payments",
                        "must be any of message.timestamp.after.max.ms");
    }
}
