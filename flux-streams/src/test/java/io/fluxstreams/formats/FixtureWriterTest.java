package io.fluxstreams.formats;

import static io.fluxstreams.formats.Installation.PATIENCE;
import static io.fluxstreams.formats.Installation.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.formats.Fixture.Committed;
import io.fluxstreams.formats.Fixture.Line;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.state.Stores;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.Watch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Writes the fixtures of the release that {@code -Dfixtures} names. */
@EnabledIfSystemProperty(named = "fixtures", matches = ".+")
@Tag("slow")
class FixtureWriterTest {
    @Test
    void write(@TempDir Path stateDir) throws Exception {
        Path directory = Fixture.ROOT.resolve(System.getProperty("fixtures"));
        assertThat(directory).as("A release's fixtures are written once").doesNotExist();
        try (Installation site = new Installation(Fixture.APPLICATION, stateDir)) {
            site.app.start().block(PATIENCE);
            eventually(() -> assertAllIsRead(site));
            String token = site.app
                    .view("count")
                    .subscribe(Watch.of(Selection.<Object>key("a")).resumeFrom(null))
                    .ofType(TableEvent.Progress.class)
                    .blockFirst(PATIENCE)
                    .token();
            site.app.stop().block(PATIENCE);
            flushSomeStores(site.stateDirectory());

            Files.createDirectories(directory);
            new Fixture(directory).packState(site.stateDirectory());
            Files.write(
                    directory.resolve(Fixture.RECORDS),
                    site.records(site.internalTopics()).stream().map(Line::text).toList());
            Files.write(
                    directory.resolve(Fixture.OFFSETS),
                    site.committed().stream().map(Committed::text).toList());
            Files.write(directory.resolve(Fixture.METADATA), List.of(GroupMessages.UNANNOUNCED.metadata()));
            Files.write(directory.resolve(Fixture.TOKEN), List.of(token));
            Files.write(directory.resolve(Fixture.OFFER), List.of(Fixture.hex(GroupMessages.OFFER.encode())));
            Files.write(directory.resolve(Fixture.ROSTER), List.of(Fixture.hex(GroupMessages.ROSTER.encode())));
        }
    }

    /** A store that is opened again moves its rows from its log to a table file, so the fixture has both kinds. */
    private static void flushSomeStores(Path stateDirectory) {
        try (Stores stores = Stores.create(8 << 20)) {
            for (String store : List.of("count", "people", "tumbling", "pairs-left")) {
                stores.open(stateDirectory.resolve("stores/" + store + "-0")).close();
            }
        }
    }

    /** The offsets are taken first, so if they cover the records, no more can follow. */
    private static void assertAllIsRead(Installation site) throws Exception {
        Map<String, Long> offsets =
                site.committed().stream().collect(Collectors.toMap(Committed::topic, Committed::offset));
        assertThat(offsets).containsEntry(Installation.EVENTS, (long) Scenario.BEFORE.size());
        assertThat(site.records(site.internalTopics()))
                .filteredOn(line -> line.topic().endsWith("-repartition") && !isWatermark(line))
                .allMatch(line -> line.offset() < offsets.getOrDefault(line.topic(), 0L));
    }

    private static boolean isWatermark(Line line) {
        TopicPartition partition = new TopicPartition(line.topic(), 0);
        return RepartitionFormat.watermark(new InputRecord(partition, line.offset(), 0, null, line.value(), null))
                != null;
    }
}
