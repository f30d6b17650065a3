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
import java.util.List;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;

/** A count's accumulator and a value of 500 have the same serde, and must not be taken for each other. */
class ChangedRepartitionTest {
    private static final Topic<String, Long> INPUT = Topic.of("input", Serdes.String(), Serdes.Long());
    private static final Topic<byte[], byte[]> REPARTITION =
            Topic.of("test-counts-repartition", Serdes.ByteArray(), Serdes.ByteArray());

    @ParameterizedTest
    @CsvSource({
        "false, false, holds a value",
        "false, true, holds an accumulator",
        "true, false, holds a value",
        "true, true, holds an accumulator"
    })
    void unreadRecordsOfTheOtherKindStopTheTaskWhateverThePolicy(boolean windowed, boolean accumulators, String cause) {
        List<StreamRecord<byte[], byte[]>> unread;
        try (TestDriver earlier = counting(windowed, accumulators)) {
            earlier.input(INPUT).send("a", 500L);
            unread = earlier.records(REPARTITION);
        }

        try (TestDriver same = counting(windowed, accumulators)) {
            deliver(unread, same);
            assertThat(same.view("counts").scan().map(Row::value).toIterable()).containsExactly(1L);
        }
        try (TestDriver changed = counting(windowed, !accumulators)) {
            assertThatThrownBy(() -> deliver(unread, changed))
                    .hasMessageContainingAll(REPARTITION.name(), cause, "run the earlier topology");
        }
    }

    private static void deliver(List<StreamRecord<byte[], byte[]>> records, TestDriver driver) {
        driver.app().send(REPARTITION, Flux.fromIterable(records)).blockLast(Installation.PATIENCE);
        driver.commit();
    }

    private static TestDriver counting(boolean windowed, boolean accumulators) {
        Topology.Builder builder = Topology.builder();
        GroupedStream<String, Long> grouped = builder.stream(INPUT).groupBy((key, value) -> "all", Serdes.String());
        if (windowed) {
            WindowedStream<String, Long> windows = grouped.windowedBy(Windows.tumbling(Duration.ofDays(1)));
            (accumulators ? windows : windows.onLate(late -> late.foreach((key, value) -> {}))).count("counts");
        } else {
            Aggregation<Long, Long, Long> count = Aggregation.of(() -> 0L, (sofar, value) -> sofar + 1, Serdes.Long());
            grouped.aggregate("counts", accumulators ? count.withCommutativeMerge(Long::sum) : count);
        }
        return TestDriver.builder(builder.build())
                .settings(settings -> settings.errorPolicy(ErrorPolicy.skip()))
                .create();
    }
}
