package io.fluxstreams.join;

import static io.fluxstreams.record.KeyPartitioner.KAFKA;
import static io.fluxstreams.record.KeyPartitioner.LIBRDKAFKA;
import static io.fluxstreams.record.KeyPartitioner.SARAMA;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.record.KeyPartitioner;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Topics that other clients have partitioned give right results, or a stop with the remedy. */
class PartitionersTest {
    private static final Topic<String, String> LEFT = Topic.of("left", Serdes.String(), Serdes.String());
    private static final Topic<String, String> RIGHT = Topic.of("right", Serdes.String(), Serdes.String());
    private static final Topic<String, String> OUT = Topic.of("out", Serdes.String(), Serdes.String());
    private static final KeyPartitioner CUSTOM = (key, partitions) -> key[key.length - 1] % partitions;
    private static final List<String> KEYS =
            IntStream.range(0, 40).mapToObj(i -> "k" + i).toList();

    private final Topology.Builder builder = Topology.builder();
    private TestDriver driver;

    @AfterEach
    void close() {
        if (driver != null) {
            driver.close();
        }
    }

    @Test
    void aRekeyedStreamThatJoinsAForeignTableStopsWithThePartitionerAndTheRemedy() {
        joinRekeyed(RIGHT);

        assertThatThrownBy(() -> send(RIGHT, LIBRDKAFKA))
                .hasMessageContainingAll(
                        "Topic right is not partitioned as join 'rows' needs",
                        "librdkafka's default partitioner (CRC32)",
                        "partitionedBy(KeyPartitioner.LIBRDKAFKA)");
    }

    @Test
    void aRekeyedStreamFollowsTheDeclaredPartitioner() {
        Topic<String, String> customers = RIGHT.partitionedBy(KeyPartitioner.LIBRDKAFKA);
        joinRekeyed(customers);

        send(RIGHT, LIBRDKAFKA);
        KEYS.forEach(key -> driver.input(LEFT).send("order", key));

        assertEveryKeyJoined();
    }

    @Test
    void aWrongDeclarationStops() {
        joinRekeyed(RIGHT.partitionedBy(LIBRDKAFKA));

        assertThatThrownBy(() -> send(RIGHT, SARAMA)).hasMessageContaining("Sarama's default partitioner (FNV-1a)");
    }

    @Test
    void keysThatTheProducerSpellsOtherwiseStop() {
        Serde<String> trimming =
                Serdes.serdeFrom(Serdes.String().serializer(), (topic, bytes) -> new String(bytes, UTF_8).trim());
        joinRekeyed(Topic.of("right", trimming, Serdes.String()));

        assertThatThrownBy(() -> KEYS.forEach(key -> driver.input(RIGHT).send(key + " ", key)))
                .hasMessageContaining("serializes keys to other bytes");
    }

    @Test
    void theGeneralRemedyPutsAnyTopicInOrder() {
        builder.stream(LEFT)
                .selectKey((key, value) -> value, Serdes.String())
                .join(builder.stream(RIGHT).repartition("moved").toTable("rows"), Fixtures::pair)
                .to(OUT);
        start();

        send(RIGHT, CUSTOM);
        send(LEFT, KAFKA);

        assertEveryKeyJoined();
    }

    @Test
    void twoSourcesWithDifferentPartitionersStop() {
        builder.stream(LEFT).join(builder.table("rows", RIGHT), Fixtures::pair).to(OUT);
        start();
        send(RIGHT, LIBRDKAFKA);

        assertThatThrownBy(() -> send(LEFT, KAFKA))
                .hasMessageContainingAll(
                        "Topics left and right are not partitioned alike",
                        "The 40 keys looked at in right fit librdkafka's default partitioner (CRC32).",
                        "partitionedBy(KeyPartitioner.LIBRDKAFKA)");
    }

