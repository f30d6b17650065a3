package io.fluxstreams.nexmark;

import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.function.Function;
import org.duckdb.DuckDBAppender;
import org.duckdb.DuckDBConnection;
import org.jspecify.annotations.Nullable;

/** The input in DuckDB, which says what each query must give. */
final class Reference implements AutoCloseable {
    private final DuckDBConnection database;

    Reference(Generator input) throws SQLException {
        Properties settings = new Properties();
        settings.setProperty("autoinstall_known_extensions", "false");
        settings.setProperty("jdbc_stream_results", "true");
        database = (DuckDBConnection) DriverManager.getConnection("jdbc:duckdb:", settings);
        try (Statement statement = database.createStatement()) {
            statement.execute(Query.sources("duckdb"));
        }
        Map<Event.Kind, DuckDBAppender> tables = new EnumMap<>(Event.Kind.class);
        for (Event.Kind kind : Event.Kind.values()) {
            tables.put(kind, database.createAppender(DuckDBConnection.DEFAULT_SCHEMA, kind.topic));
        }
        input.forEach(event -> append(Objects.requireNonNull(tables.get(event.kind())), event));
        for (DuckDBAppender table : tables.values()) {
            table.close();
        }
    }

    /** Runs a query. The function makes an empty result with the columns that it is given. */
    Result answer(Query query, Function<List<String>, Result> empty) throws SQLException {
        try (Statement statement = database.createStatement();
                ResultSet rows = statement.executeQuery(query.text("duckdb"))) {
            List<String> columns = new ArrayList<>();
            for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                columns.add(rows.getMetaData().getColumnLabel(i));
            }
            Result result = empty.apply(columns);
            while (rows.next()) {
                Map<String, @Nullable Object> row = new HashMap<>();
                for (int i = 0; i < columns.size(); i++) {
                    row.put(columns.get(i), rows.getObject(i + 1));
                }
                result.append(row);
            }
            return result;
        }
    }

    @Override
    public void close() throws SQLException {
        database.close();
    }

    private static void append(DuckDBAppender table, Event event) {
        try {
            table.beginRow();
            for (Object value : event.values()) {
                if (value instanceof Long number) {
                    table.append(number.longValue());
                } else {
                    table.append((String) value);
                }
            }
            table.endRow();
        } catch (SQLException e) {
            throw new IllegalStateException("DuckDB refuses " + event, e);
        }
    }
}
