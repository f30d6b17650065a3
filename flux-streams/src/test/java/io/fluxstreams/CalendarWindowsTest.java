package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.parity.Input;
import io.fluxstreams.parity.Inputs;
import io.fluxstreams.parity.Parity;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.Selection;
import io.fluxstreams.window.Window;
import io.fluxstreams.window.Windowed;
import io.fluxstreams.window.WindowedSerdes;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.Period;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Windows with an offset, and in a time zone. */
class CalendarWindowsTest extends DriverFixture {
    private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");
    private static final Windows DAYS = Windows.calendar(Period.ofDays(1), BERLIN);

    @ParameterizedTest
    @CsvSource({
        "P1D, Europe/Berlin, PT0S, 2026-03-29T12:00:00Z, 2026-03-28T23:00:00Z, 2026-03-29T22:00:00Z",
        "P1D, Europe/Berlin, PT0S, 2026-10-25T22:59:59Z, 2026-10-24T22:00:00Z, 2026-10-25T23:00:00Z",
        "P1D, Europe/Berlin, PT6H, 2026-03-29T03:59:59Z, 2026-03-28T05:00:00Z, 2026-03-29T04:00:00Z",
        // 02:30 is skipped, and then shown twice.
        "P1D, Europe/Berlin, PT2H30M, 2026-03-29T01:00:00Z, 2026-03-29T01:00:00Z, 2026-03-30T00:30:00Z",
        "P1D, Europe/Berlin, PT2H30M, 2026-10-25T01:10:00Z, 2026-10-25T00:30:00Z, 2026-10-26T01:30:00Z",
        // There was no midnight, and no 30 December.
        "P1D, America/Sao_Paulo, PT0S, 2018-11-04T03:00:00Z, 2018-11-04T03:00:00Z, 2018-11-05T02:00:00Z",
        "P1D, Pacific/Apia, PT0S, 2011-12-30T10:00:00Z, 2011-12-30T10:00:00Z, 2011-12-31T10:00:00Z",
        "P1W, UTC, PT0S, 2026-03-29T23:59:59Z, 2026-03-23T00:00:00Z, 2026-03-30T00:00:00Z",
        "P1W, UTC, PT-24H, 2026-03-29T00:00:00Z, 2026-03-29T00:00:00Z, 2026-04-05T00:00:00Z",
        "P1M, Asia/Kolkata, PT0S, 2024-02-29T18:29:59Z, 2024-01-31T18:30:00Z, 2024-02-29T18:30:00Z",
        "P3M, America/New_York, PT0S, 2026-02-01T00:00:00Z, 2026-01-01T05:00:00Z, 2026-04-01T04:00:00Z",
        "P1Y, Europe/Berlin, PT0S, 1970-01-01T00:00:00Z, 1970-01-01T00:00:00Z, 1970-12-31T23:00:00Z"
    })
    void aTimeFallsIntoItsWindow(
            Period period, ZoneId zone, Duration offset, Instant time, Instant start, Instant end) {
        assertThat(Windows.calendar(period, zone).withOffset(offset).windowAt(time))
                .isEqualTo(Window.of(start, end));
    }

    @Test
    void windowsLieEndToEndInEveryZone() {
        for (String zone : ZoneId.getAvailableZoneIds()) {
            Windows days = Windows.calendar(Period.ofDays(1), ZoneId.of(zone)).withOffset(Duration.ofMinutes(90));
            Window window = days.windowAt(Instant.parse("2011-01-01T00:00:00Z"));
            for (int day = 0; day < 366; day++) {
                Window next = days.windowAt(window.endTime());
                if (next.start() != window.end()
                        || !days.windowAt(window.endTime().minusMillis(1)).equals(window)) {
                    throw new AssertionError(zone + ": " + window + " is followed by " + next);
                }
                window = next;
            }
            assertThat(days.windowAt(Instant.MAX).end()).isEqualTo(Long.MAX_VALUE);
        }
    }

