package io.fluxstreams.formats;

import static io.fluxstreams.formats.Installation.PATIENCE;
import static io.fluxstreams.formats.Installation.bytes;
import static io.fluxstreams.formats.Installation.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.formats.Fixture.Committed;
import io.fluxstreams.formats.Fixture.Line;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.group.assignment.AssignmentInfo;
import io.fluxstreams.internal.group.assignment.SubscriptionInfo;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.Stores;
import io.micrometer.core.instrument.Counter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * This code goes on from what each release has left. A new broker gives topics other ids and offsets, so where a fixture
 * holds those they are translated. Every other byte is as that release wrote it.
 */
@Tag("slow")
class FixturesTest {
    private static final String ALL = "io.fluxstreams.formats.Fixture#all";
    private static final AtomicInteger SITES = new AtomicInteger();

    @TempDir
    Path stateDir;

    @ParameterizedTest
    @MethodSource(ALL)
    void theApplicationGoesOnFromItsStateDirectory(Fixture fixture) throws Exception {
        try (Installation site = new Installation("formats" + SITES.incrementAndGet(), stateDir)) {
            Set<String> topics = loadTopics(fixture, site);
            site.commit(translatedOffsets(fixture, false));
            loadState(fixture, site);
            String instance = Files.readString(site.stateDirectory().resolve("instance"));

            site.app.start().block(PATIENCE);
            assertThat(restoredRecords(site)).isZero();
            site.send(Scenario.AFTER);

            assertEndsWith(site, Scenario.resultsAfter());
            assertThat(site.internalTopics()).isEqualTo(topics);
            assertThat(site.stateDirectory().resolve("instance")).hasContent(instance);
        }
    }

    @ParameterizedTest
    @MethodSource(ALL)
    void theApplicationGoesOnFromItsChangelogsAndUnreadRepartitions(Fixture fixture) throws Exception {
        try (Installation site = new Installation("formats" + SITES.incrementAndGet(), stateDir)) {
            loadTopics(fixture, site);
            site.commit(translatedOffsets(fixture, true));

            site.app.start().block(PATIENCE);
            assertThat(restoredRecords(site)).isPositive();
            eventually(() -> assertThat(site.results()).isEqualTo(Scenario.resultsOfRereading()));
            site.send(Scenario.AFTER);

            Map<String, List<String>> expected = Scenario.resultsOfRereading();
            Scenario.resultsAfterRereading()
                    .forEach((operator, results) -> expected.merge(
                            operator,
                            results,
                            (first, then) ->
                                    Stream.concat(first.stream(), then.stream()).toList()));
            assertEndsWith(site, expected);
        }
    }

    @ParameterizedTest
    @MethodSource(ALL)
    void watermarksSayHowFarTheirTaskHadCome(Fixture fixture) {
        TopicPartition partition = new TopicPartition("shuffled-repartition", 0);
        assertThat(fixture.records(partition.topic()).stream()
                        .map(line -> new InputRecord(partition, line.offset(), 0, line.key(), line.value(), null))
                        .map(RepartitionFormat::watermark)
                        .filter(Objects::nonNull))
                .contains(Watermark.ofTime(0, 1100));
    }

    @ParameterizedTest
    @MethodSource(ALL)
    void offsetsCarryNoMetadataOnceAllTimeIsAnnounced(Fixture fixture) {
        assertThat(fixture.offsets())
                .contains(new Committed(Installation.EVENTS, Scenario.BEFORE.size(), ""))
                .allMatch(offset -> offset.metadata().isEmpty());
    }

    @ParameterizedTest
    @MethodSource(ALL)
    void offsetMetadataIsReadEvenWithMoreAtItsEnd(Fixture fixture) {
        String metadata = fixture.text(Fixture.METADATA);
        assertThat(List.of(metadata, metadata + " later:1"))
                .map(text -> PendingWatermarks.parse(new TopicPartition("orders", 0), text))
                .containsOnly(GroupMessages.UNANNOUNCED);
    }

    @ParameterizedTest
    @MethodSource(ALL)
    void assignmentDataIsReadEvenWithMoreAtItsEnd(Fixture fixture) throws IOException {
        byte[] offer = Fixture.bytes(fixture.text(Fixture.OFFER));
        byte[] roster = Fixture.bytes(fixture.text(Fixture.ROSTER));
        assertThat(List.of(offer, withAnotherField(offer)))
                .map(SubscriptionInfo::decode)
                .containsOnly(GroupMessages.OFFER);
        assertThat(List.of(roster, withAnotherField(roster)))
                .map(AssignmentInfo::decode)
                .containsOnly(GroupMessages.ROSTER);
    }

