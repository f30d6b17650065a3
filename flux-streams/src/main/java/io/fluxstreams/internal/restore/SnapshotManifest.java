package io.fluxstreams.internal.restore;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.fluxstreams.internal.store.Checkpoint;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.apache.kafka.common.Uuid;

/**
 * The list of a snapshot's files. It is written after them, and ends with a checksum, so half of one is never taken for
 * a snapshot. Format 1 is these ASCII lines:
 *
 * <pre>
 * flux-streams-snapshot 1
 * changelog TOPIC-ID PARTITION NEXT-OFFSET CAUGHT-UP-AT
 * file PATH-IN-THE-STORE BYTES SHA-256 NAME-IN-THE-REPOSITORY      one for each file
 * crc32c CHECKSUM                                                  of all before this line, in decimal
 * </pre>
 *
 * @param checkpoint of one partition. The files hold the store's own, which may be a little later
 */
record SnapshotManifest(Checkpoint checkpoint, List<File> files) {
    static final String DATA_NAME = "[0-9a-f-]{36}\\.data";

    private static final int FORMAT = 1;
    private static final Pattern HEADER = Pattern.compile("flux-streams-snapshot (\\d{1,9})");
    private static final Pattern CHANGELOG =
            Pattern.compile("changelog ([\\w-]{21}[AQgw]) (\\d{1,9}) (\\d{1,18}) (\\d{1,18})");

    /** No part of the path starts with a dot, so it cannot leave the store's directory. */
    private static final Pattern FILE =
            Pattern.compile("file (\\w[\\w.-]*(?:/\\w[\\w.-]*)?) (\\d{1,18}) ([0-9a-f]{64}) (" + DATA_NAME + ")");

    /** A manifest that no release can use, now or later. */
    static final class DamagedException extends IOException {
        private static final long serialVersionUID = 1L;

        DamagedException(String message) {
            super(message);
        }
    }

    record File(String path, long bytes, String sha256, String storedAs) {}

    byte[] encode() {
        Map.Entry<Integer, Long> at = checkpoint.offsets().entrySet().iterator().next();
        StringBuilder text = new StringBuilder("flux-streams-snapshot " + FORMAT + "\n");
        text.append("changelog " + checkpoint.topicId() + " " + at.getKey() + " " + at.getValue() + " "
                + checkpoint.caughtUpAt() + "\n");
        for (File file : files) {
            text.append(
                    "file " + file.path() + " " + file.bytes() + " " + file.sha256() + " " + file.storedAs() + "\n");
        }
        return (text + checksumLine(text.toString())).getBytes(US_ASCII);
    }

    static SnapshotManifest decode(byte[] bytes) throws IOException {
        String text = new String(bytes, US_ASCII);
        int format = Integer.parseInt(
                match(HEADER, text.lines().findFirst().orElse("")).group(1));
        if (format > FORMAT) {
            throw new IOException("it is in snapshot format " + format + ", but this release reads format " + FORMAT);
        }
        String body = text.substring(0, text.lastIndexOf('\n', text.length() - 2) + 1);
        List<String> lines = body.lines().toList();
        if (format < FORMAT || lines.size() < 3 || !text.equals(body + checksumLine(body))) {
            throw new DamagedException("its manifest is incomplete or damaged");
        }
        List<File> files = new ArrayList<>();
        for (String line : lines.subList(2, lines.size())) {
            Matcher file = match(FILE, line);
            files.add(new File(file.group(1), Long.parseLong(file.group(2)), file.group(3), file.group(4)));
        }
        Matcher at = match(CHANGELOG, lines.get(1));
        Map<Integer, Long> offsets = Map.of(Integer.parseInt(at.group(2)), Long.parseLong(at.group(3)));
        return new SnapshotManifest(
                new Checkpoint(Uuid.fromString(at.group(1)), Long.parseLong(at.group(4)), offsets), files);
    }

    private static Matcher match(Pattern pattern, String line) throws IOException {
        Matcher matcher = pattern.matcher(line);
        if (!matcher.matches()) {
            throw new DamagedException("its manifest has a line that cannot be read");
        }
        return matcher;
    }

    private static String checksumLine(String body) {
        CRC32C crc = new CRC32C();
        crc.update(body.getBytes(US_ASCII));
        return "crc32c " + crc.getValue() + "\n";
    }
}
