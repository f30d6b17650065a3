package io.fluxstreams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.processor.Store;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.view.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;

/** State is cached as objects, which must never show. */
class ObjectCacheTest extends DriverFixture {
    /** Mutable, and without {@code equals}. */
    private static final Serde<StringBuilder> TEXT = Serdes.serdeFrom(
            (topic, text) -> text.toString().getBytes(UTF_8),
            (topic, bytes) -> new StringBuilder(new String(bytes, UTF_8)));

    private static final Aggregation<String, StringBuilder, StringBuilder> APPENDING =
            Aggregation.of(StringBuilder::new, StringBuilder::append, TEXT);

    private final KStream<String, String> stream = builder.stream(IN);

    @Test
    void aValueThatHasLeftAnAggregateNeitherChangesNorChangesIt() {
        List<StringBuilder> held = new ArrayList<>();
        KTable<String, StringBuilder> all = stream.groupByKey().aggregate("all", APPENDING);
        all.toStream().foreach((key, text) -> held.add(text.append('!')));

        sendAtOnce("a", "b", "c");

        assertThat(held).extracting(Object::toString).containsExactly("a!", "ab!", "abc!");
        assertThat(rows(all).get("k")).hasToString("abc");
    }

    @Test
    void anOldValueIsTheValueAsItWas() {
        KTable<String, Long> counts = stream.groupByKey()
                .aggregate("all", APPENDING)
                .groupBy((key, text) -> text.toString(), STRINGS)
                .count("n");

        sendAtOnce("a", "b");

        assertThat(rows(counts)).isEqualTo(Map.of("a", 0L, "ab", 1L));
    }

    @Test
    void aStoredValueDoesNotFollowTheObjectThatWasPut() {
        KStream<String, StringBuilder> texts = texts();
        KTable<String, StringBuilder> last = texts.toTable("last");
        KTable<String, StringBuilder> all = texts.groupByKey().reduce("all", StringBuilder::append);
        texts.foreach((key, text) -> text.append('!'));

        sendAtOnce("a", "b");

        assertThat(rows(last).get("k")).hasToString("b");
        assertThat(rows(all).get("k")).hasToString("ab");
    }

    @Test
    void anAccumulatorThatAdoptsAValueDoesNotChangeItUnderItsHolder() {
        List<StringBuilder> held = new ArrayList<>();
        KStream<String, StringBuilder> texts = texts().peek((key, text) -> held.add(text));
        var appending = Aggregations.reducing(StringBuilder::append, TEXT).withCommutativeMerge(StringBuilder::append);
        var both = Aggregations.combining(
                appending, Aggregations.<StringBuilder>counting(), (text, count) -> text + "/" + count);
        KTable<String, String> byKey = texts.groupByKey().aggregate("by-key", both);
        KTable<String, String> regrouped =
                texts.groupBy((key, text) -> "g", STRINGS).aggregate("regrouped", both);

        sendAtOnce("a", "a");

        assertThat(held).extracting(Object::toString).containsExactly("a", "a");
        assertThat(rows(byKey)).isEqualTo(Map.of("k", "aa/2"));
        assertThat(rows(regrouped)).isEqualTo(Map.of("g", "aa/2"));
    }

    @Test
    void keysAreTheirBytesAtTheTimeOfTheUpdate() {
        byte[] reused = new byte[1];
        KTable<byte[], Long> arrays = stream.groupBy(
                        (key, value) -> {
                            reused[0] = (byte) value.charAt(0);
                            return reused;
                        },
                        Serdes.ByteArray())
                .count("arrays");
        KTable<StringBuilder, Long> texts = stream.selectKey((key, value) -> new StringBuilder(value), TEXT)
                .assumePartitioned()
                .groupByKey()
                .count("texts");

        sendAtOnce("a", "b", "a");

        assertThat(driver.view(arrays).scan().map(Row::value).collectList().block(PATIENCE))
                .containsExactly(2L, 1L);
        assertThat(driver.view(texts).get(new StringBuilder("a")).block(PATIENCE))
                .isEqualTo(2);
    }

    @Test
    void aProcessorsValuesGoInAndComeOutAsCopies() {
        Store<String, StringBuilder> store = Store.of("texts", STRINGS, TEXT);
        stream.<String, String>process(
                        "p",
                        () -> (record, context) -> {
                            StringBuilder text = new StringBuilder(record.value());
                            context.store(store).put("k", text);
                            text.append(" after put");
                            context.store(store).get("k").append(" after get");
                            context.forward(record.withValue(
                                    context.store(store).get("k").toString()));
                        },
                        store)
                .to(OUT);

        sendAtOnce("a");

        assertThat(out()).containsExactly("k=a");
    }

    @Test
    void uncommittedRowsStayReadableWithNoCacheAtAll() {
        KTable<String, StringBuilder> all = stream.groupByKey().aggregate("all", APPENDING);
        TestInput<String, String> in = start(options -> options.settings(settings -> settings.cacheBytes(0)));

        driver.holdCommits();
        IntStream.range(0, 200).forEach(i -> in.send("k" + i % 50, "x"));
        driver.releaseCommits();

        assertThat(rows(all).values()).hasSize(50).extracting(Object::toString).containsOnly("xxxx");
    }

    @Test
    void chainedTablesAreInOneCommit() {
        KTable<String, Long> first = stream.groupByKey().count("first");
        KTable<String, Long> second = first.mapValues((key, count) -> 10 * count)
                .withValueSerde(Serdes.Long())
                .materialize("second");
        second.mapValues((key, count) -> "" + count).to(OUT);
        TestInput<String, String> in = start();

        backlog(() -> in.send("k", "a").send("k", "b"));
        driver.crashAndRestore();

        assertThat(rows(first)).isEqualTo(Map.of("k", 2L));
        assertThat(rows(second)).isEqualTo(Map.of("k", 20L));
        assertThat(out()).containsExactly("k=20");
    }

    @Test
    void anInputThatATaskWaitsForCanFetchWhateverTheBudget() {
        stream.merge(builder.stream(topic("other"))).to(OUT);
        TestInput<String, String> in =
                start(options -> options.partitions(8).settings(settings -> settings.set("buffer.max.bytes", 1 << 20)));
        String large = "x".repeat(300);

        backlog(() -> {
            IntStream.range(0, 2400).forEach(i -> (i < 1200 ? driver.input(topic("other")) : in).send("k", large, i));
            driver.crash();
        });

        assertThat(driver.records(OUT))
                .extracting(StreamRecord::timestamp)
                .hasSize(2400)
                .isSorted();
    }

    @Test
    void aTableFilterGivesOneDeleteForARowThatStopsMatchingAndNoneForOneThatNeverDid() {
        stream.toTable("t")
                .filter((key, value) -> Integer.parseInt(value) > 1000)
                .toStream()
                .to(OUT);

        start().send("a", "1001")
                .send("b", "5")
                .send("a", "999")
                .send("b", "6")
                .send("a", "998")
                .send("b", null);

        assertThat(out()).containsExactly("a=1001", "a=null");
    }

    private KStream<String, StringBuilder> texts() {
        return stream.mapValues((key, value) -> new StringBuilder(value)).withValueSerde(TEXT);
    }

    private void sendAtOnce(String... values) {
        TestInput<String, String> in = start();
        backlog(() -> List.of(values).forEach(value -> in.send("k", value)));
    }
}
