package io.fluxstreams.sql.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.internal.session.Session;
import io.fluxstreams.sql.server.internal.catalog.CatalogEntry;
import io.fluxstreams.sql.server.internal.catalog.CatalogState;
import io.fluxstreams.sql.server.internal.catalog.Planning;
import io.fluxstreams.sql.server.internal.catalog.Replay;
import io.fluxstreams.sql.server.internal.catalog.StoredPlan;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server that lacks a function which earlier statements used. */
public class ReplayTest {
    private static final Map<String, String> WITH_FUNCTION = Map.of("flux.sql.functions", Functions.class.getName());
    private static final String TABLE = "CREATE OR REPLACE TABLE t AS SELECT k, SUM(%s) AS n FROM s GROUP BY k;";

    /** The class that is removed. */
    public static final class Functions {
        private Functions() {}

        @SqlFunction
        public static int twice(int n) {
            return 2 * n;
        }
    }

    /** In each script, $ and @ create the table with and without the function, which only the last statement frees. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "$ DROP TABLE t",
                "$ TERMINATE CTAS_T; DROP TABLE IF EXISTS t",
                "$ CREATE INDEX i ON t (n); DROP INDEX i; CREATE INDEX j ON t (n); DROP TABLE t",
                "$ CREATE TABLE u AS SELECT * FROM t; CREATE TABLE IF NOT EXISTS t AS SELECT k, COUNT(*) FROM s GROUP BY k; TERMINATE ALL; DROP TABLE u; DROP TABLE t",
                "$ PAUSE ALL; @",
                "$ CREATE INDEX i ON t (n); CREATE INDEX j ON t (n DESC); DROP INDEX i; @",
                "@ CREATE INDEX i ON t (n); $ @",
                "$ CREATE TABLE u AS SELECT * FROM t; CREATE VIEW v AS SELECT n FROM t; @",
                "@ PAUSE CTAS_T; CREATE TABLE u AS SELECT * FROM t; $ @",
                "CREATE STREAM c AS SELECT * FROM s; INSERT INTO c WITH (QUERY_ID = 'q') SELECT k, twice(n) AS n FROM s; TERMINATE q",
                "CREATE VIEW v AS SELECT k, twice(n) AS n FROM s; CREATE STREAM c AS SELECT * FROM v; DROP VIEW v; DROP STREAM c",
                "CREATE VIEW v AS SELECT twice(n) AS n FROM s; CREATE OR REPLACE VIEW v AS SELECT n FROM s"
            })
    void itGetsTheSameCatalogOnceNothingNeedsTheFunction(String script) {
        Planning planning = planning(WITH_FUNCTION);
        Replay with = new Replay(planning);
        Replay without = new Replay(planning(Map.of()));
        List<String> missing = new ArrayList<>();
        String all = "CREATE STREAM s (k INT KEY, n INT) WITH (KAFKA_TOPIC = 's', VALUE_FORMAT = 'JSON');"
                + script.replace("$", TABLE.formatted("twice(n)")).replace("@", TABLE.formatted("n"));
        for (String text : all.split(";", 0)) {
            CatalogEntry entry = entry(with.state(), planning, text.strip(), Map.of());
            with.apply(entry);
            without.apply(entry);
            missing.add(without.missing());
            assertThat(without.queries()).containsExactlyInAnyOrderElementsOf(with.queries());
        }

        assertThat(missing.get(missing.size() - 2)).contains("cannot be planned");
        assertThat(without.missing()).isNull();
        assertThat(without.state().statements()).isEqualTo(with.state().statements());
        assertThat(without.state().session().catalog().sources())
                .isEqualTo(with.state().session().catalog().sources());
        assertThat(without.state().queries().values()).allMatch(query -> query.refusal() == null);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "TABLE t AS SELECT k, SUM(%s) AS n FROM s GROUP BY k",
                "TABLE t WITH (EXPIRE_AFTER = '1 DAYS', WRAP_SINGLE_VALUE = false) AS SELECT n + 1 AS `a ``key`, MAX(%s) AS n FROM s GROUP BY n + 1",
                "TABLE t WITH (FORMAT = 'DELIMITED', VALUE_DELIMITER = '|') AS SELECT k, SUM(%s) AS n FROM s WINDOW SESSION (1 HOUR) GROUP BY k",
                "STREAM t WITH (TIMESTAMP = 'ts') AS SELECT k, %s AS n, ROWTIME AS ts, ARRAY[STRUCT(m := MAP('a' := 1.5))] AS deep FROM s"
            })
    void whatIsBuiltOnAReplacedQueryKeepsItsPlan(String definition) {
        Planning planning = planning(WITH_FUNCTION);
        Replay with = new Replay(planning);
        Replay without = new Replay(planning(Map.of()));
        boolean indexed = definition.startsWith("TABLE") && !definition.contains("WINDOW");
        for (String text : List.of(
                "CREATE STREAM s (k INT KEY, n INT) WITH (KAFKA_TOPIC = 's', VALUE_FORMAT = 'JSON')",
                "CREATE " + definition.formatted("twice(n)"),
                "CREATE TABLE u AS SELECT n, COUNT(*) AS c FROM t GROUP BY n",
                indexed ? "CREATE INDEX i ON t (n)" : "PAUSE ALL",
                "CREATE OR REPLACE " + definition.formatted("n"),
                indexed ? "DROP INDEX i" : "RESUME ALL")) {
            CatalogEntry entry = entry(with.state(), planning, text, Map.of("sql.semantics", "standard"));
            with.apply(entry);
            without.apply(entry);
            assertThat(without.state().session().catalog())
                    .isEqualTo(with.state().session().catalog());
        }

        assertThat(without.missing()).isNull();
        assertThat(without.state().queries().values()).hasSize(2).allMatch(query -> query.refusal() == null);
    }

    @Test
    void itStartsOnlyOnceTheQueryIsDropped(@TempDir Path directory) {
        Map<String, String> without = TestServer.properties(directory, Map.of());
        Map<String, String> with = new HashMap<>(without);
        with.putAll(WITH_FUNCTION);
        try (TestServer server = TestServer.start(with)) {
            server.ksql(server.createStream("s", "n INT") + "CREATE STREAM c AS SELECT twice(n) AS n FROM s;");
            assertThatThrownBy(() -> TestServer.start(inDirectory(without, directory.resolve("other"))))
                    .hasMessageContaining("C cannot be planned")
                    .hasMessageContaining("no function TWICE");
            server.ksql("DROP STREAM c DELETE TOPIC;");
        }
        try (TestServer server = TestServer.start(without)) {
            assertThat(server.ksql("SHOW STREAMS;").at("/0/streams").findValuesAsString("name"))
                    .containsExactly("S");
            server.ksql("CREATE TYPE later AS INT;");
        }
    }

    private static Map<String, String> inDirectory(Map<String, String> properties, Path directory) {
        Map<String, String> moved = new HashMap<>(properties);
        moved.put("ksql.streams.state.dir", directory.toString());
        return moved;
    }

    private static Planning planning(Map<String, String> properties) {
        return new Planning(new ServerConfig(properties), new SimpleMeterRegistry());
    }

    /** Each plan gets an application of its own, which erases its table. */
    private static CatalogEntry entry(
            CatalogState state, Planning planning, String text, Map<String, String> properties) {
        CatalogEntry bare =
                CatalogEntry.of(state.sequence() + 1, null, CatalogEntry.Action.STATEMENT, text, Map.of(), properties);
        Session session = planning.recording(state, bare, new ArrayList<>());
        CatalogState.run(session, bare, session.parse(text));
        List<StoredPlan> plans = state.changedIn(session).stream()
                .map(query -> new StoredPlan(
                        StoredPlan.VERSION, query.id(), bare.id(), StoredPlan.Layout.of(query), false, true, Map.of()))
                .toList();
        return bare.having(Map.of(), List.of(), plans, List.of());
    }
}
