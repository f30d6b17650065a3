package io.fluxstreams.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.query.client.QueryClient;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableView;
import io.fluxstreams.window.Window;
import io.fluxstreams.window.Windowed;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

@Tag("slow")
class WindowedRowsTest {
    private static final Topic<String, String> CLICKS = Topic.of("clicks", Serdes.String(), Serdes.String());

    private TestDriver driver;
    private QueryServer server;
    private Http http;

    @BeforeEach
    void countTwoKeysInThreeWindows() {
        Topology.Builder builder = Topology.builder();
        builder.stream(CLICKS)
                .groupByKey()
                .windowedBy(Windows.tumbling(Duration.ofSeconds(1))
                        .withGrace(Duration.ZERO)
                        .withRetention(Duration.ofMinutes(1)))
                .count("w");
        driver = TestDriver.builder(builder.build()).partitions(3).create();
        for (long time = 0; time < 3_000; time += 1_000) {
            driver.input(CLICKS).send("a", "", time).send("b", "", time);
        }
        server = QueryServer.start(
                        driver.app(), QueryOptions.defaults().withPort(0).exposeAll())
                .block();
        http = new Http(server.uri());
    }

    @AfterEach
    void stop() {
        server.stop().block();
        driver.close();
    }

    @Test
    void aLookupGivesAPageOfTheKeysWindows() {
        assertThat(http.get("/tables").body()).contains("\"kind\":\"windowed\"");
        assertThat(http.get("/tables/w/rows/a?since=1000&until=1970-01-01T00:00:02Z")
                        .body())
                .isEqualTo("{\"rows\":[{\"key\":\"a\",\"window\":{\"start\":1000,\"end\":2000},\"value\":1,"
                        + "\"timestamp\":1000}],\"next\":null}");
        assertThat(http.get("/tables/w/rows/none").body()).isEqualTo("{\"rows\":[],\"next\":null}");
        String cursor = http.get("/tables/w/rows/a?limit=2").json().get("next").asString();
        assertThat(windows("/tables/w/rows/a?cursor=" + cursor)).containsExactly("a@2000");
    }

    @Test
    void aScanGoesByKeyAndThenByWindow() {
        assertThat(windows("/tables/w/rows?since=1000")).containsExactly("a@1000", "a@2000", "b@1000", "b@2000");
        assertThat(windows("/tables/w/rows?from=b&until=1")).containsExactly("b@0");
        assertThat(windows("/tables/w/rows?since=2000&until=1000")).isEmpty();
    }

    @Test
    void aWindowThatExpiresIsDeleted() {
        try (Events events = http.events("/tables/w/changes?key=a&until=1000")) {
            assertThat(events.until("ready")).containsExactly("reset:initial", "a=1", "ready");
            driver.input(CLICKS).send("a", "", 600_000);
            assertThat(events.next())
                    .isEqualTo(new Events.Event("delete", "{\"key\":\"a\",\"window\":{\"start\":0,\"end\":1000}}"));
        }
    }

    @Test
    void theClientReadsWindowsAsTheApplicationDoes() {
        TableView<Windowed<String>, Long> remote =
                QueryClient.create(server.uri()).windowedTable("w", String.class, Long.class);
        TableView<Windowed<String>, Long> local = driver.app().view("w");
        for (TableView<Windowed<String>, Long> view : List.of(remote, local)) {
            assertThat(view.get(new Windowed<>("b", new Window(1_000, 2_000))).block())
                    .isEqualTo(1);
            assertThat(view.get(new Windowed<>("b", new Window(1_000, 1_500))).block())
                    .isNull();
            assertThat(view.scan(Selection.key("a").inWindows(Instant.ofEpochSecond(2), Instant.MAX))
                            .collectList()
                            .block())
                    .containsExactly(new Row<>(new Windowed<>("a", new Window(2_000, 3_000)), 1L, 2_000, false));
        }
    }

    private List<String> windows(String target) {
        JsonNode rows = http.get(target).json().get("rows");
        return rows.valueStream()
                .map(row -> row.get("key").asString() + "@" + row.at("/window/start"))
                .toList();
    }
}
