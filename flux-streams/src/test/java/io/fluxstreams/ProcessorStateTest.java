package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.parity.Input;
import io.fluxstreams.parity.Inputs;
import io.fluxstreams.parity.Parity;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.ProcessorContext;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.processor.Timeline;
import io.fluxstreams.processor.TimelineStore;
import io.fluxstreams.processor.Timers;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.view.Row;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;

/** Keyed timers, stores with expiry, timelines and tables, as a processor uses them. */
class ProcessorStateTest extends DriverFixture {
    private static final Timers<String> DUE = Timers.of("due", Serdes.String(), TimeDomain.STREAM_TIME);
    private static final Timers<String> WALL = Timers.of("wall", STRINGS, TimeDomain.WALL_CLOCK);
    private static final Store<String, String> SEEN =
            Store.of("seen", STRINGS, STRINGS).queryable().expireAfter(Duration.ofMillis(25), TimeDomain.STREAM_TIME);
    private static final Timeline<String, String> RECENT =
            Timeline.of("recent", STRINGS, STRINGS, Duration.ofMillis(15));

    static final class Settlement implements Processor<String, String, String, String> {
        @Override
        public void init(ProcessorContext<String, String> context) {
            context.onTimer(DUE, (id, time) -> context.forward(StreamRecord.of(id, "overdue", time)));
        }

        @Override
        public void process(StreamRecord<String, String> record, ProcessorContext<String, String> context) {
            if (record.value().equals("authorized")) {
                context.timers(DUE).set(record.key(), record.time().plus(Duration.ofHours(1)));
            } else if (context.timers(DUE).cancel(record.key())) {
                context.forward(record.withValue("settled in time"));
            }
        }
    }

    @Test
    void timersAndExpiryMatchAModel() {
        Supplier<Processor<String, String, String, String>> processor = () -> new Processor<>() {
            @Override
            public void init(ProcessorContext<String, String> context) {
                context.onTimer(
                        DUE,
                        (key, time) -> context.forward(StreamRecord.of(
                                key, "fired " + context.store(SEEN).get(key), time)));
            }

            @Override
            public void process(StreamRecord<String, String> record, ProcessorContext<String, String> context) {
                StringBuilder all = new StringBuilder();
                context.store(SEEN).all().forEach(row -> all.append(row.key()));
                Instant due = context.timers(DUE).get(record.key());
                context.forward(record.withValue(all + " " + (due == null ? null : due.toEpochMilli())));
                context.store(SEEN).put(record.key(), record.value());
                if (record.value() == null) {
                    context.timers(DUE).cancel(record.key());
                } else {
                    context.timers(DUE).set(record.key(), record.time().plusMillis(delay(record.value())));
                }
            }
        };
        Parity.of(ours -> ours.stream(topic("a"))
                        .process("p", processor, DUE, SEEN)
                        .to(OUT))
                .seeds(6)
                .matchesModel(TimerModel::run, Inputs.on("a").nullKeys(0).keys(8));
    }

    private static long delay(String value) {
        return Long.parseLong(value) * 7 % 45;
    }

    private static final class TimerModel {
        final Map<String, Long> timers = new TreeMap<>();
        final Map<String, Long> expiries = new TreeMap<>();
        final Map<String, String> rows = new TreeMap<>();
        final List<StreamRecord<String, String>> out = new ArrayList<>();
        long now;

        static List<StreamRecord<String, String>> run(List<Input> input) {
            TimerModel model = new TimerModel();
            input.forEach(model::accept);
            return model.out;
        }

        void accept(Input in) {
            now = Math.max(now, in.timestamp());
            fire();
            out.add(StreamRecord.of(
                    in.key(), String.join("", rows.keySet()) + " " + timers.get(in.key()), in.timestamp()));
            rows.compute(in.key(), (key, old) -> in.value());
            expiries.put(in.key(), now + 25);
            timers.compute(in.key(), (key, old) -> in.value() == null ? null : in.timestamp() + delay(in.value()));
            fire();
        }

