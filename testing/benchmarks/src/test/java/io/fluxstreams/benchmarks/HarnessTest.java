package io.fluxstreams.benchmarks;

import static io.fluxstreams.benchmarks.Event.bytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.fluxstreams.samples.host.Workspace;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@Tag("slow")
class HarnessTest {
    /** Expects one record more than there is. */
    static final class OffByOne extends Count {
        @Override
        public Consumer<Event> model(Tally expected) {
            expected.increment(bytes("key-0"));
            return super.model(expected);
        }
    }

    @Test
    @Timeout(value = 6, unit = TimeUnit.MINUTES)
    void everySideAgreesWithTheModelAndAWrongCountIsNoticed() throws Exception {
        BenchOptions options = new BenchOptions();
        options.guarantees = List.of(Guarantee.EXACTLY_ONCE_V2);
        options.pairs = 1;
        options.warmUps = 0;
        options.records = 2_000L;
        options.commitMillis = 200;
        options.jvmFlags = List.of("-XX:TieredStopAtLevel=1");
        StringWriter out = new StringWriter();

        try (Workspace workspace = new Workspace(null)) {
            Bench bench = new Bench(options, workspace, new PrintWriter(out));
            new Race("wordcount", new WordCount()).run(bench);
            assertThat(bench.allAgreed()).isTrue();

            options.sides = List.of(Side.BARE);
            new Race("wrong", new OffByOne()).run(bench);
            assertThat(bench.allAgreed()).isFalse();
        }

        List<JsonNode> lines =
                out.toString().lines().map(JsonMapper.shared()::readTree).toList();
        assertThat(lines)
                .extracting(line -> line.get("results_agree").asBoolean())
                .containsExactly(true, false);
        assertThat(lines.get(0).propertyNames())
                .contains("workload", "guarantee", "flux_per_s", "peer_per_s", "bare_per_s", "ratio")
                .contains("flux_cpu_ns_per_record", "peer_cpu_ns_per_record");
        assertThat(List.of("flux_poll_ns", "flux_commit_ns", "flux_network_ns"))
                .allSatisfy(
                        thread -> assertThat(lines.get(0).path(thread).asLong()).isPositive());
    }

    @Test
    void theBusiestThreadOfALaneCapsTheModel() {
        var threads = Map.of(
                ThreadTimes.Role.POLL, 500_000L,
                ThreadTimes.Role.COMMIT, 200_000L,
                ThreadTimes.Role.NETWORK, 100_000L,
                ThreadTimes.Role.JIT, 750_000L);
        Run.Result run = new Run.Result(1_000, 1, Duration.ofMillis(2), threads, OptionalLong.empty(), true);
        JsonNode line = Race.summarize(Bench.line("w", Guarantee.AT_LEAST_ONCE), Map.of(Side.FLUX, List.of(run)));
        assertThat(List.of("flux_poll_ns", "flux_lane_cap_per_s", "flux_model_16_cores"))
                .extracting(name -> line.get(name).asDouble())
                .containsExactly(500.0, 2_000_000.0, 10.0);
    }

    @Test
    void theRatioIsTheMedianOfThePairs() {
        JsonNode line = Race.summarize(
                Bench.line("w", Guarantee.AT_LEAST_ONCE),
                Map.of(Side.FLUX, runs(900, 400, 600), Side.PEER, runs(100, 200, 120)));
        assertThat(List.of("flux_per_s", "peer_per_s", "ratio", "ratio_min", "ratio_max"))
                .extracting(name -> line.get(name).asDouble())
                .containsExactly(600.0, 120.0, 5.0, 2.0, 9.0);
    }

    @Test
    void aTallyOfAStreamNoticesLossRepeatsAndOrderWithinAKeyOnly() {
        Tally.Digest right = stream("a1", "b1", "a2");
        assertThat(stream("b1", "a1", "a2")).isEqualTo(right);
        assertThat(List.of(stream("a2", "b1", "a1"), stream("a1", "b1"), stream("a1", "b1", "a2", "a2")))
                .doesNotContain(right);
    }

    @Test
    void aTallyKeepsItsRowsAsItGrows() {
        Tally counted = new Tally();
        Tally stated = new Tally();
        for (int i = 0; i < 20_000; i++) {
            counted.increment(bytes("key-" + i % 10_000));
            stated.set(bytes("key-" + i / 2), new byte[] {0, 0, 0, 0, 0, 0, 0, 2});
        }
        assertThat(counted.digest()).isEqualTo(stated.digest());
        assertThat(counted.digest().keys()).isEqualTo(10_000);
    }

    @Test
    void aTallyForgetsADeletedRowAndNoOther() {
        Tally thinned = new Tally();
        Tally rest = new Tally();
        for (int i = 0; i < 20_000; i++) {
            thinned.increment(bytes("key-" + i));
        }
        for (int i = 0; i < 30_000; i += 2) {
            thinned.set(bytes("key-" + i), null);
        }
        for (int i = 1; i < 20_000; i += 2) {
            thinned.increment(bytes("key-" + i));
            rest.set(bytes("key-" + i), Wire.longs(2));
        }
        assertThat(thinned.digest()).isEqualTo(rest.digest());
    }

    @Test
    void zipfDrawsARankInInverseProportion() {
        Zipf zipf = new Zipf(100);
        double[] drawn = new double[100];
        for (long index = 0; index < 1_000_000; index++) {
            drawn[zipf.rank(index)]++;
        }
        for (int rank = 1; rank < drawn.length; rank++) {
            assertThat(drawn[rank]).isCloseTo(drawn[0] / (rank + 1), withinPercentage(10));
        }
    }

    @Test
    void aRunIsResizedOnlyWhenItWasTooShortOrFarTooLong() {
        Sizes sizes = new Sizes(null);
        assertThat(sizes.next("r", 10, 77)).isEqualTo(77);
        sizes.record("r", 1000, 5);
        assertThat(sizes.next("r", 10, 77)).isEqualTo(2500);
        sizes.record("r", 1000, 12);
        assertThat(sizes.next("r", 10, 77)).isEqualTo(1000);
        sizes.record("r", 1000, 50);
        assertThat(sizes.next("r", 10, 77)).isEqualTo(250);
    }

    private static Tally.Digest stream(String... records) {
        Tally tally = new Tally();
        for (String record : records) {
            tally.append(bytes(record.substring(0, 1)), bytes(record.substring(1)));
        }
        return tally.digest();
    }

    private static List<Run.Result> runs(long... rates) {
        return Arrays.stream(rates)
                .mapToObj(rate -> new Run.Result(rate, 1, Duration.ofSeconds(1), OptionalLong.empty(), true))
                .toList();
    }
}
