package io.fluxstreams.formats;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.fluxstreams.GlobalKTable;
import io.fluxstreams.GroupedStream;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.WindowedTable;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.join.Grace;
import io.fluxstreams.join.JoinWindow;
import io.fluxstreams.processor.KeyValueStore;
import io.fluxstreams.processor.ProcessorContext;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.window.Windows;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/**
 * An application with every kind of stateful operator, which one release begins and a later one finishes. The fixtures
 * were made from its names, serdes and first events, so those must stay as they are.
 *
 * <p>An event is a kind, a key, a value and a timestamp. Each result is written under the name of its operator.
 */
final class Scenario {
    static final List<String> BEFORE = List.of(
            "number a 2 1000",
            "number a 10 1000",
            "city oslo NO 1000",
            "city rome IT 1000",
            "person ann oslo 1000",
            "person cy rome 1000",
            "duplicate a x 1000",
            "lease a x 1000",
            "price a 1 1000",
            "price a 2 1100",
            "rate eur old 1000",
            "rate eur new 1200",
            "payment eur p1 1100",
            "left a l1 1000",
            "left b l2 1000",
            "right c r0 1010",
            "click a - 1000",
            "click a - 1100",
            "note a first 1000");

    static final List<String> AFTER = List.of(
            "number a 3 1200",
            "city oslo Norway 1200",
            "person cy oslo 1200",
            "duplicate a x 1500",
            "duplicate a y 1500",
            "duplicate a x 9000",
            "lease b y 9000",
            "price b 3 9000",
            "payment eur p2 9000",
            "right a r1 1050",
            "left z l9 9000",
            "click a late 100",
            "click a - 1200",
            "click z - 9000",
            "note a second 1200",
            "code a NO 1200");

    private static final Serde<String> TEXT = Serdes.String();
    private static final Store<String, String> LAST = Store.of("last", TEXT, TEXT);

    private final Topology.Builder builder = Topology.builder();
    private final KStream<String, String> events;
    private final Topic<String, String> results;

    private Scenario(String events, String results) {
        this.events = builder.stream(Topic.of(events, TEXT, TEXT));
        this.results = Topic.of(results, TEXT, TEXT);
    }

    static Topology topology(String events, String codes, String results) {
        return builder(events, codes, results).build();
    }

    static Topology.Builder builder(String events, String codes, String results) {
        Scenario scenario = new Scenario(events, results);
        scenario.aggregations();
        scenario.periods();
        scenario.joins(Topic.of(codes, TEXT, TEXT));
        scenario.windows();
        return scenario.builder;
    }

    /** What {@link #AFTER} gives. Each line would differ if its operator had lost its state. */
    static Map<String, List<String>> resultsAfter() {
        Map<String, List<String>> all = new TreeMap<>();
        all.put("count", List.of("a=3"));
        all.put("sum", List.of("all=15"));
        all.put("stats", List.of("all=3 [3, 2]"));
        all.put("both", List.of("all=4", "all=5"));
        all.put("last", List.of("a=first"));
        all.put("residents", List.of("rome=0", "oslo=2"));
        all.put("homes", List.of("ann=Norway", "cy=Norway"));
        all.put("seen", List.of("a=y", "a=x"));
        all.put("leases", List.of("a=null", "b=y"));
        all.put("calm", List.of("a=2"));
        all.put("waiting", List.of("eur=p1+old (receipt=p1)"));
        all.put("pairs", List.of("a=l1+r1", "b=l2+null", "c=null+r0"));
        all.put("codes", List.of("a=NO+Norway"));
        all.put("tumbling", List.of("a@1000..2000=3"));
        all.put("hopping", List.of("a@500..1500=3", "a@1000..2000=3", "z@8500..9500=1", "z@9000..10000=1"));
        all.put("sliding", List.of("a@600..1100=2", "a@700..1200=3", "a@1001..1501=2", "a@1101..1601=1"));
        all.put("sessions", List.of("a@1000..1200=3"));
        all.put("shuffled", List.of("all@1000..2000=3"));
        return all;
    }

    /** What the repartition topics give when they are read a second time. A foreign-key join repeats no result. */
    static Map<String, List<String>> resultsOfRereading() {
        return new TreeMap<>(Map.of(
                "sum", List.of("all=14", "all=24"),
                "stats", List.of("all=3 [2, 2]", "all=4 [2, 2]"),
                "both", List.of("all=4", "all=5", "all=6"),
                "residents", List.of("oslo=2", "rome=2")));
    }