        void fire() {
            for (Map.Entry<String, Long> timer : new TreeMap<>(timers)
                    .entrySet().stream().sorted(Map.Entry.comparingByValue()).toList()) {
                if (timer.getValue() <= now) {
                    rows.keySet().removeIf(key -> expiries.get(key) <= timer.getValue());
                    out.add(StreamRecord.of(timer.getKey(), "fired " + rows.get(timer.getKey()), timer.getValue()));
                    timers.remove(timer.getKey());
                }
            }
            rows.keySet().removeIf(key -> expiries.get(key) <= now);
        }
    }

    @Test
    void aTimelineMatchesAModel() {
        Processor<String, String, String, String> processor = (record, context) -> {
            TimelineStore<String, String> recent = context.timeline(RECENT);
            StreamRecord<String, String> last = recent.last(record.key(), record.time());
            if (record.value() == null) {
                recent.delete(record.key(), record.time().minusMillis(8), record.time());
            }
            boolean added = record.value() != null && recent.add(record.key(), record.value(), record.time());
            List<StreamRecord<String, String>> all = new ArrayList<>();
            recent.range(record.key(), null, null).forEach(all::add);
            context.forward(record.withValue(added + " " + last + " " + all));
        };
        Parity.of(ours -> ours.stream(topic("a"))
                        .process("p", () -> processor, RECENT)
                        .to(OUT))
                .matchesModel(
                        ProcessorStateTest::timelineModel,
                        Inputs.on("a").nullKeys(0).keys(2).step(3));
    }

    private static List<StreamRecord<String, String>> timelineModel(List<Input> input) {
        List<StreamRecord<String, String>> out = new ArrayList<>();
        Map<String, List<StreamRecord<String, String>>> byKey = new HashMap<>();
        long time = 0;
        for (Input in : input) {
            time = Math.max(time, in.timestamp());
            long now = time;
            List<StreamRecord<String, String>> entries = byKey.computeIfAbsent(in.key(), key -> new ArrayList<>());
            entries.removeIf(entry -> entry.timestamp() + 15 <= now);
            Object last = entries.stream()
                    .filter(entry -> entry.timestamp() < in.timestamp())
                    .reduce(null, (earlier, later) -> later);
            boolean added = in.value() != null && in.timestamp() + 15 > now;
            if (added) {
                entries.add(StreamRecord.of(in.key(), in.value(), in.timestamp()));
                entries.sort(Comparator.comparingLong(StreamRecord::timestamp));
            } else if (in.value() == null) {
                entries.removeIf(
                        entry -> entry.timestamp() >= in.timestamp() - 8 && entry.timestamp() < in.timestamp());
            }
            out.add(StreamRecord.of(in.key(), added + " " + last + " " + entries, in.timestamp()));
        }
        return out;
    }

    @Test
    void aTimerFiresBeforeTheRecordThatPassesIt() {
        builder.stream(IN).process("settlement", Settlement::new, DUE).to(OUT);
        Instant noon = Instant.parse("2026-03-01T12:00:00Z");
        start().send("a", "authorized", noon)
                .send("b", "authorized", noon)
                .send("b", "settled", noon.plusSeconds(3_599))
                .send("a", "settled", noon.plusSeconds(3_600));

        assertThat(out()).containsExactly("b=settled in time", "a=overdue");
    }

    @Test
    void manyTimersFireOnceAcrossCommitsAndACrash() {
        builder.stream(IN).process("settlement", Settlement::new, DUE).to(OUT);
        TestInput<String, String> in =
                start(options -> options.settings(settings -> settings.set("buffer.max.bytes", 1 << 20)));
        backlog(() -> IntStream.range(0, 8_000).forEach(i -> in.send("k" + i, "authorized", i)));
        driver.output(OUT).take(1).subscribe(record -> driver.app().pause());
        in.send("k7999", "settled", Instant.EPOCH.plus(Duration.ofDays(1)));
        assertThat(out()).hasSizeBetween(1_001, 7_000).contains("k7999=overdue");
        driver.crashAndRestore();
        driver.app().resume();

        assertThat(out().stream().sorted())
                .containsExactlyElementsOf(IntStream.range(0, 8_000)
                        .mapToObj(i -> "k" + i + "=overdue")
                        .sorted()
                        .toList());
    }

