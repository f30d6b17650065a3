package io.fluxstreams.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.plan.Ordering;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.Topic;
import io.fluxstreams.simulation.RandomTopology.Event;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.test.scheduler.VirtualTimeScheduler;

/** Joins whose stage reads a repartition topic that it also writes. Each row's value is its own timestamp. */
class FeedbackTest {
    private static final int RECORDS = 10_000;

    /** To wait for the feedback edge would take a commit for every second record. */
    private static final int FEW_COMMITS = 250;

    private static final Topic<String, String> ROWS = topic("rows");
    private static final Topic<String, String> ORDERS = topic("orders");
    private static final Topic<String, String> OUT = topic("out");

    private final Topology.Builder builder = Topology.builder();
    private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
    private final Set<Bytes> replacedRows = new HashSet<>();
    private final List<Bytes> everReplaced = new ArrayList<>();
    private Cluster cluster;

    @ParameterizedTest
    @ValueSource(strings = {"stored", "derived", "joined", "versioned", "expiring"})
    void aStreamThatJoinsATableTwiceCatchesUpInFewCommits(String kind) {
        KTable<String, String> rows = builder.table("rows", ROWS);
        joinTwice(
                switch (kind) {
                    case "derived" -> rows.filter((key, value) -> true);
                    case "joined" -> rows.join(rows.filter((key, value) -> true).materialize("copy"), (a, b) -> b);
                    case "versioned" -> rows.versioned(Duration.ofMillis(10));
                    case "expiring" -> rows.expireAfter(Duration.ofMillis(3), TimeDomain.STREAM_TIME);
                    default -> rows;
                });
        start();
        IntStream.range(0, RECORDS).forEach(time -> write(time % 2 == 0 ? ROWS : ORDERS, time));

        catchUp();

        assertThat(everReplaced).isNotEmpty();
        assertThat(replacedRows).isEmpty();
    }

    @Test
    void aRateLimitedTableShowsARecordTheSameRowBothTimes() {
        KTable<String, String> rows =
                builder.table("rows", ROWS).rateLimit("limited", Duration.ofMillis(50), TimeDomain.STREAM_TIME);
        rekey(builder.stream(ORDERS).leftJoin(rows, (order, row) -> "#" + row).withValueSerde(Serdes.String()))
                .repartition("again")
                .leftJoin(rows, (first, row) -> first.equals("#" + row) ? "same" : "other")
                .to(OUT);
        start();
        IntStream.range(0, 1_000).forEach(time -> write(time % 2 == 0 ? ROWS : ORDERS, time));

        cluster.run(0);

        assertThat(cluster.events("out")).hasSize(500).extracting(Event::value).containsOnly("same");
        assertThat(everReplaced).isNotEmpty();
    }

    @Test
    void aStreamThatJoinsItsOwnTableUnderANewKeyCatchesUpInFewCommits() {
        KStream<String, String> all = builder.stream(ORDERS);
        KTable<String, String> rows = half(all, 0).toTable("rows");
        rekey(half(all, 1)).join(rows, (order, row) -> row).to(OUT);
        start();
        IntStream.range(0, RECORDS).forEach(time -> write(ORDERS, time));

        catchUp();
    }

    @Test
    void aStreamWhoseOwnTableHasANewKeyCatchesUpInFewCommits() {
        KStream<String, String> all = builder.stream(ORDERS);
        half(all, 1)
                .join(rekey(half(all, 0)).toTable("rows"), (order, row) -> row)
                .to(OUT);
        start();
        IntStream.range(0, RECORDS).forEach(time -> write(ORDERS, time));

        catchUp();
    }

    @Test
    void anInputThatWaitsForAFeedbackEdgeDoesNotHoldUpTheEdgesWriters() {
        KTable<String, String> rows = builder.table("rows", ROWS);
        KStream<String, String> joined =
                builder.stream(ORDERS).join(rows, (order, row) -> row).withValueSerde(Serdes.String());
        rekey(joined)
                .repartition("again")
                .merge(builder.stream(topic("others")))
                .inOrder()
                .filter((key, value) -> Long.parseLong(value) < RECORDS)
                .join(rows.mapValues((key, value) -> ""), (order, row) -> order)
                .to(OUT);
        start();
        IntStream.range(0, RECORDS).forEach(time -> write(time % 2 == 0 ? ROWS : ORDERS, time));
        IntStream.range(0, RECORDS / 2).forEach(i -> write(topic("others"), 2 * i, Integer.toString(RECORDS)));

        catchUp();
    }