    /** What {@link #AFTER} gives after that. */
    static Map<String, List<String>> resultsAfterRereading() {
        Map<String, List<String>> all = resultsAfter();
        all.put("sum", List.of("all=27"));
        all.put("stats", List.of("all=5 [3, 2]"));
        all.put("both", List.of("all=7", "all=8"));
        all.put("residents", List.of("rome=1", "oslo=3"));
        all.put("shuffled", List.of("all@1000..2000=5"));
        return all;
    }

    private void aggregations() {
        report("count", of("number").groupByKey().count("count").toStream());
        report(
                "sum",
                inOneGroup("number")
                        .aggregate("sum", Aggregations.summingLong(Long::parseLong))
                        .toStream());
        report(
                "stats",
                inOneGroup("number")
                        .aggregate(
                                "stats",
                                Aggregations.combining(
                                        Aggregations.<String>counting(),
                                        Aggregations.top(2, Comparator.<String>naturalOrder(), TEXT),
                                        (count, top) -> count + " " + top))
                        .toStream());
        report(
                "both",
                inOneGroup("number")
                        .cogroup(Aggregations.counting())
                        .cogroup(inOneGroup("note"), (count, note) -> count + 1)
                        .aggregate("both")
                        .toStream());
        report("last", of("note").<String, String>process("notes", () -> Scenario::swap, LAST));
    }

    private static void swap(StreamRecord<String, String> record, ProcessorContext<String, String> context) {
        KeyValueStore<String, String> last = context.store(LAST);
        context.forward(record.withValue(last.get(record.key())));
        last.put(record.key(), record.value());
    }

    private void periods() {
        TimeDomain time = TimeDomain.STREAM_TIME;
        report("seen", of("duplicate").deduplicate("seen", (key, value) -> value, TEXT, ofSeconds(1)));
        report(
                "leases",
                of("lease").toTable("leases").expireAfter(ofSeconds(1), time).toStream());
        report(
                "calm",
                of("price")
                        .toTable("prices")
                        .rateLimit("calm", ofSeconds(1), time)
                        .toStream());
    }

    private void joins(Topic<String, String> codes) {
        KTable<String, String> people = of("person").toTable("people");
        KTable<String, String> cities = of("city").toTable("cities");
        report(
                "residents",
                people.groupBy((name, city) -> city, TEXT).count("residents").toStream());
        report(
                "homes",
                people.join("homes", cities, (name, city) -> city, (city, country) -> country, TEXT)
                        .toStream());

        KTable<String, String> rates = of("rate").toTable("rates").versioned(ofSeconds(60));
        report("waiting", of("payment").join(rates, Scenario::pair, Grace.of("waiting", ofSeconds(1))));
        report("pairs", of("left").outerJoin("pairs", of("right"), Scenario::pair, JoinWindow.of(ofMillis(100))));

        GlobalKTable<String, String> names = builder.globalTable("codes", codes);
        report("codes", of("code").join(names, (key, code) -> code, Scenario::pair));
    }

    private void windows() {
        GroupedStream<String, String> clicks = of("click").groupByKey();
        countIn("tumbling", clicks, Windows.tumbling(ofSeconds(1)).finalResults());
        countIn("hopping", clicks, Windows.hopping(ofSeconds(1), ofMillis(500)).withRetention(ofSeconds(2)));
        countIn("sliding", clicks, Windows.sliding(ofMillis(500)).finalResults());
        countIn("sessions", clicks, Windows.session(ofMillis(300)).finalResults());
        countIn("shuffled", inOneGroup("click"), Windows.tumbling(ofSeconds(1)).finalResults());
    }

    private void countIn(String name, GroupedStream<String, String> grouped, Windows windows) {
        WindowedTable<String, Long> counts = grouped.windowedBy(windows).count(name);
        report(
                name,
                counts.toStream()
                        .selectKey(
                                (key, count) -> key.key() + "@" + key.window().start() + ".."
                                        + key.window().end(),
                                TEXT));
    }

    private KStream<String, String> of(String kind) {
        return events.filter((key, value) -> value.startsWith(kind + " "))
                .mapValues((key, value) -> value.substring(kind.length() + 1))
                .withValueSerde(TEXT);
    }

    private GroupedStream<String, String> inOneGroup(String kind) {
        return of(kind).groupBy((key, value) -> "all", TEXT);
    }

    private void report(String operator, KStream<String, ?> stream) {
        stream.map((key, value) -> new KeyValue<>(operator, key + "=" + value)).to(results);
    }

    private static String pair(String left, String right) {
        return left + "+" + right;
    }
}
