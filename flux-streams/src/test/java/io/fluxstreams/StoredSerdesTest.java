package io.fluxstreams;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.join.Grace;
import io.fluxstreams.join.JoinOn;
import io.fluxstreams.join.JoinWindow;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.ProcessorContext;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.table.Indexed;
import io.fluxstreams.table.JoinedKey;
import io.fluxstreams.table.SortOrder;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.window.Windows;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serde;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;
import tools.jackson.core.type.TypeReference;

/** Keys and values mean the same after they have been stored, whatever their serde needs. */
class StoredSerdesTest extends DriverFixture {
    private static final Serde<String> KEYS = MockSerdes.idInHeader("key.id");
    private static final Serde<String> VALUES = MockSerdes.idInHeader("value.id");
    private static final Topic<String, String> LEFT = Topic.of("left", KEYS, VALUES);
    private static final Topic<String, String> RIGHT = Topic.of("right", KEYS, VALUES);
    private static final JsonSerde<Map<String, Integer>> MAPS = JsonSerde.of(new TypeReference<>() {});

    record Sku(String shop, int item) {}

    private final MockSerdes registry = new MockSerdes();

    @Test
    void aRegroupingByDateIsTheSameAfterACrash() {
        Topic<String, OffsetDateTime> times = Topic.of("in", STRINGS, JsonSerde.of(OffsetDateTime.class));
        var perDay = builder.table("times", times)
                .groupBy((key, time) -> time.toLocalDate().toString(), STRINGS)
                .count("days");
        TestInput<String, String> in = start().send("a", "\"2025-03-01T00:30+09:00\"");
        driver.crashAndRestore();
        in.send("a", "\"2025-03-02T00:30+09:00\"");

        assertThat(rows(perDay)).isEqualTo(Map.of("2025-03-01", 0L, "2025-03-02", 1L));
    }

    @Test
    void dateKeysAreStoredAndWrittenInUtcAsInTheFirstRelease() {
        Serde<OffsetDateTime> dates = JsonSerde.of(OffsetDateTime.class);
        var stream = builder.stream(Topic.of("in", dates, STRINGS));
        stream.to(Topic.of("out", dates, STRINGS));
        stream.toTable("rows");
        start().send("\"2025-03-01T00:30+09:00\"", "x");

        assertThat(out()).containsExactly("\"2025-02-28T15:30:00Z\"=x");
        assertThat(pairs(topic("test-rows-changelog"))).containsExactly("\"2025-02-28T15:30:00Z\"=x");
    }

    @Test
    void equalMapsAsCanonicalKeysShareARow() {
        var counts = builder.stream(Topic.of("in", STRINGS, MAPS))
                .groupBy((key, labels) -> labels, MAPS.forCanonicalKeys())
                .count("counts");
        start(options -> options.partitions(7)).send("x", "{\"a\":1,\"b\":2}").send("y", "{\"b\":2,\"a\":1}");

        assertThat(driver.view(counts).scan().map(Row::value).collectList().block(PATIENCE))
                .containsExactly(2L);
    }

    @Test
    void aGlobalTableFindsKeysHoweverTheirJsonIsSpelt() {
        var prices = builder.globalTable("prices", Topic.of("prices", MAPS, STRINGS));
        builder.stream(IN)
                .leftJoin(prices, (key, value) -> Map.of("a", 1, "b", 2), (value, price) -> price)
                .to(OUT);
        TestInput<String, String> in = start();
        List<String> events = follow(prices);
        TestInput<String, String> producer = driver.input(topic("prices"));

        producer.send("{\"b\": 2, \"a\": 1}", "5");
        in.send("x", "");
        assertThat(driver.view(prices).get(Map.of("a", 1, "b", 2)).block(PATIENCE))
                .isEqualTo("5");
        producer.send("{\"a\":1,\"b\":2}", null);
        in.send("y", "");

        assertThat(out()).containsExactly("x=5", "y=null");
        assertThat(events).containsExactly("{a=1, b=2}=5", "-{a=1, b=2}");
    }

