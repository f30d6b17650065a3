package io.fluxstreams.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.TableIndex;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.WindowedTable;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.join.JoinOn;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.Topic;
import io.fluxstreams.table.Change;
import io.fluxstreams.table.Indexed;
import io.fluxstreams.table.JoinedKey;
import io.fluxstreams.table.SortOrder;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.Watch;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

/** The examples of docs/tables.md. */
class TablesPageTest {
    record Player(String team, long score) {}

    record Coach(String name, String team) {}

    record Spread(Long best, long differentScores) {}

    private static final Topic<String, Player> PLAYERS =
            Topic.of("players", Serdes.String(), JsonSerde.of(Player.class));
    private static final Topic<String, Coach> COACHES = Topic.of("coaches", Serdes.String(), JsonSerde.of(Coach.class));
    private static final Topic<String, String> GAMES = Topic.of("games", Serdes.String(), Serdes.String());
    private static final Topic<String, String> WINS = Topic.of("wins", Serdes.String(), Serdes.String());

    private final Topology.Builder builder = Topology.builder();

    @Test
    void transfersLeadersSpreadsAndLessons() {
        KTable<String, Player> players = builder.table("players", PLAYERS);
        KTable<String, Coach> coaches = builder.table("coaches", COACHES);
        KStream<String, Change<Player>> transfers = players.changes()
                .filter((id, change) -> change.before() != null && change.after() != null)
                .filter((id, change) ->
                        !change.before().team().equals(change.after().team()));
        KTable<String, List<KeyValue<String, Player>>> leaders =
                players.top("leaders", 10, (id, player) -> player.score(), SortOrder.longs());
        KTable<String, List<KeyValue<String, Player>>> bestOfTeam = players.topPerGroup(
                "best-of-team",
                3,
                (id, player) -> player.team(),
                Serdes.String(),
                (id, player) -> player.score(),
                SortOrder.longs());
        KTable<String, Spread> spreads = players.groupBy((id, player) -> player.team(), Serdes.String())
                .aggregate(
                        "spreads",
                        Aggregations.combining(
                                Aggregations.maxOf(Player::score, SortOrder.longs()),
                                Aggregations.countingDistinct(Player::score, SortOrder.longs()),
                                Spread::new));
        KTable<JoinedKey<String, String>, String> lessons = players.joinMany(
                "lessons",
                coaches,
                JoinOn.of((id, player) -> player.team(), (id, coach) -> coach.team(), Serdes.String()),
                (player, coach) -> coach.name() + " coaches a player of " + player.team(),
                Serdes.String());
        List<String> moved = new ArrayList<>();
        transfers.foreach((id, change) -> moved.add(id));

        try (TestDriver driver =
                TestDriver.builder(builder.build()).partitions(3).create()) {
            driver.input(COACHES).send("c", new Coach("Cy", "blue"));
            driver.input(PLAYERS)
                    .send("ann", new Player("red", 9))
                    .send("bob", new Player("red", 5))
                    .send("ann", new Player("blue", 2));

            assertThat(moved).containsExactly("ann");
            assertThat(driver.view(leaders).get("all").block())
                    .extracting(KeyValue::key)
                    .containsExactly("bob", "ann");
            assertThat(driver.view(bestOfTeam).get("red").block())
                    .containsExactly(new KeyValue<>("bob", new Player("red", 5)));
            assertThat(driver.view(spreads).get("red").block()).isEqualTo(new Spread(5L, 1));
            assertThat(driver.view(lessons).get(new JoinedKey<>("ann", "c")).block())
                    .isEqualTo("Cy coaches a player of blue");
        }
    }

    @Test
    void playersByTeamAndScore() {
        KTable<String, Player> players = builder.table("players", PLAYERS);
        TableIndex<String, String, Player> byTeam =
                players.index("by-team", (id, player) -> player.team(), SortOrder.strings());
        TableIndex<Long, String, Player> byScore =
                players.index("by-score", (id, player) -> player.score(), SortOrder.longs());

        try (TestDriver driver =
                TestDriver.builder(builder.build()).partitions(3).create()) {
            FluxStreams app = driver.app();
            driver.input(PLAYERS).send("ann", new Player("red", 9)).send("bob", new Player("blue", 150), 7);
            Flux<Player> red =
                    app.view(byTeam).scan(Selection.key("red").inIndex()).map(Row::value);
            Flux<TableEvent<Indexed<Long, String>, Player>> hundreds = app.view(byScore)
                    .subscribe(Watch.of(Selection.range(100L, 200L).inIndex()));

            assertThat(red.toIterable()).containsExactly(new Player("red", 9));
            assertThat(hundreds.skip(1).take(2).toIterable())
                    .containsExactly(
                            new TableEvent.Upsert<>(new Indexed<>(150L, "bob"), new Player("blue", 150), 7),
                            new TableEvent.Ready<>());
        }
    }

    @Test
    void gamesLostInEachHour() {
        Windows hours = Windows.tumbling(Duration.ofHours(1));
        WindowedTable<String, Long> played =
                builder.stream(GAMES).groupByKey().windowedBy(hours).count("played");
        WindowedTable<String, Long> won =
                builder.stream(WINS).groupByKey().windowedBy(hours).count("won");
        WindowedTable<String, Long> lost = played.leftJoin(won, (games, wins) -> games - (wins == null ? 0 : wins));
        List<Long> losses = new ArrayList<>();
        lost.toStream().foreach((key, count) -> losses.add(count));

        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(GAMES).send("ann", "", 1).send("ann", "", 2);
            driver.input(WINS).send("ann", "", 3);
            assertThat(losses).containsExactly(1L, 2L, 1L);
        }
    }
}
