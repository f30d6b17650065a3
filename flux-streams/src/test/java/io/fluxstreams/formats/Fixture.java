package io.fluxstreams.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.testsupport.ReleaseFixtures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.apache.kafka.common.Uuid;

/** The files that one release left of the {@link Scenario}. */
public record Fixture(Path directory) {
    static final String APPLICATION = "fixture";
    static final String MANIFEST = "flux-manifest";

    static final String RECORDS = "records.txt";
    static final String OFFSETS = "offsets.txt";
    static final String METADATA = "metadata.txt";
    static final String STATE = "state.zip.gz";
    static final String OFFER = "offer.txt";
    static final String ROSTER = "roster.txt";
    public static final String TOKEN = "token.txt";

    /** A record of a topic whose name is given without the application's id. */
    public record Line(String topic, long offset, long timestamp, byte[] key, byte[] value) {
        static Line parse(String line) {
            String[] words = line.split(" ", -1);
            return new Line(
                    words[0], Long.parseLong(words[1]), Long.parseLong(words[2]), bytes(words[3]), bytes(words[4]));
        }

        String text() {
            return topic + " " + offset + " " + timestamp + " " + hex(key) + " " + hex(value);
        }
    }

    /** The group's offset in a topic. */
    record Committed(String topic, long offset, String metadata) {
        static Committed parse(String line) {
            String[] words = line.split(" ", -1);
            return new Committed(words[0], Long.parseLong(words[1]), new String(bytes(words[2]), UTF_8));
        }

        String text() {
            return topic + " " + offset + " " + hex(metadata.getBytes(UTF_8));
        }
    }

    /** One for each release that has left a state directory. */
    public static List<Fixture> all() {
        return ReleaseFixtures.having(STATE).stream().map(Fixture::new).toList();
    }

    static String hex(byte[] bytes) {
        return bytes == null ? "null" : "0x" + HexFormat.of().formatHex(bytes);
    }

    static byte[] bytes(String hex) {
        return hex.equals("null") ? null : HexFormat.of().parseHex(hex.substring(2));
    }

    public String text(String file) {
        try {
            return Files.readString(directory.resolve(file)).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    List<Line> records() {
        return text(RECORDS).lines().map(Line::parse).toList();
    }

    public List<Line> records(String topic) {
        return records().stream().filter(line -> line.topic().equals(topic)).toList();
    }

    List<Committed> offsets() {
        return text(OFFSETS).lines().map(Committed::parse).toList();
    }

    /** The id that an internal topic had, by the manifest's last word on it. */
    public Uuid topicId(String topic) {
        return records(MANIFEST).stream()
                .filter(line -> new String(line.key(), UTF_8).equals(APPLICATION + "-" + topic))
                .map(line -> Uuid.fromString(new String(line.value(), UTF_8).split(" ", -1)[3]))
                .reduce((earlier, later) -> later)
                .orElseThrow();
    }

    /** The state directory is one archive, which no ignore rule or conversion of line ends reaches into. */
    void unpackState(Path to) throws IOException {
        try (ZipInputStream zip =
                new ZipInputStream(new GZIPInputStream(Files.newInputStream(directory.resolve(STATE))))) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                Path file = to.resolve(entry.getName());
                Files.createDirectories(file.getParent());
                Files.copy(zip, file);
            }
        }
    }

    @Override
    public String toString() {
        return directory.getFileName().toString();
    }
}
