package io.fluxstreams.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.GroupedStream;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.WindowedStream;
import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Row;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;

/** A count's accumulator and a value of 500 have the same serde, and must not be taken for each other. */
@Tag("slow")
class ChangedRepartitionTest {
    private static final Topic<String, Long> INPUT = Topic.of("input", Serdes.String(), Serdes.Long());
    private static final Topic<byte[], byte[]> REPARTITION =
            Topic.of("test-counts-repartition", Serdes.ByteArray(), Serdes.ByteArray());

    private final List<Object> routed = new ArrayList<>();

    @ParameterizedTest
    @CsvSource({"false, false", "true, false", "true, true"})
    void unreadRecordsOfTheOtherKindAreCountedOnce(boolean windowed, boolean accumulators) {
        List<StreamRecord<byte[], byte[]>> unread = unread(windowed, accumulators);

        for (boolean reader : new boolean[] {accumulators, !accumulators}) {
            try (TestDriver later = counting(windowed, reader)) {
                deliver(unread, later);
                later.input(INPUT).send("a", 500L, 0);
                assertThat(later.view("counts").scan().map(Row::value).toIterable())
                        .containsExactly(2L);
            }
        }
    }

    @Test
    void anAccumulatorStopsATaskThatCannotMergeWhateverThePolicy() {
        List<StreamRecord<byte[], byte[]>> unread = unread(false, true);

        try (TestDriver changed = counting(false, false)) {
            assertThatThrownBy(() -> deliver(unread, changed))
                    .hasMessageContainingAll(REPARTITION.name(), "holds an accumulator", "run the earlier topology");
        }
    }

    @Test
    void aLateAccumulatorIsNotRoutedAsIfItWereAValue() {
        List<StreamRecord<byte[], byte[]>> unread = unread(true, true);

        try (TestDriver later = counting(true, false)) {
            later.input(INPUT).send("a", 1L, Duration.ofDays(400).toMillis());
            deliver(unread, later);
            later.input(INPUT).send("a", 7L, 0);

            assertThat(routed).containsExactly(7L);
        }
    }

    private List<StreamRecord<byte[], byte[]>> unread(boolean windowed, boolean accumulators) {
        try (TestDriver earlier = counting(windowed, accumulators)) {
            earlier.input(INPUT).send("a", 500L, 0);
            return earlier.records(REPARTITION);
        }
    }

    private static void deliver(List<StreamRecord<byte[], byte[]>> records, TestDriver driver) {
        driver.app().send(REPARTITION, Flux.fromIterable(records)).blockLast(Installation.PATIENCE);
        driver.commit();
    }

    private TestDriver counting(boolean windowed, boolean accumulators) {
        Topology.Builder builder = Topology.builder();
        GroupedStream<String, Long> grouped = builder.stream(INPUT).groupBy((key, value) -> "all", Serdes.String());
        if (windowed) {
            WindowedStream<String, Long> windows = grouped.windowedBy(Windows.tumbling(Duration.ofDays(1)));
            (accumulators ? windows : windows.onLate(late -> late.foreach((key, value) -> routed.add(value))))
                    .count("counts");
        } else {
            Aggregation<Long, Long, Long> count = Aggregation.of(() -> 0L, (sofar, value) -> sofar + 1, Serdes.Long());
            grouped.aggregate("counts", accumulators ? count.withCommutativeMerge(Long::sum) : count);
        }
        return TestDriver.builder(builder.build())
                .settings(settings -> settings.errorPolicy(ErrorPolicy.skip()))
                .create();
    }
}