    @Test
    void oneInstantIsOneKeyInAGlobalTableAndWithCanonicalKeys() {
        JsonSerde<OffsetDateTime> dates = JsonSerde.of(OffsetDateTime.class);
        var rates = builder.globalTable("rates", Topic.of("rates", dates, STRINGS));
        KStream<String, OffsetDateTime> times = builder.stream(Topic.of("in", STRINGS, dates));
        times.join(rates, (key, time) -> time, (time, rate) -> rate).to(OUT);
        var counts =
                times.groupBy((key, time) -> time, dates.forCanonicalKeys()).count("counts");
        TestInput<String, String> in = start(options -> options.partitions(7));
        driver.input(topic("rates")).send("\"2025-03-01T00:30+09:00\"", "5");
        in.send("a", "\"2025-03-01T00:30+09:00\"").send("a", "\"2025-02-28T15:30Z\"");

        assertThat(out()).containsExactly("a=5", "a=5");
        assertThat(driver.view(counts)
                        .get(OffsetDateTime.parse("2025-02-28T16:30+01:00"))
                        .block(PATIENCE))
                .isEqualTo(2);
    }

    @Test
    void aKeyThatCannotBeReadDoesNotStopAGlobalTable() {
        var prices = builder.globalTable("prices", Topic.of("in", JsonSerde.of(Sku.class), STRINGS));
        start().send("not JSON", "1").send("{\"item\": 7, \"shop\": \"s\"}", "5");

        assertThat(driver.view(prices).get(new Sku("s", 7)).block(PATIENCE)).isEqualTo("5");
    }

    @Test
    void aSourceTableFindsKeysWithPythonsSpacing() {
        var prices = builder.table("prices", Topic.of("in", JsonSerde.of(Sku.class), STRINGS));
        TestInput<String, String> in = start(options -> options.partitions(4));
        for (int item = 0; item < 8; item++) {
            in.send("{\"shop\": \"s\", \"item\": " + item + "}", "p" + item);
            assertThat(driver.view(prices).get(new Sku("s", item)).block(PATIENCE))
                    .isEqualTo("p" + item);
        }
    }

    @Test
    void headerSerdesWorkInTablesQueriesAndSubscriptions() {
        var table = builder.table("rows", LEFT);
        var sizes = table.groupBy((key, value) -> "size" + value.length(), KEYS)
                .reduce("sizes", (all, value) -> all + value, (all, value) -> all.replace(value, "-"));
        start(3);
        List<String> events = follow(table);
        driver.input(LEFT).send("ak", "one").send("bk", "four");
        driver.crashAndRestore();
        driver.input(LEFT).send("ak", "two").send("bk", null);

        assertThat(rows(table)).isEqualTo(Map.of("ak", "two"));
        assertThat(driver.view(sizes).get("size3").block(PATIENCE)).isEqualTo("-two");
        assertThat(driver.view(sizes).get("size4").block(PATIENCE)).isEqualTo("-");
        assertThat(events).containsExactly("ak=one", "bk=four", "ak=two", "-bk");
    }

    @Test
    void headerSerdesWorkInGlobalTables() {
        var global = builder.globalTable("global", RIGHT);
        builder.stream(IN)
                .join(global, (key, value) -> key, (value, row) -> row)
                .to(OUT);
        TestInput<String, String> in = start();
        List<String> events = follow(global);
        driver.input(RIGHT).send("ak", "one").send("bk", "two").send("bk", null);
        driver.crashAndRestore();
        in.send("ak", "").send("bk", "");

        assertThat(out()).containsExactly("ak=one");
        assertThat(dropped("no-match")).isEqualTo(1);
        assertThat(driver.view(global).get("ak").block(PATIENCE)).isEqualTo("one");
        assertThat(events).containsExactly("ak=one", "bk=two", "-bk");
    }

