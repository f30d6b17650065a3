package io.fluxstreams.internal.topics;

import static io.fluxstreams.internal.topics.RunningApplication.topic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.fluxstreams.DeploymentCheck;
import io.fluxstreams.DeploymentCheck.Action;
import io.fluxstreams.DeploymentCheck.Change;
import io.fluxstreams.KStream;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.join.Grace;
import io.fluxstreams.window.Windows;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The check and the start agree, and neither changes anything when it refuses. */
@Tag("slow")
class DeploymentCheckTest {
    @AutoClose
    private final BrokerFixture fixture = new BrokerFixture();

    private final String input = fixture.create("in", 1, Map.of());

    @TempDir
    private Path directory;

    @Test
    void aChangedWindowSizeIsRefusedBeforeAnythingChangesButAChangedGraceIsNot() {
        run(in -> countIn(in, Windows.tumbling(Duration.ofHours(1))));

        DeploymentCheck refused = assertRefused(
                in -> {
                    countIn(in, Windows.tumbling(Duration.ofHours(2)));
                    in.groupByKey().count("added");
                },
                "Table 'hourly' now has tumbling windows",
                "new name");

        assertThat(refused.changes())
                .extracting(Change::store, Change::action)
                .contains(tuple("hourly", Action.REFUSED));
        assertThat(check(in -> countIn(in, Windows.tumbling(Duration.ofHours(1)).withGrace(Duration.ofMinutes(1))))
                        .refusals())
                .isEmpty();
    }

    @Test
    void aStoreThatAnotherKindOfOperatorWroteIsRefusedBeforeAnythingChanges() {
        run(in -> in.groupByKey().count("n"));

        assertRefused(in -> in.inOrder(Grace.of("n", Duration.ofSeconds(1))), "another kind of operator", "new name");
    }

    @Test
    void stateWhoseOffsetsAreGoneIsRefusedBeforeAnythingChanges() {
        run(in -> in.groupByKey().count("n"));
        fixture.cluster.await(
                "delete",
                fixture.cluster.admin().deleteConsumerGroups(Set.of(fixture.id)).all());

        assertRefused(
                in -> {
                    in.groupByKey().count("n");
                    in.groupByKey().count("added");
                },
                fixture.name("n-changelog"),
                "no committed offset");
    }

    @Test
    void itListsWhatBecomesOfEachStoreAndChangesNothing() {
        run(in -> {
            in.groupByKey().count("kept");
            in.groupByKey().count("old");
            in.groupByKey().count("revised");
        });
        Map<String, Object> before = fixture.snapshot();

        DeploymentCheck check = check(in -> {
            in.groupByKey().count("kept").materialize("copy");
            in.groupByKey().count("new");
            in.groupByKey().count("revised").migrate(1, Serdes.Long(), count -> count * 2);
        });

        assertThat(check.changes())
                .extracting(Change::store, Change::action)
                .containsExactly(
                        tuple("copy", Action.FILLED),
                        tuple("kept", Action.KEPT),
                        tuple("new", Action.STARTED),
                        tuple("old", Action.ABANDONED),
                        tuple("revised", Action.MIGRATED));
        assertThat(check.refusals()).isEmpty();
        assertThat(fixture.snapshot()).isEqualTo(before);
    }

    private static void countIn(KStream<String, String> in, Windows windows) {
        in.groupByKey().windowedBy(windows).count("hourly");
    }

    private DeploymentCheck assertRefused(Consumer<KStream<String, String>> version, String... words) {
        Map<String, Object> before = fixture.snapshot();
        DeploymentCheck check = check(version);
        assertThat(check.refusals()).singleElement().asString().contains(words);
        assertThatThrownBy(() -> new RunningApplication(builder(version), settings()).close())
                .hasMessageContaining(check.refusals().get(0));
        assertThat(fixture.snapshot()).isEqualTo(before);
        return check;
    }

    private DeploymentCheck check(Consumer<KStream<String, String>> version) {
        Topology topology = builder(version).build();
        Settings settings = settings().build();
        DeploymentCheck check = DeploymentCheck.of(topology, settings).block();
        return check;
    }

    @SuppressWarnings("try")
    private void run(Consumer<KStream<String, String>> version) {
        fixture.sendOne(input);
        try (RunningApplication unused = new RunningApplication(builder(version), settings())) {
            BrokerFixture.eventually()
                    .until(() ->
                            fixture.cluster.committedOffsets().values().stream().anyMatch(at -> at.offset() > 0));
        }
    }

    private Topology.Builder builder(Consumer<KStream<String, String>> version) {
        Topology.Builder builder = Topology.builder();
        version.accept(builder.stream(topic(input)));
        return builder;
    }

    private Settings.Builder settings() {
        return fixture.settings().stateDir(directory);
    }
}
