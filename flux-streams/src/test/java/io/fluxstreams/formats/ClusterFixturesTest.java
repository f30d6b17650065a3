package io.fluxstreams.formats;

import static io.fluxstreams.formats.Installation.PATIENCE;
import static io.fluxstreams.formats.Installation.eventually;
import static io.fluxstreams.formats.SecondScenario.DEAD_LETTERS;
import static io.fluxstreams.formats.SecondScenario.INPUT;
import static io.fluxstreams.formats.SecondScenario.OUTPUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.DeploymentCheck;
import io.fluxstreams.config.Guarantee;
import io.fluxstreams.error.DeadLetter;
import io.fluxstreams.formats.Fixture.Committed;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.table.Indexed;
import io.fluxstreams.testsupport.ReleaseFixtures;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.Selection;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** This code goes on from the changelogs, manifest, lineage and dead letters that each release since 0.2.0 has left. */
@Tag("slow")
class ClusterFixturesTest {
    private static final Set<String> OWN_TOPICS = Set.of(Installation.EVENTS, Installation.CODES, INPUT, OUTPUT);

    @TempDir
    Path stateDir;

    static List<Path> releases() {
        return ReleaseFixtures.having(ClusterFixture.FILE);
    }

    @ParameterizedTest
    @MethodSource("releases")
    void everyStoreIsKeptAndEveryDeadLetterIsReplayed(Path release) throws Exception {
        try (Installation site = site(release.getFileName().toString(), false)) {
            ClusterFixture.install(release, site, OWN_TOPICS);

            DeploymentCheck check =
                    DeploymentCheck.of(site.app.topology(), site.app.settings()).block(PATIENCE);
            assertThat(check.refusals()).isEmpty();
            assertThat(check.changes()).isNotEmpty().allMatch(change -> change.action() == DeploymentCheck.Action.KEPT);
            String dead = site.name(DEAD_LETTERS);
            assertThat(site.app.deadLetters(dead).map(DeadLetter::status).toIterable())
                    .containsExactly(DeadLetter.Status.REQUESTED, DeadLetter.Status.NEW);

            site.app.replay(dead, letter -> true).blockLast(PATIENCE);
            site.app.start().block(PATIENCE);
            site.send(Scenario.AFTER);
            site.send(INPUT, SecondScenario.AFTER);

            eventually(() -> assertThat(site.results()).isEqualTo(Scenario.resultsAfter()));
            eventually(() -> assertThat(lastResults(site)).containsExactlyInAnyOrderElementsOf(SecondScenario.RESULTS));
            eventually(() -> assertThat(site.app
                            .<Indexed<Long, String>, String>view(SecondScenario.INDEX)
                            .scan(Selection.all())
                            .map(Row::key)
                            .toIterable())
                    .containsExactly(new Indexed<>(0L, "a"), new Indexed<>(1L, "c"), new Indexed<>(3L, "b")));
        }
    }

    @Test
    @EnabledIfSystemProperty(named = ReleaseFixtures.PROPERTY, matches = ".+")
    void write() throws Exception {
        try (Installation site = site(System.getProperty(ReleaseFixtures.PROPERTY), true)) {
            site.create(Set.of(DEAD_LETTERS));
            site.app.start().block(PATIENCE);
            eventually(() -> assertAllIsRead(site));
            site.app.stop().block(PATIENCE);
            site.app
                    .replay(site.name(DEAD_LETTERS), letter -> new String(letter.key(), UTF_8).equals("asked"))
                    .blockLast(PATIENCE);
            ClusterFixture.write(site, OWN_TOPICS);
        }
    }

    private Installation site(String release, boolean writing) throws Exception {
        String id = "release" + release.replace(".", "");
        Installation site = new Installation(
                id,
                stateDir,
                SecondScenario.topology(id, writing),
                writing ? Guarantee.AT_LEAST_ONCE : Guarantee.EXACTLY_ONCE);
        site.create(Set.of(INPUT, OUTPUT));
        site.send(INPUT, SecondScenario.BEFORE);
        return site;
    }

    private static List<String> lastResults(Installation site) {
        Map<String, String> last = new TreeMap<>();
        site.read(Set.of(OUTPUT))
                .forEach(record -> last.put(new String(record.key(), UTF_8), new String(record.value(), UTF_8)));
        return last.entrySet().stream().map(Object::toString).toList();
    }

    /** The offsets are taken first, so if they cover the records, no more can follow. */
    private static void assertAllIsRead(Installation site) throws Exception {
        Map<String, Long> offsets =
                site.committed().stream().collect(Collectors.toMap(Committed::topic, Committed::offset));
        assertThat(offsets)
                .containsEntry(Installation.EVENTS, (long) Scenario.BEFORE.size())
                .containsEntry(INPUT, (long) SecondScenario.BEFORE.size());
        assertThat(site.records(site.internalTopics()))
                .filteredOn(line -> line.topic().endsWith("-repartition") && !isWatermark(line))
                .allMatch(line -> line.offset() < offsets.getOrDefault(line.topic(), 0L));
    }

    private static boolean isWatermark(Fixture.Line line) {
        TopicPartition partition = new TopicPartition(line.topic(), 0);
        return RepartitionFormat.watermark(new InputRecord(partition, line.offset(), 0, null, line.value(), null))
                != null;
    }
}
