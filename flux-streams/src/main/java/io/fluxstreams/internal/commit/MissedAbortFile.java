package io.fluxstreams.internal.commit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.kafka.Causes;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the aborts that a partition may have missed, for the instance's next start. The brokers cannot tell it that: they
 * show that a transaction hangs, but not whether it was aborted or committed. The file exists only while there are any.
 *
 * <pre>
 * flux-streams-missed-aborts 1
 * TOPIC PARTITION TRANSACTIONAL-ID     one line for each
 * </pre>
 */
final class MissedAbortFile {
    private static final Logger LOG = LoggerFactory.getLogger(MissedAbortFile.class);
    private static final String MARK = "flux-streams-missed-aborts ";
    private static final Pattern HEADER = Pattern.compile(MARK + "(\\d{1,9})");
    private static final Pattern LINE = Pattern.compile("([\\w.-]+) (\\d{1,9}) (.+)");

    /** Only a later abort under the same transactional id makes up for a missed one. */
    record Abort(String transactionalId, TopicPartition partition) {}

    private final Path file;
    private final List<String> transactionalIds;
    private Set<Abort> saved = Set.of();

    /** @param transactionalIds the instance's own; aborts of any other id are of no use to it */
    MissedAbortFile(Path file, List<String> transactionalIds) {
        this.file = file;
        this.transactionalIds = transactionalIds;
    }

    Set<Abort> load() {
        if (!Files.exists(file)) {
            return Set.of();
        }
        List<String> lines;
        try {
            lines = new String(Files.readAllBytes(file), UTF_8).lines().toList();
        } catch (IOException e) {
            throw unreadable(Causes.describe(e));
        }
        Matcher header = HEADER.matcher(lines.isEmpty() ? "" : lines.get(0));
        if (!header.matches()) {
            throw unreadable("it is damaged");
        }
        if (Integer.parseInt(header.group(1)) > 1) {
            throw new FluxStreamsException(file + " is in format " + header.group(1)
                    + ", but this release reads format 1. Upgrade Flux Streams.");
        }
        Set<Abort> aborts = new HashSet<>();
        for (String text : lines.subList(1, lines.size())) {
            Matcher line = LINE.matcher(text);
            if (!line.matches()) {
                throw unreadable("it is damaged");
            }
            aborts.add(new Abort(line.group(3), new TopicPartition(line.group(1), Integer.parseInt(line.group(2)))));
        }
        aborts.removeIf(abort -> !transactionalIds.contains(abort.transactionalId()));
        saved = Set.copyOf(aborts);
        return aborts;
    }

    /** Does nothing if the file already says this. A failure is only logged, since the running instance still knows. */
    void save(Set<Abort> aborts) {
        if (aborts.equals(saved)) {
            return;
        }
        try {
            if (aborts.isEmpty()) {
                Files.deleteIfExists(file);
            } else {
                replace(aborts);
            }
            saved = Set.copyOf(aborts);
        } catch (IOException e) {
            LOG.warn(
                    "Cannot write {} ({}). Keep this instance running until all its output partitions have a leader.",
                    file,
                    Causes.describe(e));
        }
    }

    private void replace(Set<Abort> aborts) throws IOException {
        StringBuilder text = new StringBuilder(MARK + "1\n");
        for (Abort abort : aborts) {
            TopicPartition partition = abort.partition();
            text.append(partition.topic() + " " + partition.partition() + " " + abort.transactionalId() + "\n");
        }
        Path temporary = file.resolveSibling(file.getFileName() + ".new");
        // Not a channel, which the interrupt of a stop would close.
        try (FileOutputStream out = new FileOutputStream(temporary.toFile())) {
            out.write(text.toString().getBytes(UTF_8));
            out.getFD().sync();
        }
        Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
    }

    private FluxStreamsException unreadable(String cause) {
        return new FluxStreamsException("Cannot read " + file + " (" + cause
                + "), so aborted records could be committed."
                + " Look for hanging transactions of " + transactionalIds + " with kafka-transactions find-hanging,"
                + " abort them, and delete the file.");
    }
}
