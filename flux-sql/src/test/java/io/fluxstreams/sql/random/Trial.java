package io.fluxstreams.sql.random;

import io.fluxstreams.TestDriver;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.sql.Sql;
import io.fluxstreams.sql.random.Input.Change;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.window.Windowed;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serdes;
import reactor.test.scheduler.VirtualTimeScheduler;

/** All that one seed decides: a query, the partition counts, and a history of changes, commits and a crash. */
final class Trial {
    private static final long START = 100_000;
    private static final int CHANGES = 36;

    private final long seed;
    private final RandomQuery query;
    private final int partitions;
    private final Map<Input, Integer> counts = new EnumMap<>(Input.class);
    private final boolean cached;

    /** Each is a {@link Change} or an {@link Action}. */
    private final List<Object> history = new ArrayList<>();

    private boolean sawRows;

    private enum Action {
        COMMIT,
        CRASH,
        RESTORE,
        CHECK
    }

    Trial(long seed) {
        this.seed = seed;
        Random random = new Random(new SplittableRandom(seed).nextLong());
        query = new RandomQuery(random);
        partitions = 2 + random.nextInt(2);
        boolean uneven = random.nextInt(5) == 0;
        query.inputs().forEach(input -> counts.put(input, uneven ? 1 + random.nextInt(4) : partitions));
        cached = random.nextInt(4) > 0;
        List<Input> changing = new ArrayList<>(query.inputs());
        if (changing.remove(Input.FIXED)) {
            for (int i = 0; i < 8; i++) {
                history.add(Input.FIXED.change(random, i));
            }
        }
        history.add(Action.CHECK);
        int crashAt = 6 + random.nextInt(CHANGES - 6);
        for (int i = 1; i <= CHANGES; i++) {
            history.add(changing.get(random.nextInt(changing.size())).change(random, START + 500L * i));
            if (i == crashAt) {
                history.add(random.nextBoolean() ? Action.CRASH : Action.RESTORE);
            } else if (random.nextInt(7) == 0) {
                history.add(Action.COMMIT);
            }
            if (i % (CHANGES / 2) == 0) {
                history.add(Action.CHECK);
            }
        }
    }

    /** Null if all went well, or else the fault, if asked with the shortest history found that still has one. */
    String run(Connection duckDb, boolean shorten) {
        String fault = fault(history, duckDb);
        if (fault == null) {
            return null;
        }
        List<Object> shortest = history;
        for (int i = history.size() - 2; shorten && i >= 0 && !fault.contains("Exception"); i--) {
            List<Object> shorter = new ArrayList<>(shortest);
            // The first check is also what completes the fixed table.
            if (shorter.remove(i) != Action.CHECK || i != history.indexOf(Action.CHECK)) {
                String other = fault(shorter, duckDb);
                shortest = other == null ? shortest : shorter;
                fault = other == null ? fault : other;
            }
        }
        return "Seed " + seed + ", partitions " + counts + " and else " + partitions + (cached ? "" : ", no cache")
                + "\n" + query.ours() + "\n" + fault + "\n" + shortest;
    }

    /** Whether there was ever anything to compare. */
    boolean sawRows() {
        return sawRows;
    }

    private String fault(List<Object> steps, Connection duckDb) {
        Map<Input, Map<Object, List<Object>>> rows = new EnumMap<>(Input.class);
        counts.keySet().forEach(input -> rows.put(input, new HashMap<>()));
        VirtualTimeScheduler clock = VirtualTimeScheduler.create();
        try {
            Sql sql = Sql.create().execute("SET 'sql.semantics' = 'standard';");
            counts.forEach((input, count) -> sql.execute(input.declaration(count)));
            sql.execute(query.ours());
            try (TestDriver driver = driver(sql, clock)) {
                driver.holdCommits();
                for (Object step : steps) {
                    if (step instanceof Change change) {
                        driver.input(Topic.of(change.input().toString(), Serdes.String(), Serdes.String()))
                                .send(change.key(), change.value(), change.time());
                        rows.get(change.input())
                                .compute(change.identity(), (key, old) -> change.deletes() ? null : change.row());
                    } else if (step == Action.CRASH) {
                        driver.crash();
                    } else if (step == Action.RESTORE) {
                        driver.crashAndRestore();
                    } else if (step == Action.COMMIT) {
                        driver.commit();
                    } else {
                        driver.releaseCommits();
                        clock.advanceTimeBy(Duration.ofSeconds(1));
                        String difference = compare(sql, driver, expected(rows, duckDb));
                        if (difference != null) {
                            return difference;
                        }
                        driver.holdCommits();
                    }
                }
            }
            return null;
        } catch (RuntimeException | SQLException | AssertionError | StackOverflowError e) {
            Throwable cause = e;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            return e + (cause == e ? "" : "\nCaused by " + cause) + "\n at "
                    + Stream.of(cause.getStackTrace()).limit(3).toList();
        }
    }

