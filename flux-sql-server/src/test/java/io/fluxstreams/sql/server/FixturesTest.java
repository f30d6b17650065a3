package io.fluxstreams.sql.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.fluxstreams.registry.LocalRegistry;
import io.fluxstreams.sql.server.internal.catalog.CatalogEntry;
import io.fluxstreams.sql.server.internal.catalog.CatalogState;
import io.fluxstreams.sql.server.internal.catalog.Deployment;
import io.fluxstreams.sql.server.internal.catalog.Planning;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.testsupport.ReleaseFixtures;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The catalog of every release replays to the plans that it stored. A planner that renames state fails here. */
class FixturesTest {
    /** It is empty, so a replay that asked it would fail. */
    private static final LocalRegistry REGISTRY = LocalRegistry.start();

    @AfterAll
    static void stop() {
        REGISTRY.close();
    }

    static List<Path> releases() {
        return ReleaseFixtures.having("catalog.jsonl");
    }

    @ParameterizedTest
    @MethodSource("releases")
    void aCatalogReplaysToItsStoredPlans(Path release) throws IOException {
        CatalogState state = replay(release, line -> line);

        assertThat(state.queries().values())
                .allSatisfy(query -> assertThat(query.refusal()).isNull())
                .noneMatch(Deployment::erasing)
                .extracting(query -> query.query().sink().name() + (query.paused() ? " paused" : ""))
                .containsExactly(
                        "LARGE",
                        "HOURLY paused",
                        "LOCATED",
                        "PAIRED",
                        "CITIES",
                        "NEIGHBOURS",
                        "BEST",
                        "ACTIVE",
                        "TOTALS",
                        "PEOPLE");
        assertThat(state.session().catalog().sources().get("INFERRED").valueType())
                .isEqualTo(state.session().catalog().sources().get("ORDERS").valueType());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            "HOURLY-aggregate-             | "HOURLY-other-                 | stored with [HOURLY-other-
            "timestamp":"PLACED"           | "timestamp":"ID"               | timestamp=ID
            "windowMillis":3600000         | "windowMillis":1               | windowMillis=1,
            "version":1,"id":"CTAS_HOURLY" | "version":2,"id":"CTAS_HOURLY" | Upgrade this server
            """)
    void aQueryThatIsNowPlannedOtherwiseIsRefusedAlone(String stored, String other, String why) throws IOException {
        CatalogState state =
                replay(releases().get(0), line -> line.contains("CTAS_HOURLY") ? line.replace(stored, other) : line);

        assertThat(state.queries().values())
                .filteredOn(query -> query.refusal() != null)
                .singleElement()
                .satisfies(query -> assertThat(query.refusal()).contains("CTAS_HOURLY", why));
    }

    @Test
    void aLaterOrAForeignEntryIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        replay(releases().get(0), line -> line.replace("FXQC\",\"version\":1", "FXQC\",\"version\":2")))
                .withMessageContaining("(FXQC) of version 2");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> replay(releases().get(0), line -> "text"))
                .withMessageContaining("no catalog entry");
    }

    private static CatalogState replay(Path release, UnaryOperator<String> change) throws IOException {
        Planning planning = new Planning(
                new ServerConfig(Map.of("ksql.schema.registry.url", REGISTRY.url())), new SimpleMeterRegistry());
        CatalogState state = CatalogState.empty(planning);
        for (String line : Files.readAllLines(release.resolve("catalog.jsonl"))) {
            state = state.after(CatalogEntry.decode(change.apply(line).getBytes(UTF_8)), planning);
        }
        return state;
    }
}
