package io.fluxstreams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.ProcessorContext;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.window.Windows;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What time does between records, and what is said of a record that misses it. */
class TimeOnQuietInputTest extends DriverFixture {
    @Test
    void aStreamTimeTimerFiresOnTheIdleTimeoutAndSkipsTheTimesThatAPauseMissed() {
        builder.stream(IN)
                .process("ticker", () -> new Processor<String, String, String, String>() {
                    @Override
                    public void init(ProcessorContext<String, String> context) {
                        context.schedule(
                                Duration.ofSeconds(10),
                                TimeDomain.STREAM_TIME,
                                time -> context.forward(StreamRecord.of("tick", "" + time, time)));
                    }

                    @Override
                    public void process(
                            StreamRecord<String, String> record, ProcessorContext<String, String> context) {}
                })
                .to(OUT);
        start(options -> options.settings(settings -> settings.set("time.idle.timeout.ms", 1000)))
                .send("k", "v", 4_000);

        advance(5_999);
        assertThat(out()).containsExactly("tick=4000");
        advance(1);
        driver.app().pause();
        advance(100_000);
        driver.app().resume();
        advance(1_000);
        assertThat(out()).containsExactly("tick=4000", "tick=10000", "tick=111000");
    }

    @Test
    void lateRecordsAreLoggedWithTheirOriginAndLatenessAtABoundedRate() {
        builder.stream(IN)
                .groupByKey()
                .windowedBy(Windows.tumbling(Duration.ofSeconds(1)))
                .count("seconds");
        var in = start();
        PrintStream original = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, UTF_8));
        try {
            in.send("k", "v", 5_000);
            IntStream.range(0, 100).forEach(i -> in.send("k", "v", 1_250));
            advance(10_000);
            in.send("k", "v", 1_250);
        } finally {
            System.setErr(original);
        }

        List<String> lines = log.toString(UTF_8)
                .lines()
                .filter(line -> line.contains("is late"))
                .toList();
        assertThat(lines).hasSize(6);
        assertThat(lines.get(0)).contains("topic in, partition 0, offset 1", "'seconds'", "3750 ms behind");
        assertThat(lines.get(5)).contains("offset 101", "101 late records");
        assertThat(dropped("late")).isEqualTo(101);
    }
}