    private TestDriver driver(Sql sql, VirtualTimeScheduler clock) {
        TestDriver.Builder builder = TestDriver.builder(sql.topology())
                .partitions(partitions)
                .scheduler(clock)
                .settings(settings -> cached ? settings : settings.set("statestore.cache.max.bytes", "0"));
        counts.forEach((input, count) -> builder.partitions(input.toString(), count));
        return builder.create();
    }

    private String compare(Sql sql, TestDriver driver, List<String> expected) {
        sawRows |= !expected.isEmpty();
        List<String> written = written(sql, driver);
        if (!written.equals(expected)) {
            return "The topic has " + written + "\nDuckDB gives  " + expected;
        }
        List<String> pulled = query.isStream()
                ? expected
                : sql.query(driver.app(), Row.class, "SELECT " + String.join(", ", query.columns()) + " FROM result")
                        .map(row -> text(row::get))
                        .collectSortedList()
                        .block();
        return expected.equals(pulled) ? null : "A pull query gives " + pulled + "\nDuckDB gives       " + expected;
    }

    private List<String> written(Sql sql, TestDriver driver) {
        boolean windowed = sql.describe(query.isStream() ? "SHOW STREAMS" : "SHOW TABLES").stream()
                .anyMatch(source -> source.get("NAME").equals("RESULT") && source.get("WINDOW") != null);
        Topic<?, Row> topic = windowed
                ? sql.windowedTopic("RESULT", Row.class, Row.class)
                : sql.topic("RESULT", Row.class, Row.class);
        Map<Object, String> rows = new HashMap<>();
        for (StreamRecord<byte[], byte[]> record :
                driver.records(Topic.of(topic.name(), Serdes.ByteArray(), Serdes.ByteArray()))) {
            Object key = record.key() == null
                    ? null
                    : topic.keySerde().deserializer().deserialize(topic.name(), record.key());
            Row keys = (Row) (key instanceof Windowed<?> inWindow ? inWindow.key() : key);
            Row values = record.value() == null
                    ? null
                    : topic.valueSerde().deserializer().deserialize(topic.name(), record.value());
            rows.compute(
                    query.isStream() ? new Object() : ByteBuffer.wrap(record.key()),
                    (identity, old) -> values == null
                            ? null
                            : text(name -> values.type().indexOf(name) >= 0
                                    ? values.get(name)
                                    : keys == null ? null : keys.get(name)));
        }
        return rows.values().stream().sorted().toList();
    }

    private List<String> expected(Map<Input, Map<Object, List<Object>>> rows, Connection duckDb) throws SQLException {
        String text = query.theirs(rows.entrySet().stream()
                .map(input -> input.getKey().with(input.getValue().values()))
                .toList());
        List<String> expected = new ArrayList<>();
        try (Statement statement = duckDb.createStatement();
                ResultSet result = statement.executeQuery(text)) {
            while (result.next()) {
                Map<String, Object> row = new HashMap<>();
                for (String column : query.columns()) {
                    row.put(column.toUpperCase(Locale.ROOT), result.getObject(column));
                }
                expected.add(text(row::get));
            }
        } catch (SQLException e) {
            throw new SQLException("DuckDB refuses seed " + seed + ": " + text, e);
        }
        return expected.stream().sorted().toList();
    }

    /** Equal numbers have one text, whatever their types. */
    private String text(Function<String, Object> row) {
        return query.columns().stream()
                .map(column -> row.apply(column.toUpperCase(Locale.ROOT)))
                .map(value -> value instanceof Number
                        ? new BigDecimal(value.toString()).stripTrailingZeros().toPlainString()
                        : value == null ? "null" : "'" + value + "'")
                .collect(Collectors.joining(" ", "(", ")"));
    }
}
