package io.fluxstreams.formats;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.fluxstreams.GroupedStream;
import io.fluxstreams.GroupedTable;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.join.Grace;
import io.fluxstreams.join.JoinOn;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.ProcessorContext;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.processor.Timeline;
import io.fluxstreams.processor.Timers;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.table.SortOrder;
import io.fluxstreams.window.Windows;
import java.time.Period;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/**
 * The {@link Scenario} and, on an input of their own, the stateful operators that 0.2.0 added. The fixtures were made
 * from its names, serdes, shape and first events, so those must stay as they are.
 */
final class SecondScenario {
    static final String INPUT = "more";
    static final String OUTPUT = "latest";
    static final String DEAD_LETTERS = "dead";
    static final String INDEX = "by-score";

    static final List<String> BEFORE = List.of(
            "score a 5 1000",
            "score b 3 1000",
            "score c 1 1000",
            "rider r1 oslo 1000",
            "driver d1 oslo 1000",
            "spend a 2 1000",
            "spend a 7 1000",
            "order o0 w 1000",
            "order o1 x 1000",
            "charge asked 1 1000",
            "charge unasked 2 1000",
            "visit v0 b 1000",
            "unsorted a second 1100");

    static final List<String> AFTER = List.of(
            "unsorted a first 1050",
            "score a 0 1200",
            "driver d2 oslo 1200",
            "rider r2 oslo 1200",
            "spend a 3 1200",
            "order o1 y 1200",
            "visit v1 c 1300",
            "order o0 z 9000",
            "unsorted z - 9000");

    /** The last result for each key, after {@link #AFTER} and the replays. Each needs its operator's earlier state. */
    static final Set<String> RESULTS = new TreeSet<>(List.of(
            "scores a=0",
            "best all=[b, c]",
            "greatest all=3",
            "different all=3",
            "exact all=1.000000010001E12",
            "bands 5=null",
            "bands 0=a",
            "visits c=v1+1",
            "rides r1+d2=oslo",
            "rides r2+d1=oslo",
            "rides r2+d2=oslo",
            "running a=12",
            "trailing a=3",
            "daily a=3",
            "most a=7",
            "prices a=3",
            "mean a=4.0",
            "sorted a=second",
            "orders o1=x x",
            "orders o0=null w",
            "orders due o0=6000",
            "charges asked=1",
            "charges unasked=2"));

    private static final Serde<String> TEXT = Serdes.String();
    private static final Timers<String> DUE = Timers.of("due", TEXT, TimeDomain.STREAM_TIME);
    private static final Timeline<String, String> HISTORY = Timeline.of("history", TEXT, TEXT, ofSeconds(60));
    private static final Store<String, String> RECENT =
            Store.of("recent", TEXT, TEXT).expireAfter(ofSeconds(1), TimeDomain.STREAM_TIME);

    private final KStream<String, String> events;
    private final Topic<String, String> results;

    private SecondScenario(Topology.Builder builder, String prefix) {
        events = builder.stream(Topic.of(prefix + INPUT, TEXT, TEXT));
        results = Topic.of(prefix + OUTPUT, TEXT, TEXT);
    }

    /** @param broken whether every charge fails, and so becomes a dead letter */
    static Topology topology(String id, boolean broken) {
        Topology.Builder builder = Scenario.builder(id + "-events", id + "-codes", id + "-results");
        SecondScenario scenario = new SecondScenario(builder, id + "-");
        scenario.tables();
        scenario.streams();
        scenario.report(
                "charges",
                scenario.of("charge")
                        .mapValues((key, value) -> broken ? "" + Long.parseLong("declined") : value)
                        .onError(ErrorPolicy.deadLetter(id + "-" + DEAD_LETTERS)));
        return builder.build();
    }