    @ParameterizedTest
    @CsvSource({"2026-03-25T00:00:00Z", "2026-10-21T00:00:00Z"})
    void finalCountsOfDaysMatchAModel(Instant from) {
        long grace = Duration.ofMinutes(30).toMillis();
        LongFunction<List<Input>> inputs = seed -> Inputs.on("a").step(10).disorder(20).nullKeys(0).apply(seed).stream()
                .map(in -> new Input("a", in.key(), in.value(), from.toEpochMilli() + in.timestamp() * 900_000))
                .toList();
        counting(DAYS.withGrace(Duration.ofMillis(grace)).finalResults())
                .matchesModel(
                        input -> finalCounts(input, grace, time -> {
                            LocalDate day = LocalDate.ofInstant(Instant.ofEpochMilli(time), BERLIN);
                            return List.of(Window.of(
                                    day.atStartOfDay(BERLIN).toInstant(),
                                    day.plusDays(1).atStartOfDay(BERLIN).toInstant()));
                        }),
                        inputs);
    }

    @ParameterizedTest
    @CsvSource({"20, 20, 7", "20, 20, -3", "30, 10, 4", "25, 10, 19"})
    void finalCountsWithAnOffsetMatchAModel(long size, long advance, long offset) {
        long first = Math.floorMod(offset, advance) - advance;
        counting(Windows.hopping(Duration.ofMillis(size), Duration.ofMillis(advance))
                        .withOffset(Duration.ofMillis(offset))
                        .withGrace(Duration.ofMillis(5))
                        .finalResults())
                .seeds(2)
                .matchesModel(
                        input -> finalCounts(
                                input,
                                5,
                                time -> LongStream.iterate(first, start -> start <= time, start -> start + advance)
                                        .filter(start -> time < start + size)
                                        .mapToObj(start -> new Window(Math.max(0, start), start + size))
                                        .toList()),
                        Inputs.on("a").nullKeys(0));
    }

    private static Parity counting(Windows windows) {
        return Parity.of(ours -> ours.stream(topic("a"))
                .groupByKey()
                .windowedBy(windows)
                .count("counts")
                .toStream()
                .map((key, count) -> new KeyValue<>(key.key(), key.window() + " " + count))
                .to(OUT));
    }

    private static List<StreamRecord<String, String>> finalCounts(
            List<Input> input, long grace, LongFunction<List<Window>> windows) {
        List<StreamRecord<String, String>> out = new ArrayList<>();
        TreeMap<Windowed<String>, List<Long>> open = new TreeMap<>(
                Comparator.comparingLong((Windowed<String> key) -> key.window().end())
                        .thenComparing(Windowed::key));
        long now = 0;
        for (Input in : input) {
            now = Math.max(now, in.timestamp());
            while (!open.isEmpty() && open.firstKey().window().end() + grace <= now) {
                Windowed<String> key = open.firstKey();
                List<Long> times = open.remove(key);
                out.add(StreamRecord.of(key.key(), key.window() + " " + times.size(), Collections.max(times)));
            }
            for (Window window : windows.apply(in.timestamp())) {
                if (window.end() + grace > now) {
                    open.computeIfAbsent(new Windowed<>(in.key(), window), key -> new ArrayList<>())
                            .add(in.timestamp());
                }
            }
        }
        return out;
    }

    @Test
    void aShortDayIsQueriedAndKeptFromItsStart() {
        Windows days =
                Windows.calendar(Period.ofDays(1), ZoneId.of("Europe/Berlin")).withRetention(Duration.ofDays(2));
        WindowedTable<String, Long> counts =
                builder.stream(IN).groupByKey().windowedBy(days).count("counts");
        counts.to(Topic.of("days", WindowedSerdes.session(STRINGS), Serdes.Long()));
        Instant midnight = Instant.parse("2026-03-28T23:00:00Z");
        TestInput<String, String> in =
                start().send("a", "1", midnight).send("a", "2", midnight.plus(Duration.ofHours(23)));
        Windowed<String> sunday = new Windowed<>("a", days.windowAt(midnight));

        in.send("b", "3", midnight.plus(Duration.ofDays(2)).minusMillis(1));
        assertThat(driver.view(counts).get(sunday).block(PATIENCE)).isEqualTo(1);
        assertThat(driver.view(counts)
                        .scan(Selection.key("a").inWindows(midnight, midnight.plusMillis(1)))
                        .toIterable())
                .extracting(Row::key)
                .containsExactly(sunday);

        in.send("b", "4", midnight.plus(Duration.ofDays(2)));
        assertThat(driver.view(counts)
                        .scan(Selection.key("a").inWindows(null, null))
                        .toIterable())
                .extracting(row -> row.key().window().startTime())
                .containsExactly(sunday.window().endTime());
        assertThat(driver.records(Topic.of("days", WindowedSerdes.session(STRINGS), Serdes.Long())))
                .extracting(StreamRecord::value)
                .containsOnly(1L, 2L);
    }

