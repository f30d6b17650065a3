package io.fluxstreams.query;

import static io.fluxstreams.query.Http.escape;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.join.JoinOn;
import io.fluxstreams.query.client.QueryClient;
import io.fluxstreams.record.Topic;
import io.fluxstreams.table.JoinedKey;
import io.fluxstreams.table.SortOrder;
import java.util.List;
import java.util.UUID;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The rows of a many-to-many join, by their keys over HTTP. */
class JoinedKeyRoutesTest {
    private static final Serde<UUID> UNTYPED = Serdes.serdeFrom(
            (topic, id) -> Serdes.UUID().serializer().serialize(topic, id),
            (topic, bytes) -> Serdes.UUID().deserializer().deserialize(topic, bytes));
    private static final Topic<Long, String> PLAYERS = Topic.of("players", Serdes.Long(), Serdes.String());
    private static final Topic<UUID, String> COACHES = Topic.of("coaches", UNTYPED, Serdes.String());
    private static final UUID COACH = new UUID(1, 2);
    private static final String PAIR = "{\"left\":1,\"right\":\"" + COACH + "\"}";

    private final TestDriver driver;
    private QueryServer server;

    JoinedKeyRoutesTest() {
        Topology.Builder builder = Topology.builder();
        builder.table("players", PLAYERS)
                .leftJoinMany(
                        "lessons",
                        builder.table("coaches", COACHES),
                        JoinOn.of((id, team) -> team, (id, team) -> team, Serdes.String()),
                        (player, coach) -> player + "+" + coach,
                        Serdes.String())
                .index("by-text", (key, text) -> text, SortOrder.strings());
        driver = TestDriver.builder(builder.build()).partitions(4).create();
        driver.input(PLAYERS).send(1L, "red", 7).send(2L, "blue", 7);
        driver.input(COACHES).send(COACH, "red", 7);
    }

    @AfterEach
    void stop() {
        server.stop().block();
        driver.close();
    }

    @Test
    void aRowIsFoundByItsKeyAsRowsShowIt() {
        Http http = serve(QueryOptions.defaults().withKeyType("coaches", UUID.class));
        assertThat(http.get("/tables/lessons/rows/" + escape(PAIR)).body())
                .isEqualTo("{\"key\":" + PAIR + ",\"value\":\"red+red\",\"timestamp\":7}");
        assertThat(http.get("/tables/lessons/rows/" + escape("{\"left\":2,\"right\":null}"))
                        .body())
                .contains("blue+null");
        assertThat(http.get("/tables/lessons/rows/" + escape("{\"left\":1}")).status())
                .isEqualTo(404);
        assertThat(http.get("/tables/by-text/rows?key=" + escape("{\"index\":\"red+red\",\"key\":" + PAIR + "}"))
                        .body())
                .contains("\"value\":\"red+red\"");
        assertThat(QueryClient.create(server.uri())
                        .table("lessons", JoinedKey.class, String.class)
                        .get(new JoinedKey<>(1L, COACH))
                        .block())
                .isEqualTo("red+red");
    }

    @Test
    void whatIsNoKeyIsRefused() {
        Http http = serve(QueryOptions.defaults());
        for (String text : List.of("1", "[]", "{", "{\"lfet\":1}", "{\"left\":\"x\"}")) {
            assertThat(http.get("/tables/lessons/rows?key=" + escape(text)).problem())
                    .contains("400", "is not a key of table 'lessons'");
        }
        assertThat(http.get("/tables/lessons/rows?prefix=1").problem()).contains("400", "no prefixes");
        assertThat(http.get("/tables/lessons/rows/" + escape(PAIR)).problem()).contains("400", "withKeyType");
    }

    private Http serve(QueryOptions options) {
        server =
                QueryServer.start(driver.app(), options.exposeAll().withPort(0)).block();
        return new Http(server.uri());
    }
}
