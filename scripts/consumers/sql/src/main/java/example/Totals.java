package example;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.config.Settings;
import io.fluxstreams.sql.Sql;
import io.fluxstreams.view.TableEvent;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;

/** Runs {@code totals.sql}, and prints Ada's total once it covers her orders. */
public final class Totals {
    public record Total(String customer, long cents) {}

    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private Totals() {}

    /** The arguments are the bootstrap servers and a directory for state. */
    public static void main(String[] args) throws IOException {
        Sql sql;
        try (InputStream script = Totals.class.getResourceAsStream("/totals.sql")) {
            sql = Sql.create().execute(script);
        }
        Settings settings =
                Settings.builder("sql-totals", args[0]).stateDir(Path.of(args[1])).build();

        FluxStreams app = FluxStreams.create(sql.topology(), settings);
        try {
            FluxStreams.createTopics(settings, sql.topics())
                    .then(app.start())
                    .thenMany(sql.sendValues(app))
                    .blockLast(PATIENCE);
            sql.subscribe(app, Total.class, "SELECT * FROM totals WHERE cents >= 350 EMIT CHANGES")
                    .any(event -> event instanceof TableEvent.Upsert)
                    .block(PATIENCE);
            System.out.println(sql.query(app, Total.class, "SELECT * FROM totals WHERE customer = ?", "ada")
                    .blockLast(PATIENCE));
        } finally {
            app.stop().block(PATIENCE);
        }
    }
}
