package io.fluxstreams.sql.random;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Random queries over random inserts, updates and deletes, on several partitions and with crashes, give the rows that
 * DuckDB gives. {@code -Dsql.random.count=20000} runs more, and {@code -Dsql.random.seed=N} starts at another seed.
 */
@Tag("slow")
class RandomQueriesTest {
    private static final long FIRST = Long.getLong("sql.random.seed", 0);
    private static final int COUNT = Integer.getInteger("sql.random.count", 300);

    /** Shortening a history runs it again for each of its steps, so only the first few faults get that. */
    private static final int MOST_SHORTENED = 10;

    private static final int PROGRESS_EVERY = 250;

    @Test
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void equalDuckDb() throws SQLException {
        Map<Long, String> faults = new TreeMap<>();
        int withRows = 0;
        try (Connection duckDb = connect()) {
            for (long seed = FIRST; seed < FIRST + COUNT; seed++) {
                Trial trial = new Trial(seed);
                String fault = trial.run(duckDb, faults.size() < MOST_SHORTENED);
                if (fault != null) {
                    System.out.println(fault + "\n");
                    faults.put(seed, fault);
                }
                withRows += trial.sawRows() ? 1 : 0;
                if ((seed + 1 - FIRST) % PROGRESS_EVERY == 0 || seed + 1 == FIRST + COUNT) {
                    System.out.println("Ran seeds " + FIRST + " to " + seed + ", of which " + withRows
                            + " gave rows. Failed: " + faults.keySet());
                }
            }
        }

        assertThat(faults.values()).as("faults of the seeds " + faults.keySet()).isEmpty();
        assertThat(withRows).as("queries that gave rows").isGreaterThanOrEqualTo(COUNT * 2 / 3);
    }

    /** Longer runs have failed on these. */
    @ParameterizedTest
    @ValueSource(longs = {1071, 1868, 2323, 3635})
    void rareQueriesEqualDuckDb(long seed) throws SQLException {
        try (Connection duckDb = connect()) {
            assertThat(new Trial(seed).run(duckDb, true)).isNull();
        }
    }

    private static Connection connect() throws SQLException {
        Properties settings = new Properties();
        settings.setProperty("autoinstall_known_extensions", "false");
        settings.setProperty("threads", "1");
        return DriverManager.getConnection("jdbc:duckdb:", settings);
    }
}