    private void tables() {
        KTable<String, String> scores = of("score").toTable("scores").writingFills();
        report("scores", scores.toStream());
        scores.index(INDEX, (key, score) -> Long.valueOf(score), SortOrder.longs());
        report(
                "best",
                scores.top("best", 2, (key, score) -> Long.valueOf(score), SortOrder.longs())
                        .toStream()
                        .mapValues(
                                (all, rows) -> rows.stream().map(KeyValue::key).toList()));
        GroupedTable<String, String> all = scores.groupBy((key, score) -> "all", TEXT);
        Map.<String, Aggregation<String, ?, ?>>of(
                        "greatest", Aggregations.maxOf(Long::valueOf, SortOrder.longs()),
                        "different", Aggregations.countingDistinct(Long::valueOf, SortOrder.longs()),
                        "exact", Aggregations.summingDouble(score -> Math.pow(10_000, Integer.parseInt(score))))
                .entrySet()
                .stream()
                .sorted(Map.Entry.comparingByKey())
                .forEach(each -> report(
                        each.getKey(),
                        all.aggregate(each.getKey(), each.getValue()).toStream()));
        report(
                "bands",
                scores.flatMap("bands", (key, score) -> Map.of(score, key), TEXT, TEXT)
                        .toStream());
        report(
                "visits",
                of("visit")
                        .map((visit, key) -> new KeyValue<>(key, visit))
                        .withKeySerde(TEXT)
                        .withValueSerde(TEXT)
                        .join(scores, (visit, score) -> visit + "+" + score));
        report(
                "rides",
                of("rider")
                        .toTable("riders")
                        .joinMany(
                                "rides",
                                of("driver").toTable("drivers"),
                                JoinOn.of((rider, city) -> city, (driver, city) -> city, TEXT),
                                (city, same) -> city,
                                TEXT)
                        .toStream()
                        .selectKey((pair, city) -> pair.left() + "+" + pair.right(), TEXT));
    }

    private void streams() {
        GroupedStream<String, String> spending = of("spend").groupByKey();
        report("running", spending.attach("running", Aggregations.summingLong(Long::parseLong), (value, sum) -> sum));
        report(
                "trailing",
                spending.windowedBy(Windows.sliding(ofMillis(500)))
                        .attach("trailing", Aggregations.counting(), (value, count) -> count));
        Windows days =
                Windows.calendar(Period.ofDays(1), ZoneId.of("Europe/Oslo")).withOffset(ofSeconds(60));
        report("daily", spending.windowedBy(days).count("daily").toStream().selectKey((day, count) -> day.key(), TEXT));
        report(
                "most",
                spending.aggregate("most", Aggregations.maxOf(Long::valueOf, SortOrder.longs()))
                        .toStream());
        report(
                "prices",
                spending.aggregate("different-prices", Aggregations.countingDistinct(Long::valueOf, SortOrder.longs()))
                        .toStream());
        report(
                "mean",
                spending.aggregate("mean", Aggregations.averagingLong(Long::parseLong))
                        .toStream());
        report("sorted", of("unsorted").inOrder(Grace.of("sorted", ofSeconds(1))));
        report("orders", of("order").process("orders", Orders::new, DUE, HISTORY, RECENT));
    }

    /** Tells what it remembers of each order, and when the order's first five seconds are over. */
    private static final class Orders implements Processor<String, String, String, String> {
        @Override
        public void init(ProcessorContext<String, String> context) {
            context.onTimer(
                    DUE, (id, time) -> context.forward(StreamRecord.of("due " + id, "" + time.toEpochMilli(), time)));
        }

        @Override
        public void process(StreamRecord<String, String> record, ProcessorContext<String, String> context) {
            String id = record.key();
            StreamRecord<String, String> earlier = context.timeline(HISTORY).last(id, null);
            if (earlier == null) {
                context.timers(DUE).set(id, record.time().plusSeconds(5));
            } else {
                context.forward(record.withValue(context.store(RECENT).get(id) + " " + earlier.value()));
                context.timers(DUE).cancel(id);
            }
            context.timeline(HISTORY).add(id, record.value(), record.time());
            context.store(RECENT).put(id, record.value());
        }
    }

    private KStream<String, String> of(String kind) {
        return events.filter((key, value) -> value.startsWith(kind + " "))
                .mapValues((key, value) -> value.substring(kind.length() + 1))
                .withValueSerde(TEXT);
    }

    private void report(String operator, KStream<String, ?> stream) {
        stream.map((key, value) -> new KeyValue<>(operator + " " + key, String.valueOf(value)))
                .to(results);
    }
}
