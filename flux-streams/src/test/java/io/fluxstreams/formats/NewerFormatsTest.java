package io.fluxstreams.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.NewerFormatException;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.record.Topic;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.Stores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What a later release has written is refused by name, and never misread. */
@Tag("slow")
class NewerFormatsTest {
    @ParameterizedTest
    @CsvSource({
        "seen-expiry, 0x00, expiry format 2",
        "seen-time, 0x636c6f636b, time format 2",
        "rates-history, 0x00, history format 2",
        "waiting, 0x00, grace buffer format 2",
        "pairs-left, 0x00, join window format 3",
        "tumbling-index, 0x00, window index format 2"
    })
    void aStoreIsRefusedWhenItsTaskStartsWhateverTheErrorPolicy(String store, String key, String refusal) {
        Topology topology = Scenario.topology("events", "codes", "results");
        Topic<byte[], byte[]> changelog =
                Topic.of("test-" + store + "-changelog", Serdes.ByteArray(), Serdes.ByteArray());
        try (TestDriver driver = TestDriver.builder(topology)
                .partitions(1)
                .settings(settings -> settings.set("error.policy", "skip"))
                .create()) {
            for (String event : Scenario.BEFORE) {
                String[] words = event.split(" ", -1);
                driver.input(Topic.of("events", Serdes.String(), Serdes.String()))
                        .send(words[1], words[0] + " " + words[2], Long.parseLong(words[3]));
            }
            byte[] newer = driver.records(changelog).stream()
                    .filter(row -> Arrays.equals(row.key(), Fixture.bytes(key)))
                    .findFirst()
                    .orElseThrow()
                    .value()
                    .clone();
            newer[1] = Byte.parseByte(refusal.substring(refusal.lastIndexOf(' ') + 1));
            driver.app().send(changelog, Fixture.bytes(key), newer).block(Installation.PATIENCE);

            assertThatThrownBy(driver::crashAndRestore).hasMessageContainingAll(store, refusal, "Upgrade");
        }
    }

    @Test
    void aStoreThatHasNoRowForItsFormatYetLooksForOne() {
        Topic<byte[], byte[]> changelog =
                Topic.of("test-homes-subscriptions-changelog", Serdes.ByteArray(), Serdes.ByteArray());
        try (TestDriver driver = TestDriver.create(Scenario.topology("events", "codes", "results"))) {
            byte[] newer = ValueFormat.SUBSCRIPTIONS.wrap(new byte[0]);
            newer[1]++;
            driver.app().send(changelog, new byte[] {0}, newer).block(Installation.PATIENCE);

            assertThatThrownBy(driver::crashAndRestore).hasMessageContainingAll("subscription format 2", "Upgrade");
        }
    }

    @Test
    void aRowOfALaterVersionStopsTheTaskRatherThanHaveItsRecordSkipped() {
        Topic<String, Long> amounts = Topic.of("amounts", Serdes.String(), Serdes.Long());
        Topic<String, byte[]> changelog = Topic.of("test-means-changelog", Serdes.String(), Serdes.ByteArray());
        Topology.Builder builder = Topology.builder();
        builder.stream(amounts).groupByKey().aggregate("means", Aggregations.averagingLong(Long::longValue));
        try (TestDriver driver = TestDriver.builder(builder.build())
                .partitions(1)
                .settings(settings -> settings.set("error.policy", "skip"))
                .create()) {
            driver.input(amounts).send("a", 1L);
            byte[] newer = driver.records(changelog).get(0).value().clone();
            newer[1]++;
            driver.app().send(changelog, "a", newer).block(Installation.PATIENCE);
            driver.crashAndRestore();

            assertThatThrownBy(() -> driver.input(amounts).send("a", 2L))
                    .hasMessageContainingAll("parts format 2", "Upgrade");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aValueOfALaterVersionIsToldFromOneOfAnotherOperator(ValueFormat format) {
        byte[] newer = format.wrap(new byte[] {7});
        assertThat(format.unwrap("a-topic", newer)).containsExactly(7);
        newer[1] = (byte) 200;
        assertThatThrownBy(() -> format.unwrap("a-topic", newer))
                .hasMessageContainingAll("a-topic", "format 200", "Upgrade");
        for (ValueFormat other : ValueFormat.values()) {
            if (other != format) {
                assertThatThrownBy(() -> format.unwrap("a-topic", other.wrap(new byte[0])))
                        .hasMessageContainingAll("a-topic", "new name");
            }
        }
    }

    @Test
    void aRepartitionRecord() {
        byte[] newer = RepartitionFormat.wrap(new byte[0], false);
        newer[1] = 0x30;
        InputRecord record = new InputRecord(new TopicPartition("a-repartition", 3), 8, 0, null, newer, null);
        assertThatThrownBy(() -> RepartitionFormat.unwrap(record))
                .hasMessageContainingAll("a-repartition-3", "offset 8", "repartition format 3", "Upgrade");
    }

    @Test
    void offsetMetadata() {
        assertThatThrownBy(() -> PendingWatermarks.parse(new TopicPartition("orders", 3), "FXOM 2 a=1"))
                .hasMessageContainingAll("orders-3", "offset metadata format 2", "Upgrade");
    }

    @Test
    void aCheckpoint() {
        byte[] newer = new Checkpoint(Uuid.ONE_UUID, 0, Map.of(0, 1L)).encode();
        newer[4]++;
        try (ByteStore store = Stores.inMemory()) {
            store.write(new Batch().checkpoint(newer));
            assertThatThrownBy(() -> Checkpoint.of(store)).hasMessageContainingAll("checkpoint format 2", "Upgrade");
        }
    }

    @Test
    void aWindowedKey() {
        byte[] newer = WindowKeys.encode(new byte[] {1}, 0, 10);
        newer[0]++;
        assertThatThrownBy(() -> WindowKeys.key(newer))
                .isInstanceOf(NewerFormatException.class)
                .hasMessageContainingAll("windowed row's key has format 2", "Upgrade");
        assertThatThrownBy(() -> WindowKeys.key(new byte[] {'k'}))
                .isNotInstanceOf(NewerFormatException.class)
                .hasMessageContaining("another kind of operator");
    }

    @Test
    void theManualListsEveryMark() throws IOException {
        String page = Files.readString(Path.of("../docs/formats.md"));
        for (ValueFormat format : ValueFormat.values()) {
            byte[] head = format.wrap(new byte[0]);
            assertThat(page).contains(String.format("| `0x%02X` | %d |", head[0], head[1]));
        }
    }
}