    @Test
    void aLongDayIsKeptUntilItHasClosed() {
        WindowedTable<String, Long> counts = builder.stream(IN)
                .groupByKey()
                .windowedBy(DAYS.withRetention(Duration.ofDays(1)))
                .count("counts");
        Instant midnight = Instant.parse("2026-10-24T22:00:00Z");
        Windowed<String> sunday = new Windowed<>("a", DAYS.windowAt(midnight));
        TestInput<String, String> in = start().send("a", "1", midnight);

        in.send("a", "2", midnight.plus(Duration.ofHours(25)).minusMillis(1));
        assertThat(driver.view(counts).get(sunday).block(PATIENCE)).isEqualTo(2);
        in.send("a", "3", midnight.plus(Duration.ofHours(25)));
        assertThat(driver.view(counts).get(sunday).block(PATIENCE)).isNull();
    }

    @Test
    void anotherZonePeriodOrOffsetIsRefused() {
        Windows hours = Windows.tumbling(Duration.ofHours(1));
        Windows shifted = hours.withOffset(Duration.ofMinutes(30));
        List<Windows> all = List.of(
                DAYS,
                DAYS.withOffset(Duration.ofHours(6)),
                Windows.calendar(Period.ofDays(1), ZoneId.of("UTC")),
                Windows.calendar(Period.ofMonths(1), BERLIN),
                hours,
                shifted,
                hours.withOffset(Duration.ofMinutes(15)));
        for (Windows before : all) {
            for (Windows after : all) {
                try (TestDriver running = TestDriver.create(countsIn(before))) {
                    running.input(IN).send("a", "1");
                    if (before.equals(after)) {
                        running.redeploy(countsIn(after.withGrace(Duration.ofHours(1))));
                    } else {
                        assertThatThrownBy(() -> running.redeploy(countsIn(after)))
                                .hasStackTraceContaining("Table 'counts' now has " + after);
                    }
                }
            }
        }
    }

    @Test
    void daysAreJoinedOnlyToDaysOfTheSameZoneAndOffset() {
        Windows days = DAYS.withRetention(Duration.ofDays(2));
        WindowedTable<String, Long> left =
                builder.stream(IN).groupByKey().windowedBy(days).count("left");
        left.join(builder.stream(topic("b")).groupByKey().windowedBy(days).count("right"), (l, r) -> l + "+" + r)
                .toStream()
                .selectKey((key, value) -> key.key(), STRINGS)
                .to(OUT);
        Instant midnight = Instant.parse("2026-03-28T23:00:00Z");
        TestInput<String, String> in = start();
        driver.input(topic("b")).send("a", "1", midnight).send("z", "2", midnight.plus(Duration.ofHours(47)));
        in.send("a", "3", midnight);
        driver.input(topic("b")).send("z", "4", midnight.plus(Duration.ofDays(2)));
        in.send("a", "5", midnight);
        assertThat(out()).containsExactly("a=1+1");
        assertThat(dropped("late")).isEqualTo(1);

        for (Windows other :
                List.of(DAYS.withOffset(Duration.ofHours(1)), Windows.calendar(Period.ofDays(1), ZoneOffset.UTC))) {
            Topology.Builder unlike = Topology.builder();
            GroupedStream<String, String> grouped = unlike.stream(IN).groupByKey();
            grouped.windowedBy(DAYS)
                    .count("left")
                    .join(grouped.windowedBy(other).count("right"), Long::sum);
            assertThatThrownBy(unlike::build).hasMessageContaining("Give both the same windows");
        }
    }

    @Test
    void definitionsThatMakeNoSenseAreRefused() {
        assertThatThrownBy(() -> Windows.calendar(Period.of(0, 1, 1), BERLIN)).hasMessageContaining("P1M1D is neither");
        assertThatThrownBy(() -> Windows.calendar(Period.ZERO, BERLIN)).hasMessageContaining("is neither");
        assertThatThrownBy(() -> DAYS.withOffset(Duration.ofDays(1))).hasMessageContaining("too long");
        assertThatThrownBy(() -> Windows.session(Duration.ofHours(1)).withOffset(Duration.ofMinutes(1)))
                .hasMessageContaining("can have no offset");
    }

    private static Topology countsIn(Windows windows) {
        Topology.Builder topology = Topology.builder();
        topology.stream(IN).groupByKey().windowedBy(windows).count("counts");
        return topology.build();
    }
}