    @Test
    void headerSerdesWorkInAggregationsAndWindows() {
        KStream<String, String> stream =
                builder.stream(LEFT).deduplicate("seen", (key, value) -> value, VALUES, ofSeconds(9));
        var counts = stream.groupBy((key, value) -> value, KEYS).count("counts");
        var top = stream.groupByKey().aggregate("top", Aggregations.top(2, Comparator.<String>naturalOrder(), VALUES));
        var windows =
                stream.groupByKey().windowedBy(Windows.tumbling(ofSeconds(9))).reduce("windows", String::concat);
        start(3);
        driver.input(LEFT).send("ak", "one");
        driver.crashAndRestore();
        driver.input(LEFT).send("ak", "one").send("ak", "two");

        assertThat(rows(counts)).isEqualTo(Map.of("one", 1L, "two", 1L));
        assertThat(rows(top)).isEqualTo(Map.of("ak", List.of("two", "one")));
        assertThat(driver.view(windows)
                        .scan()
                        .map(row -> row.key().key() + row.value())
                        .collectList()
                        .block(PATIENCE))
                .containsExactly("akonetwo");
    }

    @Test
    void headerSerdesWorkInJoinsHistoriesAndRateLimits() {
        KStream<String, String> left = builder.stream(LEFT);
        var right = builder.table("right", RIGHT).versioned(ofSeconds(9));
        left.join(right, String::concat).to(OUT);
        left.join("near", right.toStream(), String::concat, JoinWindow.of(ofSeconds(9)))
                .to(topic("near"));
        var foreign = left.toTable("left").join("foreign", right, (key, value) -> key, String::concat, VALUES);
        right.rateLimit("slow", ofSeconds(1), TimeDomain.WALL_CLOCK).toStream().to(topic("slow"));
        start(3);
        driver.input(RIGHT).send("ak", "one", 10).send("ak", "two", 20);
        driver.crashAndRestore();
        driver.input(LEFT).send("ak", "at15", 15);
        advance(2_000);

        assertThat(out()).containsExactly("ak=at15one");
        assertThat(pairs(topic("near"))).containsExactly("ak=at15one", "ak=at15two");
        assertThat(rows(foreign)).isEqualTo(Map.of("ak", "at15two"));
        assertThat(pairs(topic("slow"))).containsExactly("ak=two");
    }

    @Test
    void headerSerdesWorkInProcessorStoresAndGraceBuffers() {
        Store<String, String> last = Store.of("last", KEYS, VALUES);
        KStream<String, String> left = builder.stream(LEFT);
        left.process(
                        "keep",
                        () -> new Processor<String, String, String, String>() {
                            @Override
                            public void process(
                                    StreamRecord<String, String> record, ProcessorContext<String, String> context) {
                                context.store(last).put(record.key(), record.value());
                                context.store(last)
                                        .range(null, null)
                                        .forEach(row -> context.forward(record.with(row.key(), row.value())));
                            }
                        },
                        last)
                .to(OUT);
        left.join(builder.table("right", RIGHT).versioned(ofSeconds(9)), String::concat, Grace.of("wait", ofSeconds(1)))
                .to(topic("joined"));
        start(1);
        driver.input(LEFT).send("ak", "one", 10);
        driver.input(RIGHT).send("ak", "row", 5);
        driver.crashAndRestore();
        driver.input(LEFT).send("ak2", "two", 2_000);

        assertThat(out()).containsExactly("ak=one", "ak=one", "ak2=two");
        assertThat(pairs(topic("joined"))).containsExactly("ak=onerow");
    }

