package io.fluxstreams.window;

import static io.fluxstreams.parity.Parity.topic;
import static io.fluxstreams.window.WindowParityTest.label;
import static java.time.Duration.ofMillis;

import io.fluxstreams.parity.Input;
import io.fluxstreams.parity.Inputs;
import io.fluxstreams.record.StreamRecord;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Final results against naive recomputation, with no cache to speak of, so that every row comes from the store. */
@Tag("slow")
class WindowModelTest {
    private record Session(String key, long start, long end, int count) {}

    @ParameterizedTest
    @CsvSource({"6, 0, 6", "6, 20, 100000", "3, 60, 63"})
    void aClosedSessionIsNeverJoinedWhateverTheRetention(long gap, long grace, long retention) {
        Windows windows = Windows.session(ofMillis(gap))
                .withGrace(ofMillis(grace))
                .withRetention(ofMillis(retention))
                .finalResults();
        WindowParityTest.ours(builder -> builder.stream(topic("a"))
                        .groupByKey()
                        .windowedBy(windows)
                        .count("t"))
                .driver(driver -> driver.settings(settings -> settings.cacheBytes(0)))
                .seeds(Integer.getInteger("seeds", 3))
                .matchesModel(
                        input -> sessions(input, gap, grace),
                        Inputs.on("a").count(400).keys(2).nullKeys(0).step(3).disorder(80));
    }

    @Test
    void slidingWindowsHoldExactlyTheirRecordsWhileNoneIsLate() {
        Windows windows = Windows.sliding(ofMillis(12)).withGrace(ofMillis(30)).finalResults();
        LongFunction<List<Input>> inputs = seed -> Stream.concat(
                        Inputs.on("a").count(300).keys(2).nullKeys(0).nullValues(0).disorder(30).apply(seed).stream(),
                        Stream.of(new Input("a", "end", "", 1_000_000)))
                .toList();
        WindowParityTest.ours(builder -> builder.stream(topic("a"))
                        .groupByKey()
                        .windowedBy(windows)
                        .reduce("t", (x, y) -> x + "," + y))
                .driver(driver -> driver.settings(settings -> settings.cacheBytes(0)))
                .seeds(Integer.getInteger("seeds", 3))
                .matchesModel(input -> sliding(input.subList(0, input.size() - 1), 12), inputs);
    }

    private static List<StreamRecord<String, String>> sessions(List<Input> input, long gap, long grace) {
        List<StreamRecord<String, String>> results = new ArrayList<>();
        List<Session> open = new ArrayList<>();
        long time = -1;
        for (Input record : input) {
            long t = record.timestamp();
            time = Math.max(time, t);
            long firstOpenEnd = time - gap - grace;
            open.sort(Comparator.comparingLong(Session::end).thenComparing(Session::key));
            while (!open.isEmpty() && open.get(0).end() < firstOpenEnd) {
                Session closed = open.remove(0);
                results.add(StreamRecord.of(
                        label(closed.key(), closed.start(), closed.end()), "" + closed.count(), closed.end()));
            }
            List<Session> near = open.stream()
                    .filter(s -> s.key().equals(record.key()) && s.start() - gap <= t && t <= s.end() + gap)
                    .toList();
            Session merged = near.stream()
                    .reduce(
                            new Session(record.key(), t, t, 1),
                            (x, y) -> new Session(
                                    x.key(),
                                    Math.min(x.start(), y.start()),
                                    Math.max(x.end(), y.end()),
                                    x.count() + y.count()));
            if (merged.end() >= firstOpenEnd) {
                open.removeAll(near);
                open.add(merged);
            }
        }
        return results;
    }

    private static List<StreamRecord<String, String>> sliding(List<Input> input, long difference) {
        TreeSet<Session> windows =
                new TreeSet<>(Comparator.comparingLong(Session::start).thenComparing(Session::key));
        for (Input record : input) {
            for (long start : List.of(Math.max(0, record.timestamp() - difference), record.timestamp() + 1)) {
                windows.add(new Session(record.key(), start, start + difference, 0));
            }
        }
        List<StreamRecord<String, String>> results = new ArrayList<>();
        for (Session window : windows) {
            List<Input> inside = input.stream()
                    .filter(r -> r.key().equals(window.key())
                            && window.start() <= r.timestamp()
                            && r.timestamp() <= window.end())
                    .toList();
            if (!inside.isEmpty()) {
                results.add(StreamRecord.of(
                        label(window.key(), window.start(), window.end()),
                        inside.stream().map(Input::value).collect(Collectors.joining(",")),
                        inside.stream().mapToLong(Input::timestamp).max().orElseThrow()));
            }
        }
        return results;
    }
}
