package io.fluxstreams.benchmarks;

import java.io.File;
import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Chooses how much input keeps a side busy for the time wanted, from how its last run went. That is remembered beside
 * the jar, which spares the next benchmark its trial runs. It is only ever a first guess: no result depends on it.
 */
final class Sizes {
    private static final Logger LOG = LoggerFactory.getLogger(Sizes.class);

    private final Properties lastRuns = new Properties();
    private final @Nullable Path file;

    Sizes(@Nullable Path file) {
        this.file = file;
        if (file != null && Files.exists(file)) {
            try (Reader reader = Files.newBufferedReader(file)) {
                lastRuns.load(reader);
            } catch (IOException | IllegalArgumentException e) {
                LOG.debug("Cannot read {}", file, e);
            }
        }
    }

    static Sizes besideTheJar() {
        String classPath = System.getProperty("java.class.path");
        return new Sizes(
                classPath.endsWith("benchmarks.jar") && !classPath.contains(File.pathSeparator)
                        ? Path.of(classPath).resolveSibling("bench-sizes.properties")
                        : null);
    }

    long next(String runner, int seconds, long probe) {
        String last = lastRuns.getProperty(runner, "");
        if (!last.matches("[1-9]\\d{0,11} [1-9]\\d{0,8}")) {
            return probe;
        }
        String[] parts = last.split(" ", 2);
        long records = Long.parseLong(parts[0]);
        double share = Long.parseLong(parts[1]) / 1000.0 / seconds;
        if (share >= 1 && share <= 1.6) {
            return records;
        }
        // A short run is mostly warm-up, so a longer one will be faster.
        double margin = share < 0.4 ? 2 : 1.25;
        return Math.max(1, (long) (records * Math.min(margin / share, 50)));
    }

    void record(String runner, long records, double seconds) {
        lastRuns.setProperty(runner, records + " " + Math.max(1, (long) (seconds * 1000)));
        if (file != null) {
            try (Writer writer = Files.newBufferedWriter(file)) {
                lastRuns.store(writer, "The records and milliseconds of each side's last run. Safe to delete.");
            } catch (IOException e) {
                LOG.debug("Cannot write {}", file, e);
            }
        }
    }
}