    @Test
    void twoJoinedSourcesStopEvenIfNoKeyIsSeenInBoth() {
        builder.stream(LEFT).join(builder.table("rows", RIGHT), Fixtures::pair).to(OUT);
        start();
        send(RIGHT, SARAMA);

        assertThatThrownBy(() -> KEYS.forEach(key -> driver.input(LEFT).send("other-" + key, key)))
                .hasMessageContainingAll("they have different partitioners", "FNV-1a", "murmur2");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void oneDeclarationJoinsTwoSourcesWhicheverIsForeign(boolean streamIsForeign) {
        builder.stream(streamIsForeign ? LEFT.partitionedBy(LIBRDKAFKA) : LEFT)
                .join(builder.table("rows", streamIsForeign ? RIGHT : RIGHT.partitionedBy(LIBRDKAFKA)), Fixtures::pair)
                .to(OUT);
        start();

        send(RIGHT, streamIsForeign ? KAFKA : LIBRDKAFKA);
        send(LEFT, streamIsForeign ? LIBRDKAFKA : KAFKA);

        assertEveryKeyJoined();
    }

    @Test
    void oneRekeyedStreamJoinsTablesOfDifferentPartitioners() {
        Topic<String, String> third = Topic.of("third", Serdes.String(), Serdes.String());
        KStream<String, String> rekeyed = builder.stream(LEFT).selectKey((key, value) -> value, Serdes.String());
        rekeyed.join(builder.table("rows", RIGHT.partitionedBy(LIBRDKAFKA)), Fixtures::pair)
                .to(OUT);
        rekeyed.join(builder.table("thirds", third), Fixtures::pair).to(OUT);
        start();

        send(RIGHT, LIBRDKAFKA);
        send(third, KAFKA);
        send(LEFT, KAFKA);

        assertThat(driver.records(OUT)).hasSize(2 * KEYS.size());
    }

    @Test
    void twoTablesThatDeclareDifferentPartitionersAreRefused() {
        builder.table("lefts", LEFT.partitionedBy(KAFKA))
                .join(builder.table("rows", RIGHT.partitionedBy(SARAMA)), Fixtures::pair)
                .to(OUT);

        assertThatThrownBy(this::start).hasMessageContainingAll("murmur2", "FNV-1a", "toTable");
    }

    @Test
    void twoSourcesWithTheSameCustomPartitionerNeedNoDeclaration() {
        builder.stream(LEFT).join(builder.table("rows", RIGHT), Fixtures::pair).to(OUT);
        start();

        send(RIGHT, CUSTOM);
        send(LEFT, CUSTOM);

        assertEveryKeyJoined();
    }

    @Test
    void aTopicThatIsOnlyAggregatedNeedsNoDeclarationAndItsRowsAreFound() {
        KTable<String, Long> counts = builder.stream(LEFT).groupByKey().count("counts");
        start();

        send(LEFT, CUSTOM);
        send(LEFT, CUSTOM);

        assertThat(KEYS)
                .allSatisfy(
                        key -> assertThat(driver.view(counts).get(key).block()).isEqualTo(2));
    }

    @Test
    void aSourceWhoseKeysAreReplacedIsNotChecked() {
        builder.stream(LEFT)
                .selectKey((key, value) -> value, Serdes.String())
                .assumePartitioned()
                .join(builder.stream(RIGHT).repartition("moved").toTable("rows"), Fixtures::pair)
                .to(OUT);
        start();

        send(RIGHT, KAFKA);
        Topic<String, String> byValue =
                LEFT.withPartitioner((key, value, partitions) -> KAFKA.partition(value.getBytes(UTF_8), partitions));
        KEYS.forEach(key -> driver.input(byValue).send("order", key));

        assertEveryKeyJoined();
    }

    @Test
    void aMergeStopsOnlyWhenOneKeyIsInTwoPartitions() {
        builder.stream(LEFT).merge(builder.stream(RIGHT)).groupByKey().count("counts");
        start();
        send(RIGHT, LIBRDKAFKA);
        KEYS.forEach(key -> driver.input(LEFT).send("other-" + key, key));

        assertThatThrownBy(() -> send(LEFT, KAFKA)).hasMessageContainingAll("is also in right-", "LIBRDKAFKA");
    }

    @Test
    void aMergeWithADeclaredTopicIsRepartitioned() {
        KTable<String, Long> counts = builder.stream(LEFT)
                .merge(builder.stream(RIGHT.partitionedBy(LIBRDKAFKA)))
                .withKeySerde(Serdes.String())
                .withValueSerde(Serdes.String())
                .groupByKey()
                .count("counts");
        start();

        send(RIGHT, LIBRDKAFKA);
        send(LEFT, KAFKA);

        assertThat(KEYS)
                .allSatisfy(
                        key -> assertThat(driver.view(counts).get(key).block()).isEqualTo(2));
    }

    @Test
    void aCogroupOfDifferentPartitionersStops() {
        cogroup(RIGHT);
        send(RIGHT, LIBRDKAFKA);

        assertThatThrownBy(() -> send(LEFT, KAFKA)).hasMessageContainingAll("cogroup 'both'", "LIBRDKAFKA");
    }

    @Test
    void aCogroupFollowsTheDeclaredPartitioner() {
        KTable<String, String> both = cogroup(RIGHT.partitionedBy(LIBRDKAFKA));

        send(RIGHT, LIBRDKAFKA);
        send(LEFT, KAFKA);

        assertThat(KEYS)
                .allSatisfy(
                        key -> assertThat(driver.view(both).get(key).block()).isEqualTo("RL"));
    }

    @Test
    void theLeftOfAForeignKeyJoinMayHaveAnyPartitioner() {
        KTable<String, String> joined = foreignKeyJoin(RIGHT);

        send(LEFT, LIBRDKAFKA);
        driver.crashAndRestore();
        send(RIGHT, KAFKA);
        assertThat(KEYS)
                .allSatisfy(
                        key -> assertThat(driver.view(joined).get(key).block()).isEqualTo(key + "+" + key));

        KEYS.forEach(key -> driver.input(LEFT.partitionedBy(LIBRDKAFKA)).send(key, "k0"));
        assertThat(KEYS)
                .allSatisfy(
                        key -> assertThat(driver.view(joined).get(key).block()).isEqualTo("k0+k0"));

        KEYS.forEach(key -> driver.input(LEFT.partitionedBy(LIBRDKAFKA)).send(key, null));
        assertThat(KEYS)
                .allSatisfy(
                        key -> assertThat(driver.view(joined).get(key).block()).isNull());
    }

    @Test
    void theRightOfAForeignKeyJoinStopsUnlessItIsDeclared() {
        foreignKeyJoin(RIGHT);

        assertThatThrownBy(() -> send(RIGHT, LIBRDKAFKA))
                .hasMessageContaining("partitionedBy(KeyPartitioner.LIBRDKAFKA)");
    }

    @Test
    void requestsFollowTheDeclaredPartitionerOfTheRight() {
        KTable<String, String> joined = foreignKeyJoin(RIGHT.partitionedBy(LIBRDKAFKA));

        send(RIGHT, LIBRDKAFKA);
        send(LEFT, CUSTOM);

        assertThat(KEYS)
                .allSatisfy(
                        key -> assertThat(driver.view(joined).get(key).block()).isEqualTo(key + "+" + key));
    }

    @Test
    void sendAndLocateUseTheDeclaredPartitioner() {
        Topic<String, String> declared = RIGHT.partitionedBy(LIBRDKAFKA);
        KTable<String, String> rows = builder.table("rows", declared);
        start();

        assertThat(KEYS).allSatisfy(key -> {
            int expected = LIBRDKAFKA.partition(key.getBytes(UTF_8), 4);
            assertThat(driver.app().send(declared, key, key).block().partition())
                    .isEqualTo(expected);
            assertThat(driver.view(rows).locate(key).block().partition()).isEqualTo(expected);
        });
    }

    private void joinRekeyed(Topic<String, String> table) {
        builder.stream(LEFT)
                .selectKey((key, value) -> value, Serdes.String())
                .join(builder.table("rows", table), Fixtures::pair)
                .to(OUT);
        start();
    }

    private KTable<String, String> cogroup(Topic<String, String> right) {
        KTable<String, String> both = builder.stream(LEFT)
                .groupByKey()
                .cogroup(Aggregation.of(() -> "", (String sofar, String value) -> sofar + "L", Serdes.String()))
                .cogroup(builder.stream(right).groupByKey(), (sofar, value) -> sofar + "R")
                .aggregate("both");
        start();
        return both;
    }

    private KTable<String, String> foreignKeyJoin(Topic<String, String> right) {
        KTable<String, String> joined = builder.table("lefts", LEFT)
                .join("joined", builder.table("rows", right), (key, value) -> value, Fixtures::pair, Serdes.String());
        start();
        return joined;
    }

    private void start() {
        driver = TestDriver.builder(builder.build()).partitions(4).create();
    }

    /** Sends every key, with itself as the value, as a producer with this partitioner would. */
    private void send(Topic<String, String> topic, KeyPartitioner partitioner) {
        KEYS.forEach(key -> driver.input(topic.partitionedBy(partitioner)).send(key, key));
    }

    private void assertEveryKeyJoined() {
        assertThat(driver.records(OUT))
                .extracting(StreamRecord::value)
                .containsExactlyElementsOf(
                        KEYS.stream().map(key -> key + "+" + key).toList());
    }
}