    @Test
    void whatATimerForwardsIsNotLateAfterARepartition() {
        builder.stream(IN)
                .process("settlement", Settlement::new, DUE)
                .groupBy((key, value) -> "all", STRINGS)
                .windowedBy(Windows.tumbling(Duration.ofMinutes(1)).withRetention(Duration.ofDays(9)))
                .count("counts");
        TestInput<String, String> in = start(options -> options.partitions(2));
        for (int hour = 0; hour < 40; hour++) {
            in.send("k" + hour, "authorized", Instant.EPOCH.plus(Duration.ofHours(hour)));
            advance(5_000);
        }

        assertThat(dropped("late")).isZero();
        assertThat(driver.view("counts").scan().count().block(PATIENCE)).isGreaterThanOrEqualTo(38);
    }

    @Test
    void wallClockTimersAndExpirySurviveACrash() {
        Store<String, String> notes = Store.of("notes", STRINGS, STRINGS)
                .queryable()
                .expireAfter(Duration.ofSeconds(20), TimeDomain.WALL_CLOCK);
        builder.stream(IN)
                .process(
                        "p",
                        () -> new Processor<String, String, String, String>() {
                            @Override
                            public void init(ProcessorContext<String, String> context) {
                                context.onTimer(
                                        WALL,
                                        (key, time) -> context.forward(StreamRecord.of(
                                                key, context.store(notes).get(key), time)));
                            }

                            @Override
                            public void process(
                                    StreamRecord<String, String> record, ProcessorContext<String, String> context) {
                                context.store(notes).put(record.key(), record.value());
                                if (record.value() == null) {
                                    context.timers(WALL).cancel(record.key());
                                } else {
                                    Instant now = context.now(TimeDomain.WALL_CLOCK);
                                    context.timers(WALL)
                                            .set(record.key(), now.plusSeconds(Long.parseLong(record.value())));
                                }
                            }
                        },
                        notes,
                        WALL)
                .to(OUT);
        start().send("far", "90000")
                .send("a", "10")
                .send("b", "30")
                .send("c", "5")
                .send("c", null);
        advance(9_999);
        driver.crashAndRestore();
        assertThat(out()).isEmpty();

        advance(1);
        driver.crash();
        assertThat(driver.records(OUT)).containsExactly(StreamRecord.of("a", "10", 10_000));
        assertThat(driver.view("notes").scan().count().block(PATIENCE)).isEqualTo(3);

        advance(90_000_000);
        assertThat(out()).containsExactly("a=10", "b=null", "far=null");
        assertThat(driver.view("notes").scan().count().block(PATIENCE)).isZero();
    }

    @Test
    void rowsFromBeforeAStoreHadAnExpiryExpireToo() {
        Store<String, String> plain = Store.of("seen", STRINGS, STRINGS).queryable();
        builder.stream(IN).process("p", () -> keeping(plain), plain);
        start().send("old", "1", 100);

        Topology.Builder next = Topology.builder();
        next.stream(IN).process("p", () -> keeping(SEEN), SEEN);
        driver.redeploy(next.build());
        driver.input(IN).send("new", "2", 124);
        assertThat(driver.view("seen").scan().map(Row::key).toIterable()).containsExactlyInAnyOrder("old", "new");
        driver.input(IN).send("new", "3", 125);
        assertThat(driver.view("seen").scan().map(Row::key).toIterable()).containsExactly("new");
    }

