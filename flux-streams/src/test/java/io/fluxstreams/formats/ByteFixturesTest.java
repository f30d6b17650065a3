package io.fluxstreams.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.internal.format.Bundle;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.CompositeSerdes;
import io.fluxstreams.internal.format.FillMark;
import io.fluxstreams.internal.format.HeaderEnvelope;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OrderedCodec;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.RecordCopy;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.SourceRecord;
import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.lineage.KeyLayouts;
import io.fluxstreams.internal.operator.join.ForeignKeyMessages;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.Stores;
import io.fluxstreams.table.SortOrder;
import io.fluxstreams.testsupport.ByteFixtures;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** The formats that an application at rest does not hold, or holds only with other serdes than the scenarios'. */
class ByteFixturesTest {
    private static final TopicPartition INPUT = new TopicPartition("app-sum-repartition", 3);
    private static final byte[] VALUE = bytes("value");
    private static final Serde<String> TEXT = Serdes.String();
    private static final long LARGE = 1L << 40;

    private final ByteFixtures fixtures = new ByteFixtures();

    @TestFactory
    List<DynamicTest> whatEachReleaseWroteIsRead() throws IOException {
        repartitionRecords();
        foreignKeyMessages();
        positions();
        headers();
        sortOrders();
        return fixtures.tests();
    }

    private void repartitionRecords() {
        byte[] ordered = RepartitionFormat.wrap(VALUE, false, 2, LARGE, 1000);
        SourceRecord source = new SourceRecord("orders", 1, LARGE, 900);
        repartitionRecord("ordered", ordered, null, 0, false);
        repartitionRecord("with source", RepartitionFormat.withSource(ordered, source), source, 0, false);
        repartitionRecord("after a fill", RepartitionFormat.withRound(ordered, 7, false), null, 7, false);
        SourceRecord replayed = source.withReplay(-5);
        byte[] ofFill = RepartitionFormat.withRound(RepartitionFormat.withSource(ordered, replayed), 7, true);
        repartitionRecord("of a fill, replayed", ofFill, replayed, 7, true);

        fixtures.add(
                "end of a fill",
                RepartitionFormat.endOfFill(2, 7),
                bytes -> assertThat(record(bytes))
                        .returns(null, RepartitionFormat::unwrap)
                        .returns(2, RepartitionFormat::upstream)
                        .returns(7, RepartitionFormat::round)
                        .returns(true, RepartitionFormat::isFill));

        fixtures.add(
                "accumulator of several",
                RepartitionFormat.wrapSeveral(VALUE, 12),
                bytes -> assertThat(record(bytes))
                        .returns(VALUE, each -> RepartitionFormat.unwrap(each, true))
                        .returns(12, RepartitionFormat::count));

        Watermark watermark = new Watermark(2, 1000, 1100, 1200, LARGE, 9, Watermark.Status.IDLE);
        example("watermark", watermark, RepartitionFormat::encode, bytes -> RepartitionFormat.watermark(record(bytes)));

        Bundle.Writer bundle = new Bundle.Writer();
        bundle.add(new OutputRecord(INPUT.topic(), 3, 800, bytes("a"), ordered, null));
        bundle.add(new OutputRecord(INPUT.topic(), 3, 900, null, ordered, null));
        fixtures.add("bundle", RepartitionFormat.bundle(bundle.toBytes(), 2, LARGE, 1000), bytes -> {
            assertThat(RepartitionFormat.isBundle(record(bytes))).isTrue();
            Bundle.Reader reader = new Bundle.Reader(record(bytes));
            List<InputRecord> records = List.of(reader.next(), reader.next());
            assertThat(reader.hasNext()).isFalse();
            assertThat(records).map(InputRecord::timestamp).containsExactly(800L, 900L);
            assertThat(records).map(InputRecord::key).containsExactly(bytes("a"), null);
            assertThat(records).map(each -> RepartitionFormat.unwrap(each)).containsOnly(VALUE);
        });
    }

    private void repartitionRecord(String name, byte[] written, SourceRecord source, int round, boolean fill) {
        fixtures.add(
                "repartition record " + name,
                written,
                bytes -> assertThat(record(bytes))
                        .returns(VALUE, RepartitionFormat::unwrap)
                        .returns(2, RepartitionFormat::upstream)
                        .returns(LARGE, RepartitionFormat::position)
                        .returns(source, RepartitionFormat::source)
                        .returns(round, RepartitionFormat::round)
                        .returns(fill, RepartitionFormat::isFill));
    }

    private void foreignKeyMessages() {
        example(
                "foreign-key request",
                new ForeignKeyMessages.Request(ForeignKeyMessages.Action.UNSUBSCRIBE_AND_ANSWER, bytes("left"), 5, 2),
                ForeignKeyMessages.REQUESTS);
        example(
                "foreign-key response",
                new ForeignKeyMessages.Response(true, bytes("right"), VALUE, OutputRecord.ANY_PARTITION, 2),
                ForeignKeyMessages.RESPONSES);
    }