    private static byte[] withAnotherField(byte[] message) throws IOException {
        InputStream in = new ByteArrayInputStream(message);
        ByteArrayOutputStream longer = new ByteArrayOutputStream();
        longer.write(in.readNBytes(5));
        try (InputStream fields = new InflaterInputStream(in);
                OutputStream out = new DeflaterOutputStream(longer)) {
            fields.transferTo(out);
            out.write(bytes("later"));
        }
        return longer.toByteArray();
    }

    /** Creates and fills the internal topics, and gives their names. */
    private static Set<String> loadTopics(Fixture fixture, Installation site) throws Exception {
        Set<String> topics = Stream.concat(
                        Stream.of(Fixture.MANIFEST),
                        fixture.records(Fixture.MANIFEST).stream().map(FixturesTest::subject))
                .filter(topic -> !topic.equals(Installation.EVENTS))
                .collect(Collectors.toSet());
        site.create(topics);
        for (Line line : fixture.records()) {
            site.send(line.topic().equals(Fixture.MANIFEST) ? translatedClaim(line, fixture, site) : line);
        }
        site.flush();
        return topics;
    }

    private static String subject(Line claim) {
        return new String(claim.key(), UTF_8).substring(Fixture.APPLICATION.length() + 1);
    }

    private static Line translatedClaim(Line claim, Fixture fixture, Installation site) {
        String topic = subject(claim);
        String value = new String(claim.value(), UTF_8);
        if (!topic.equals(Installation.EVENTS)) {
            value = value.replace(
                    fixture.topicId(topic).toString(), site.topicId(topic).toString());
        }
        return new Line(claim.topic(), claim.offset(), claim.timestamp(), bytes(site.name(topic)), bytes(value));
    }

    private static List<Committed> translatedOffsets(Fixture fixture, boolean reread) {
        return fixture.offsets().stream()
                .map(at -> at.topic().equals(Installation.EVENTS)
                        ? at
                        : new Committed(
                                at.topic(), reread ? 0 : translated(fixture, at.topic(), at.offset()), at.metadata()))
                .toList();
    }

    /** The records are sent again without the transaction markers that lay between them. */
    private static long translated(Fixture fixture, String topic, long offset) {
        return fixture.records(topic).stream()
                .filter(line -> line.offset() < offset)
                .count();
    }

    private static void loadState(Fixture fixture, Installation site) throws Exception {
        fixture.unpackState(site.stateDirectory());
        try (Stores stores = Stores.create(8 << 20);
                Stream<Path> directories = Files.list(site.stateDirectory().resolve("stores"))) {
            for (Path directory : directories.toList()) {
                String changelog = directory.getFileName().toString().replaceAll("-0$", "-changelog");
                try (ByteStore store = stores.open(directory)) {
                    Checkpoint old = Checkpoint.of(store);
                    assertThat(old.topicId()).as(changelog).isEqualTo(fixture.topicId(changelog));
                    long offset = translated(fixture, changelog, old.offsets().getOrDefault(0, 0L));
                    Checkpoint now = new Checkpoint(site.topicId(changelog), old.caughtUpAt(), Map.of(0, offset));
                    store.write(new Batch().checkpoint(now.encode()));
                }
            }
            try (ByteStore store = stores.open(site.stateDirectory().resolve("global/codes-0"))) {
                Checkpoint old = Checkpoint.of(store);
                Checkpoint now = new Checkpoint(site.topicId(Installation.CODES), old.caughtUpAt(), old.offsets());
                store.write(new Batch().checkpoint(now.encode()));
            }
        }
    }

    private static double restoredRecords(Installation site) {
        return site.app.meterRegistry().get("flux.streams.restore.records").counters().stream()
                .mapToDouble(Counter::count)
                .sum();
    }

    private static void assertEndsWith(Installation site, Map<String, List<String>> expected) {
        eventually(() -> assertThat(site.results()).isEqualTo(expected));
        site.app.stop().block(PATIENCE);
        assertThat(site.results()).isEqualTo(expected);
    }
}