    @Test
    void rowsThatWerePutWhileAStoreHadNoExpiryGetAWholeTimeToLive() {
        Store<String, String> plain = Store.of("seen", STRINGS, STRINGS).queryable();
        Store<String, String> expiring = plain.expireAfter(Duration.ofSeconds(10), TimeDomain.WALL_CLOCK);
        builder.stream(IN).process("p", () -> keeping(expiring), expiring);
        start().send("again", "1", 0);
        deployKeeping(plain);
        advance(20_000);
        driver.input(IN).send("again", "2", 0).send("meanwhile", "3", 0);

        deployKeeping(expiring);
        advance(9_999);
        driver.crashAndRestore();
        assertThat(seenKeys()).containsExactly("again", "meanwhile");
        advance(1);
        assertThat(seenKeys()).isEmpty();
    }

    @Test
    void deadlinesOfOneClockAreNotReadByTheOther() {
        builder.stream(IN).process("p", () -> keeping(SEEN), SEEN);
        start().send("a", "1", 100);
        advance(60_000);

        deployKeeping(SEEN.expireAfter(Duration.ofSeconds(10), TimeDomain.WALL_CLOCK));
        advance(9_999);
        assertThat(seenKeys()).containsExactly("a");

        deployKeeping(SEEN);
        driver.input(IN).send("b", "2", 125);
        assertThat(seenKeys()).containsExactly("b");
    }

    @Test
    void aChangedTimeToLiveHoldsForTheRowsThatAreThere() {
        Store<String, String> lasting = SEEN.expireAfter(Duration.ofDays(1), TimeDomain.STREAM_TIME);
        builder.stream(IN).process("p", () -> keeping(SEEN), SEEN);
        start().send("a", "1", 100);
        deployKeeping(lasting);
        driver.input(IN).send("b", "2", 200);
        assertThat(seenKeys()).containsExactly("a", "b");

        deployKeeping(SEEN);
        driver.input(IN).send("c", "3", 225);
        assertThat(seenKeys()).containsExactly("c");
    }

    @Test
    void aRestartRenewsNoDeadline() {
        builder.stream(IN).process("p", () -> keeping(SEEN), SEEN);
        start().send("a", "1", 100).send("b", "2", 124);
        driver.crashAndRestore();
        driver.input(IN).send("b", "3", 125);

        assertThat(seenKeys()).containsExactly("b");
    }

    @Test
    void aRepartitionChangesNoTimeout() {
        builder.stream(IN)
                .map((id, event) -> new KeyValue<>(event.substring(0, 2), event.substring(3)))
                .withKeySerde(STRINGS)
                .withValueSerde(STRINGS)
                .process("settlement", Settlement::new, DUE)
                .to(OUT);
        TestInput<String, String> in = start(options -> options.partitions(3));
        List<String> expected = new ArrayList<>();
        driver.holdCommits();
        backlog(() -> {
            for (int i = 10; i < 40; i++) {
                Instant time = Instant.EPOCH.plus(Duration.ofHours(2L * i));
                in.send("a" + i, i + " authorized", time);
                in.send("b" + i, i + " settled", time.plusSeconds(3_599 + i % 2));
                in.send("c" + i, i + " settled", time.plusSeconds(4_000));
                expected.add(i + (i % 2 == 0 ? "=settled in time" : "=overdue"));
            }
        });
        driver.releaseCommits();
        advance(5_000);

        assertThat(out()).containsExactlyInAnyOrderElementsOf(expected);
    }

    @Test
    void afterARepartitionARecordFindsNothingThatHasExpiredByItsTime() {
        Processor<String, String, String, String> processor = (record, context) -> {
            context.forward(record.withValue(context.store(SEEN).get("all") + " "
                    + (context.timeline(RECENT).last("all", null) != null)));
            context.store(SEEN).put("all", record.value());
            context.timeline(RECENT).add("all", record.value(), record.time());
        };
        builder.stream(IN)
                .selectKey((key, value) -> "all", STRINGS)
                .process("p", () -> processor, SEEN, RECENT)
                .to(OUT);
        start(options -> options.partitions(3))
                .send("a", "1", 100)
                .send("a", "2", 114)
                .send("a", "3", 129)
                .send("a", "4", 154);

        assertThat(out()).containsExactly("all=null false", "all=1 true", "all=2 false", "all=null false");
    }