    private void positions() {
        InputLineage.Entry filling =
                new InputLineage.Entry("shape", 1, 2, 3, 40, new InputLineage.Cursor(1, LARGE, "6b00ff"));
        example(
                "offset metadata",
                new CommittedOffset(
                        50,
                        new PendingWatermarks(Map.of("app-next-repartition", LARGE))
                                .withMergedAhead(INPUT.topic())
                                .withTaken(INPUT.topic(), 50, 4)
                                .withFinished(Map.of(INPUT, 45L))
                                .withTimed(Map.of(INPUT, 44L)),
                        new Uuid(11, -12),
                        new InputLineage(
                                2,
                                3,
                                new InputLineage.Growth(8, 30, true),
                                new TreeMap<>(Map.of("store-1", filling, "store-2", filling)))),
                offset -> bytes(offset.metadata()),
                bytes -> CommittedOffset.parse(INPUT, 50, text(bytes)));
        example(
                "checkpoint of converted rows",
                new Checkpoint(new Uuid(11, -12), LARGE, Map.of(0, 5L, 1, LARGE), true),
                Checkpoint::encode,
                bytes -> {
                    try (ByteStore store = Stores.inMemory()) {
                        store.write(new Batch().checkpoint(bytes));
                        return Checkpoint.of(store);
                    }
                });
        example(
                "receipt",
                new Receipt("orders", 3, LARGE),
                receipt -> bytes(receipt.token()),
                bytes -> Receipt.fromToken(text(bytes)));
        example(
                "note of key layouts",
                new KeyLayouts(Map.of("totals", Map.of("the key's field id", "has the default 1"))),
                layouts -> bytes(layouts.text()),
                bytes -> KeyLayouts.parse(text(bytes)));
    }

    private void headers() {
        Headers headers = new RecordHeaders().add("id", bytes("7")).add("none", null);
        fixtures.addKey("header envelope", HeaderEnvelope.wrap(VALUE, headers), bytes -> {
            Headers found = new RecordHeaders();
            assertThat(HeaderEnvelope.unwrap(bytes, found)).isEqualTo(VALUE);
            assertThat(found).isEqualTo(headers);
        });
        StreamRecord<String, String> failed = StreamRecord.of("k", "v", LARGE).withHeaders(headers);
        fixtures.add(
                "copy of a failed record",
                RecordCopy.write(failed, TEXT, TEXT, "dead"),
                bytes -> assertThat(RecordCopy.read(bytes, TEXT, TEXT, "dead"))
                        .extracting(
                                StreamRecord::key, StreamRecord::value, StreamRecord::timestamp, StreamRecord::headers)
                        .containsExactly("k", "v", LARGE, headers));
        Headers marked =
                FillMark.on(new OutputRecord("t", 0, 0, VALUE, VALUE, null)).headers();
        fixtures.add(
                "header of a fill",
                bytes(marked.toArray()[0].key()),
                bytes -> assertThat(FillMark.isIn(new RecordHeaders().add(text(bytes), null)))
                        .isTrue());

        Serde<KeyValue<String, String>> pair = CompositeSerdes.pairOf(
                namingItsTopic(), namingItsTopic(), KeyValue::new, KeyValue::key, KeyValue::value);
        fixtures.addKey(
                "named pair",
                pair.serializer().serialize("t", new KeyValue<>("a", "b")),
                bytes -> assertThat(pair.deserializer().deserialize("t", bytes))
                        .isEqualTo(new KeyValue<>("a for t-1 from t-1", "b for t-2 from t-2")));
    }

    private void sortOrders() {
        sorted("string", SortOrder.strings(), "a\0é😀");
        sorted("bytes", SortOrder.bytes(), new byte[] {0, -1, 1});
        sorted("long", SortOrder.longs(), -LARGE);
        sorted("integer", SortOrder.integers(), -7);
        sorted("double", SortOrder.doubles(), -1.5);
        sorted("decimal", SortOrder.decimals(), new BigDecimal("-120.05"));
        sorted("boolean", SortOrder.booleans(), true);
        sorted("instant", SortOrder.instants(), Instant.ofEpochSecond(-5, 123_456_789));
        sorted(
                "tuple",
                SortOrder.tuples(
                        SortOrder.strings().reversed(), SortOrder.longs().nullsLast(), SortOrder.longs()),
                Arrays.asList("a", null, null));
    }

    private <T> void sorted(String name, SortOrder<T> order, T value) {
        Serde<T> serde = OrderedCodec.<T>of(order).serde();
        fixtures.addKey(
                "sorted " + name,
                serde.serializer().serialize("t", value),
                bytes ->
                        assertThat(serde.deserializer().deserialize("t", bytes)).isEqualTo(value));
    }

    private <T> void example(String name, T value, Serde<T> serde) {
        example(
                name,
                value,
                each -> serde.serializer().serialize("t", each),
                bytes -> serde.deserializer().deserialize("t", bytes));
    }

    private <T> void example(String name, T value, Function<T, byte[]> write, Function<byte[], T> read) {
        fixtures.add(
                name,
                write.apply(value),
                bytes ->
                        assertThat(read.apply(bytes)).usingRecursiveComparison().isEqualTo(value));
    }

    private static Serde<String> namingItsTopic() {
        return Serdes.serdeFrom(
                (topic, value) -> bytes(value + " for " + topic), (topic, bytes) -> text(bytes) + " from " + topic);
    }

    private static InputRecord record(byte[] value) {
        return new InputRecord(INPUT, 8, 1000, null, value, null);
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    private static String text(byte[] bytes) {
        return new String(bytes, UTF_8);
    }
}
