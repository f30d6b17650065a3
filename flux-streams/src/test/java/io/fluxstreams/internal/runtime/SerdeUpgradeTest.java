package io.fluxstreams.internal.runtime;

import static io.fluxstreams.internal.runtime.Rig.bytes;
import static io.fluxstreams.internal.runtime.Rig.eventually;
import static io.fluxstreams.internal.runtime.Rig.strings;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.KStream;
import io.fluxstreams.MockSerdes;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.internal.format.SerdeTraits;
import io.fluxstreams.internal.runtime.Rig.App;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.Topic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** State that 0.1.0 stored goes on working. It is made here with serdes that the engine still treats as it did then. */
@Tag("slow")
class SerdeUpgradeTest {
    private static final Serde<String> TEXT = Serdes.String();

    record Sku(String shop, int item) {}

    private Rig rig;

    @BeforeEach
    void open(@TempDir Path directory) {
        rig = new Rig(directory, 1);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void aGlobalTablesOldRowsAreFoundAndGetTheirHeaders() {
        String prices = rig.id + "-prices";
        String names = rig.id + "-names";
        Rig.BROKER.createTopic(prices, 1);
        Rig.BROKER.createTopic(names, 1);
        rig.send(prices, 0, "{\"shop\": \"s\", \"item\": 1}", bytes("expired"));
        rig.send(prices, 0, "{\"shop\":\"s\",\"item\":2}", bytes("old"));
        rig.send(prices, 0, "{\"shop\": \"s\", \"item\": 2}", bytes("new"));
        rig.send(prices, 0, "{\"shop\":\"s\",\"item\":3}", bytes("deleted"));
        rig.send(prices, 0, "{\"shop\": \"s\", \"item\": 3}", null);
        ProducerRecord<byte[], byte[]> name = new ProducerRecord<>(names, bytes("1"), bytes("ea"));
        name.headers().add("id", bytes("T"));
        rig.send(name);
        rig.start("one", globals(Topic.of(prices, TEXT, TEXT), item -> item, strings(names)))
                .stop();
        Rig.get(rig.admin
                .deleteRecords(Map.of(new TopicPartition(prices, 0), RecordsToDelete.beforeOffset(1)))
                .all());

        Supplier<Topology> upgraded = () -> globals(
                Topic.of(prices, JsonSerde.of(Sku.class), TEXT),
                item -> new Sku("s", Integer.parseInt(item)),
                Topic.of(names, TEXT, MockSerdes.idInHeader("id")));
        App app = rig.start("one", upgraded.get());
        List.of("1", "2", "3").forEach(item -> rig.send(rig.in, 0, item, bytes("")));

        awaitOutput(Map.of("1", List.of("expired Tea"), "2", List.of("new null"), "3", List.of("null null")));
        assertThat(app.rows("prices", false, value -> value)).hasSize(2);
        app.stop();
        assertThat(rig.start("one", upgraded.get()).count("restore.records")).isZero();
    }

    @Test
    void rowsWrittenUnderOneTopicNameAreStillFound() {
        App old = rig.start("one", twoTypes(() -> {
            Serde<String> bound = MockSerdes.boundToTopic();
            return SerdeTraits.ignoringTopic(bound.serializer(), bound.deserializer());
        }));
        send("u1", "user Ann");
        send("o1", "order u1");
        send("o2", "order u1");
        eventually(() -> assertThat(old.rows("joined", false, value -> value)).hasSize(2));
        old.stop();

        App app = rig.start("one", twoTypes(MockSerdes::boundToTopic));
        send("o1", "order u1");
        send("o2", "order u2");
        send("u1", "user Bea");

        eventually(() -> assertThat(app.rows("joined", false, value -> new String(value, UTF_8))
                        .values())
                .containsExactly("user Bea"));
        awaitOutput(Map.of(
                "o1", List.of("order u1/order u1"),
                "o2", List.of("order u1/order u1", "order u1order u2/order u1order u2"),
                "u1", List.of("user Ann/user Ann", "user Annuser Bea/user Annuser Bea")));
        eventually(() -> assertThat(app.rows("joined-subscriptions", false, value -> value))
                .hasSize(2));
    }

    private <K> Topology globals(Topic<K, String> prices, Function<String, K> key, Topic<String, String> names) {
        Topology.Builder builder = Topology.builder();
        builder.stream(strings(rig.in))
                .leftJoin(
                        builder.globalTable("prices", prices),
                        (item, value) -> key.apply(item),
                        (value, row) -> "" + row)
                .leftJoin(builder.globalTable("names", names), (item, value) -> item, (value, row) -> value + " " + row)
                .to(strings(rig.out));
        return builder.build();
    }

    private Topology twoTypes(Supplier<Serde<String>> serdes) {
        Topology.Builder builder = Topology.builder();
        KStream<String, String> events = builder.stream(Topic.of(rig.in, serdes.get(), TEXT))
                .deduplicate("seen", (key, value) -> value, serdes.get(), Duration.ofHours(1));
        var users = events.filter((key, value) -> value.startsWith("user")).toTable("users");
        events.filter((key, value) -> value.startsWith("order"))
                .toTable("orders")
                .join("joined", users, (key, order) -> order.substring(6), (order, user) -> user, TEXT);
        Supplier<Aggregation<String, String, String>> text =
                () -> Aggregation.of(() -> "", String::concat, serdes.get());
        events.groupByKey()
                .aggregate("both", Aggregations.combining(text.get(), text.get(), (one, two) -> one + "/" + two))
                .toStream()
                .to(strings(rig.out));
        return builder.build();
    }

    private void send(String key, String value) {
        rig.send(rig.in, 0, rig.in + ":" + key, bytes(value));
    }

    private void awaitOutput(Map<String, List<String>> expected) {
        eventually(() -> assertThat(rig.<String>output(value -> new String(value, UTF_8)))
                .isEqualTo(expected));
    }
}