    private void deployKeeping(Store<String, String> store) {
        Topology.Builder next = Topology.builder();
        next.stream(IN).process("p", () -> keeping(store), store);
        driver.redeploy(next.build());
    }

    private Iterable<Object> seenKeys() {
        return driver.view("seen").scan().map(Row::key).collectList().block(PATIENCE);
    }

    private static Processor<String, String, String, String> keeping(Store<String, String> store) {
        return (record, context) -> context.store(store).put(record.key(), record.value());
    }

    @Test
    void aLookupFindsWhatAJoinWouldOnABacklogAcrossARepartition() {
        KTable<String, String> limits = builder.table("limits", topic("limits"));
        Processor<String, String, String, String> check = (record, context) ->
                context.forward(record.withValue(record.value() + " of " + context.lookup(limits, record.key())));
        builder.stream(IN)
                .selectKey((id, card) -> card, STRINGS)
                .process("check", () -> check, limits)
                .to(OUT);
        TestInput<String, String> in = start(options -> options.partitions(3).partitions("limits", 2));
        Random random = new Random(1);
        Map<String, String> model = new HashMap<>();
        List<StreamRecord<String, String>> expected = new ArrayList<>();
        driver.holdCommits();
        backlog(() -> {
            for (int time = 0; time < 300; time++) {
                String card = "c" + random.nextInt(5);
                if (random.nextInt(3) == 0) {
                    driver.input(topic("limits"))
                            .send(card, model.compute(card, (key, old) -> "" + random.nextInt(99)), time);
                } else {
                    in.send("p" + time, card, time);
                    expected.add(StreamRecord.of(card, card + " of " + model.get(card), time));
                }
            }
        });
        driver.crashAndRestore();
        driver.releaseCommits();

        assertThat(driver.records(OUT)).containsExactlyInAnyOrderElementsOf(expected);
    }

    @Test
    void onlyAGlobalTableIsReadByAnotherKey() {
        KTable<String, String> local = builder.table("local", topic("codes"));
        GlobalKTable<String, String> global = builder.globalTable("global", topic("codes"));
        Processor<String, String, String, String> check = (record, context) -> {
            context.forward(record.withValue(context.lookup(global, record.value())));
            context.forward(record.withValue(context.lookup(local, record.value())));
        };
        builder.stream(IN).process("check", () -> check, local, global).to(OUT);
        TestInput<String, String> in = startWithDeadLetters();
        driver.input(topic("codes")).send("no", "Norway");
        in.send("a", "no");

        assertThat(out()).containsExactly("a=Norway");
        assertThat(deadLetter().get("message")).contains("looks up another key", "use a global table");
    }

    @Test
    void timersNeedAnActionAndOneOwner() {
        builder.stream(IN).process("p", () -> keeping(SEEN), SEEN, DUE);
        assertThatThrownBy(this::start).hasStackTraceContaining("when timers 'due' fire. Call context.onTimer");

        Topology.Builder shared = Topology.builder();
        shared.stream(IN).process("p", Settlement::new, DUE, SEEN, RECENT);
        shared.stream(IN).process("q", Settlement::new, DUE, SEEN, RECENT);
        assertThatThrownBy(shared::build)
                .hasMessageContainingAll("timers 'due' is given to both", "Store 'seen'", "Timeline 'recent'");
    }

    @Test
    void eventTimeCanComeFromAnInstantInTheValue() {
        builder.stream(IN.withEventTime(Instant::parse)).to(OUT);
        start().send("a", "2026-03-01T12:00:00.0019Z").send("a", null, 7);

        assertThat(driver.records(OUT))
                .extracting(StreamRecord::time)
                .containsExactly(Instant.parse("2026-03-01T12:00:00.001Z"), Instant.ofEpochMilli(7));
    }
}
