package io.fluxstreams.window;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.WindowedTable;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.Selection;
import java.time.Duration;
import java.time.Instant;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

/** The examples of docs/time.md. */
class TimeExamplesTest {
    @Test
    void viewsPerMinute() {
        Topic<String, String> pageViews = Topic.of("page-views", Serdes.String(), Serdes.String());
        Topic<String, String> lateViews = Topic.of("late-views", Serdes.String(), Serdes.String());
        Topology.Builder builder = Topology.builder();

        Duration minute = Duration.ofMinutes(1);
        Windows windows =
                Windows.tumbling(minute).withGrace(Duration.ofSeconds(5)).withRetention(Duration.ofDays(1));

        WindowedTable<String, Long> views = builder.stream(pageViews)
                .groupBy((page, user) -> user, Serdes.String())
                .windowedBy(windows)
                .onLate(late -> late.to(lateViews))
                .count("views-per-minute");
        views.to(Topic.of("view-counts", WindowedSerdes.time(Serdes.String(), minute), Serdes.Long()));

        try (TestDriver app = TestDriver.create(builder.build())) {
            Instant noon = Instant.EPOCH.plus(Duration.ofHours(12));
            for (long second : new long[] {-1, 1, 2, 65, 3}) {
                app.input(pageViews).send("home", "u1", noon.plusSeconds(second).toEpochMilli());
            }

            Flux<Row<Windowed<String>, Long>> sinceNoon =
                    app.view(views).scan(Selection.key("u1").inWindows(noon, null));

            assertThat(sinceNoon.map(Row::value).collectList().block()).containsExactly(2L, 1L);
            assertThat(app.records(lateViews))
                    .containsExactly(
                            StreamRecord.of("u1", "u1", noon.plusSeconds(3).toEpochMilli()));
        }
    }
}