    @Test
    void aForeignKeyJoinGivesEachKeyTypeItsOwnSubject() {
        var orders = Topic.of("orders", registry.registered("key", "OrderId"), registry.registered("value", "Order"));
        var users = Topic.of("users", registry.registered("key", "UserId"), registry.registered("value", "User"));
        var joined = builder.table("orders", orders)
                .join("joined", builder.table("users", users), (id, user) -> user, String::concat, STRINGS);
        start(3);
        driver.input(orders).send("o1", "u1").send("o2", "u1");
        driver.crashAndRestore();
        driver.input(orders).send("o2", null);
        driver.input(users).send("u1", "Ann");

        assertThat(rows(joined)).isEqualTo(Map.of("o1", "u1Ann"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"registered", "bound", "headers"})
    void rankingsIndexesAndManyToManyJoinsKeepTheirSerdesApart(String family) {
        BiFunction<String, String, Serde<String>> serde = (kind, schema) -> switch (family) {
            case "registered" -> registry.registered(kind, schema);
            case "bound" -> MockSerdes.boundToTopic();
            default -> MockSerdes.idInHeader(kind + ".id");
        };
        var orders = Topic.of("orders", serde.apply("key", "OrderId"), serde.apply("value", "Order"));
        var users = Topic.of("users", serde.apply("key", "UserId"), serde.apply("value", "User"));
        Serde<String> cities = serde.apply("key", "City");
        var table = builder.table("orders", orders);
        var top = table.topPerGroup("top", 1, (id, city) -> city, cities, (id, city) -> id, SortOrder.strings());
        var index = table.index("index", (id, city) -> city, SortOrder.strings());
        var pairs = table.outerJoinMany(
                "pairs",
                builder.table("users", users),
                JoinOn.of((id, city) -> city, (id, city) -> city, cities),
                (order, user) -> order + user,
                serde.apply("value", "Pair"));
        start(3);
        driver.input(orders).send("o1", "oslo").send("o2", "oslo");
        driver.crashAndRestore();
        driver.input(orders).send("o2", null);
        driver.input(users).send("u1", "oslo").send("u2", "rome");

        assertThat(rows(top)).isEqualTo(Map.of("oslo", List.of(new KeyValue<>("o1", "oslo"))));
        assertThat(rows(index)).isEqualTo(Map.of(new Indexed<>("oslo", "o1"), "oslo"));
        assertThat(rows(pairs))
                .isEqualTo(Map.of(new JoinedKey<>("o1", "u1"), "oslooslo", new JoinedKey<>(null, "u2"), "nullrome"));
    }

    @Test
    void deduplicateGivesKeysAndIdsTheirOwnSubjects() {
        builder.stream(Topic.of("in", registry.registered("key", "UserId"), STRINGS))
                .deduplicate("seen", (key, value) -> value, registry.registered("key", "EventId"), ofSeconds(9))
                .to(OUT);
        TestInput<String, String> in = start().send("u", "e1");
        driver.crashAndRestore();
        in.send("u", "e1").send("u", "e2");

        assertThat(out()).containsExactly("u=e1", "u=e2");
    }

    @Test
    void combinedAggregationsGiveEachAccumulatorItsOwnSubject() {
        Aggregation<String, ?, String> two =
                Aggregations.combining(concatenating("A"), concatenating("B"), String::concat);
        var three = builder.stream(IN)
                .groupByKey()
                .aggregate("three", Aggregations.combining(two, concatenating("C"), String::concat));
        TestInput<String, String> in = start().send("k", "1");
        driver.crashAndRestore();
        in.send("k", "2");

        assertThat(rows(three)).isEqualTo(Map.of("k", "A12B12C12"));
    }

    @Test
    void aCallWithoutTheResultThatItOwesIsCounted() {
        KStream<String, String> stream = builder.stream(IN);
        stream.mapAsync((key, value) -> key.equals("map") ? Mono.<String>empty() : Mono.just(value))
                .filterAsync((key, value) -> key.equals("filter") ? Mono.empty() : Mono.just(key.equals("yes")))
                .to(OUT);
        stream.flatMapAsync((key, value) -> Mono.<String>empty()).to(OUT);
        stream.foreachAsync((key, value) -> Mono.empty());
        start().send("map", "1").send("filter", "2").send("no", "3").send("yes", "4");

        assertThat(out()).containsExactly("yes=4");
        assertThat(dropped("empty-result")).isEqualTo(2);
    }

    private Aggregation<String, String, String> concatenating(String schema) {
        return Aggregation.of(() -> schema, String::concat, registry.registered("value", schema));
    }

    private void start(int partitions) {
        driver = TestDriver.builder(builder.build())
                .scheduler(clock)
                .partitions(partitions)
                .create();
    }

    private <K, V> List<String> follow(Viewable<K, V> table) {
        List<String> events = new ArrayList<>();
        driver.view(table).subscribe().subscribe(event -> {
            if (event instanceof TableEvent.Upsert<K, V> upsert) {
                events.add(upsert.key() + "=" + upsert.value());
            } else if (event instanceof TableEvent.Delete<K, V> delete) {
                events.add("-" + delete.key());
            }
        });
        return events;
    }
}
