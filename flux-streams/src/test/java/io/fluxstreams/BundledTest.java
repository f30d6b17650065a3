package io.fluxstreams;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.Topic;
import io.fluxstreams.window.Windows;
import java.time.Period;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A bundled stream sends fewer records through its repartitions, and gives the same results. */
class BundledTest extends DriverFixture {
    static List<Windows> windows() {
        return List.of(
                Windows.tumbling(ofMillis(10)),
                Windows.tumbling(ofMillis(10)).withOffset(ofMillis(3)),
                Windows.hopping(ofMillis(10), ofMillis(4)),
                Windows.hopping(ofMillis(10), ofMillis(4)).withOffset(ofMillis(1)),
                Windows.calendar(Period.ofDays(1), ZoneOffset.UTC),
                Windows.session(ofMillis(1)),
                Windows.sliding(ofMillis(5)));
    }

    @ParameterizedTest
    @MethodSource("windows")
    void windowsHaveTheSameRows(Windows shape) {
        Windows windows = shape.withGrace(ofMillis(900));
        var plain = byValue(builder.stream(IN)).windowedBy(windows).count("plain");
        var bundled = byValue(builder.stream(IN).bundled()).windowedBy(windows).count("bundled");
        TestInput<String, String> in = start(options -> options.partitions(2));
        Random random = new Random(1);

        for (int round = 0; round < 2; round++) {
            backlog(() -> random.ints(300, 0, 60)
                    .forEach(time -> in.send("k" + random.nextInt(9), "v" + random.nextInt(3), time)));
            driver.crashAndRestore();
        }

        assertThat(rows(bundled)).isNotEmpty().isEqualTo(rows(plain));
        assertThat(sent("bundled")).isLessThan(sent("plain") / 4);
    }

    @Test
    void everyLateRecordIsCounted() {
        var counts = byValue(builder.stream(IN).bundled())
                .windowedBy(Windows.hopping(ofMillis(20), ofMillis(10)).withGrace(ofMillis(0)))
                .count("counts");
        TestInput<String, String> in = start();
        in.send("k", "a", 105);
        advance(1_000);

        backlog(() -> List.of(1, 2, 3, 95, 96, 101, 102).forEach(time -> in.send("k", "a", time)));

        assertThat(dropped("late")).isEqualTo(3);
        assertThat(dropped("partly-late")).isEqualTo(2);
        assertThat(rows(counts).values()).containsExactlyInAnyOrder(5L, 3L);
    }

    @Test
    void anOperatorThatSeesEveryUpdateStillDoes() {
        byValue(builder.stream(IN).bundled())
                .windowedBy(Windows.tumbling(ofMillis(10)))
                .count("counts")
                .toStream()
                .map((window, count) -> new KeyValue<>(window.key(), count.toString()))
                .to(OUT);
        TestInput<String, String> in = start();

        backlog(() -> List.of(1, 2, 3).forEach(time -> in.send("k", "a", time)));

        assertThat(out()).containsExactly("a=1", "a=2", "a=3");
    }

    private static GroupedStream<String, String> byValue(KStream<String, String> stream) {
        return stream.groupBy((key, value) -> value, STRINGS);
    }

    private int sent(String name) {
        String topic = driver.app().settings().applicationId() + "-" + name + "-repartition";
        return driver.records(Topic.of(topic, Serdes.ByteArray(), Serdes.ByteArray()))
                .size();
    }
}
