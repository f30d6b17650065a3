package io.fluxstreams.testsupport;

import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A module's directories {@code src/test/fixtures/<release>}, which hold what each release wrote. */
public final class ReleaseFixtures {
    /** The system property that names the release whose fixtures are to be written. */
    public static final String PROPERTY = "fixtures";

    private static final Path ROOT = Path.of("src/test/fixtures");

    private ReleaseFixtures() {}

    /** The directories that have this file, oldest first. There must be one. */
    public static List<Path> having(String file) {
        try (Stream<Path> all = Files.list(ROOT)) {
            List<Path> releases = all.filter(release -> Files.exists(release.resolve(file)))
                    .sorted()
                    .toList();
            assertFalse(releases.isEmpty(), "No release has the fixture " + file);
            return releases;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Writes a file of the release that {@link #PROPERTY} names, and refuses to replace one. */
    public static void write(String file, List<String> lines) throws IOException {
        Path path = Files.createDirectories(ROOT.resolve(System.getProperty(PROPERTY)))
                .resolve(file);
        assertFalse(Files.exists(path), path + " exists, and a release's fixtures are written once");
        Files.write(path, lines);
    }
}