    @Test
    void liveInputKeepsNoReplacedRows() {
        joinTwice(builder.table("rows", ROWS));
        start();
        for (int i = 0; i < 40; i++) {
            int time = i;
            clock.schedule(() -> write(time % 2 == 0 ? ROWS : ORDERS, time), 6_000 + 500 * i, TimeUnit.MILLISECONDS);
        }

        cluster.run(0);

        assertThat(cluster.events("out")).containsExactlyInAnyOrderElementsOf(expected(40));
        assertThat(everReplaced).isEmpty();
    }

    @Test
    void aStreamThatCannotBeRepartitionedIsNamedInAWarning() {
        KStream<String, String> all = builder.stream(ORDERS);
        all.mapValues((key, value) -> value.length())
                .join(rekey(all).toTable("rows"), (length, row) -> row)
                .to(OUT);
        start();

        assertThat(new Ordering(cluster.plan, true).warnings())
                .singleElement()
                .asString()
                .contains("orders", "join 'rows'", "app-rows-repartition", "Call repartition(name)");
        assertThat(new Ordering(cluster.plan, false).warnings()).isEmpty();
    }

    private void joinTwice(KTable<String, String> rows) {
        rekey(builder.stream(ORDERS).join(rows, (order, row) -> order).withValueSerde(Serdes.String()))
                .repartition("again")
                .join(rows, (order, row) -> row)
                .to(OUT);
    }

    private void start() {
        cluster = new Cluster(
                new Random(1),
                clock,
                builder.build(),
                Map.of("rows", 2, "orders", 2, "others", 2),
                Settings.builder("app", "127.0.0.1:1").build());
        cluster.ample = true;
        cluster.onChange = (store, row) -> {
            // The other rows of a time store have names as their keys.
            if (store.equals("again-time") && row.key()[0] < 'a') {
                everReplaced.add(Bytes.wrap(row.key()));
                if (row.value() == null) {
                    replacedRows.remove(Bytes.wrap(row.key()));
                } else {
                    replacedRows.add(Bytes.wrap(row.key()));
                }
            }
        };
    }

    private void catchUp() {
        cluster.run(0);
        System.out.printf("%d records in %d commits%n", RECORDS, cluster.commits);
        assertThat(cluster.events("out")).hasSize(RECORDS / 2);
        assertThat(new HashSet<>(cluster.events("out")).containsAll(expected(RECORDS)))
                .as("every order meets the row that came just before it")
                .isTrue();
        assertThat(cluster.commits).isLessThan(FEW_COMMITS);
        assertThat(new Ordering(cluster.plan, true).warnings()).isEmpty();
    }

    private static List<Event> expected(int records) {
        return IntStream.range(0, records / 2)
                .mapToObj(i -> new Event(key(2 * i), Integer.toString(2 * i), 2L * i + 1))
                .toList();
    }

    private void write(Topic<String, String> topic, int time) {
        write(topic, time, Integer.toString(time));
    }

    private void write(Topic<String, String> topic, int time, String value) {
        cluster.append(new OutputRecord(
                topic.name(),
                OutputRecord.ANY_PARTITION,
                time,
                key(time).getBytes(UTF_8),
                value.getBytes(UTF_8),
                null));
    }

    private static String key(int time) {
        return "k" + time / 2 % 10;
    }

    private static KStream<String, String> half(KStream<String, String> stream, int remainder) {
        return stream.filter((key, value) -> Integer.parseInt(value) % 2 == remainder);
    }

    private static KStream<String, String> rekey(KStream<String, String> stream) {
        return stream.selectKey((key, value) -> key, Serdes.String());
    }

    private static Topic<String, String> topic(String name) {
        return Topic.of(name, Serdes.String(), Serdes.String());
    }
}
