package io.fluxstreams.table;

import static io.fluxstreams.parity.Parity.OUT;
import static io.fluxstreams.table.Models.LEFT;
import static io.fluxstreams.table.Models.RIGHT;
import static io.fluxstreams.table.OrderedTablesTest.topology;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.WindowedTable;
import io.fluxstreams.parity.Input;
import io.fluxstreams.parity.Inputs;
import io.fluxstreams.parity.Parity;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.window.Windows;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WindowedTableJoinTest {
    private static final Windows TENS = Windows.tumbling(Duration.ofMillis(10));

    @ParameterizedTest
    @ValueSource(strings = {"inner", "left", "outer"})
    void eachChangeIsJoinedToTheOtherSidesWindow(String kind) {
        Windows windows = TENS.withGrace(Duration.ofMillis(30));
        Parity.of(builder -> join(builder, kind, windows, windows))
                .matchesModel(
                        inputs -> model(kind, inputs),
                        Inputs.on("left", "right").keys(2).nullKeys(0).nullValues(0));
    }

    @Test
    void aChangeOfAWindowThatTheOtherSideHasExpiredIsLate() {
        Windows brief = TENS.withRetention(Duration.ofMillis(10));
        try (TestDriver driver = TestDriver.create(topology(builder -> join(builder, "left", brief, brief)))) {
            driver.input(RIGHT).send("a", "", 1);
            driver.input(LEFT).send("a", "", 2);
            driver.input(RIGHT).send("a", "", 50);
            PrintStream err = System.err;
            ByteArrayOutputStream log = new ByteArrayOutputStream();
            System.setErr(new PrintStream(log, true, StandardCharsets.UTF_8));
            try {
                driver.input(LEFT).send("a", "", 3).send("a", "", 51);
            } finally {
                System.setErr(err);
            }

            assertThat(log.toString(StandardCharsets.UTF_8))
                    .contains("topic left, partition 0, offset 1 is late", "47 ms behind", "retention");
            assertThat(driver.records(OUT)).extracting(StreamRecord::value).containsExactly("null>1+1", "null>1+1");
            assertThat(driver.app()
                            .meterRegistry()
                            .get("flux.streams.records.dropped")
                            .tag("reason", "late")
                            .counter()
                            .count())
                    .isEqualTo(1);
        }
    }

    @Test
    void otherWindowsFinalResultsAndTooShortARetentionAreRefused() {
        assertThatThrownBy(
                        () -> topology(builder -> join(builder, "inner", TENS, Windows.tumbling(Duration.ofDays(1)))))
                .hasMessageContaining("Give both the same windows");
        assertThatThrownBy(() -> topology(builder -> join(builder, "inner", TENS, TENS.finalResults())))
                .hasMessageContaining("cogroup them");
        assertThatThrownBy(() -> topology(builder -> join(builder, "left", TENS.withGrace(Duration.ofMillis(5)), TENS)))
                .hasMessageContaining("give that side a longer retention");
    }

    private static void join(Topology.Builder builder, String kind, Windows lefts, Windows rights) {
        WindowedTable<String, Long> left =
                builder.stream(LEFT).groupByKey().windowedBy(lefts).count("l");
        WindowedTable<String, Long> right =
                builder.stream(RIGHT).groupByKey().windowedBy(rights).count("r");
        BiFunction<Long, Long, String> joiner = (l, r) -> l + "+" + r;
        WindowedTable<String, String> joined = switch (kind) {
            case "inner" -> left.join(right, joiner);
            case "left" -> left.leftJoin(right, joiner);
            default -> left.outerJoin(right, joiner);
        };
        joined.changes()
                .mapValues((key, change) -> change.before() + ">" + change.after())
                .selectKey((key, change) -> key.key() + key.window().start(), Parity.STRINGS)
                .to(OUT);
    }

    private static List<StreamRecord<String, String>> model(String kind, List<Input> inputs) {
        Map<String, Long> counts = new HashMap<>();
        Map<String, Long> times = new HashMap<>();
        Map<String, String> joined = new HashMap<>();
        List<StreamRecord<String, String>> out = new ArrayList<>();
        for (Input in : inputs) {
            String key = in.key() + in.timestamp() / 10 * 10;
            counts.merge(in.topic() + key, 1L, Long::sum);
            long time = times.merge(key, in.timestamp(), Math::max);
            Long l = counts.get("left" + key);
            Long r = counts.get("right" + key);
            if (kind.equals("outer") || (l != null && (r != null || kind.equals("left")))) {
                out.add(StreamRecord.of(key, joined.put(key, l + "+" + r) + ">" + l + "+" + r, time));
            }
        }
        return out;
    }
}
