package io.fluxstreams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.record.Topic;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class CheckCommandTest {
    private static final String ID = "check-command";
    private static final String FACTORY = CheckCommandTest.class.getName() + "#topology";

    private final ByteArrayOutputStream printed = new ByteArrayOutputStream();

    static Topology topology() {
        Topology.Builder builder = Topology.builder();
        builder.stream(Topic.of(ID + "-in", Serdes.String(), Serdes.String()))
                .groupByKey()
                .count("totals")
                .toStream()
                .to(Topic.of(ID + "-out", Serdes.String(), Serdes.Long()));
        return builder.build();
    }

    private int run(String... args) {
        List<String> all = new ArrayList<>(List.of(
                "--application-id",
                ID,
                "--bootstrap-servers",
                LocalBroker.shared().bootstrapServers()));
        all.addAll(List.of(args));
        printed.reset();
        PrintStream out = new PrintStream(printed, true, UTF_8);
        return CheckCommand.run(all, out, out);
    }

    @Test
    void theExitCodeTellsARefusalFromAGoAheadAndFromNotKnowing() {
        LocalBroker.shared().createTopic(ID + "-in", 1);
        assertThat(run("--topology", FACTORY)).isEqualTo(1);
        assertThat(printed.toString(UTF_8)).contains("Refused: Output topic " + ID + "-out does not exist");

        LocalBroker.shared().createTopic(ID + "-out", 1);
        assertThat(run("--topology", FACTORY)).isZero();
        assertThat(printed.toString(UTF_8)).startsWith("started totals: ").endsWith("A start would go ahead.\n");

        assertThat(run("--topology", "no.Such#topology")).isEqualTo(2);
        assertThat(run(
                        "--topology",
                        FACTORY,
                        "--set",
                        "security.protocol=SSL",
                        "--set",
                        "ssl.truststore.type=none",
                        "--set",
                        "ssl.truststore.location=none"))
                .isEqualTo(3);
    }
}
