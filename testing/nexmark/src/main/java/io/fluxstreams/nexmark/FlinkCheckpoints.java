package io.fluxstreams.nexmark;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Finds the input offsets in Flink's completed checkpoints. Its consumer group has them too, but when the input has ended
 * only after a poll of 10 s, which must not count against it.
 */
final class FlinkCheckpoints {
    private final Path dir;
    private final Set<File> seen = new HashSet<>();
    private final Map<TopicPartition, Long> offsets = new HashMap<>();

    FlinkCheckpoints(Path dir) {
        this.dir = dir;
    }

    Map<TopicPartition, Long> offsets(Set<TopicPartition> partitions) {
        partitions.forEach(partition -> offsets.putIfAbsent(partition, 0L));
        for (File job : list(dir.toFile())) {
            for (File checkpoint : list(job)) {
                File metadata = new File(checkpoint, "_metadata");
                if (metadata.exists() && seen.add(metadata)) {
                    read(metadata.toPath());
                }
            }
        }
        return Map.copyOf(offsets);
    }

    /** A source's state has, for each partition, its topic (int16 length and name), number (int32) and next offset (int64). */
    private void read(Path metadata) {
        byte[] bytes;
        try {
            bytes = Files.readAllBytes(metadata);
        } catch (NoSuchFileException replacedByLater) {
            return;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        String text = new String(bytes, ISO_8859_1);
        offsets.replaceAll((partition, known) -> {
            String split = "\0" + (char) partition.topic().length() + partition.topic() + "\0\0\0"
                    + (char) partition.partition();
            long offset = known;
            for (int at = text.indexOf(split); at >= 0; at = text.indexOf(split, at + 1)) {
                offset = Math.max(offset, ByteBuffer.wrap(bytes).getLong(at + split.length()));
            }
            return offset;
        });
    }

    private static List<File> list(File dir) {
        File[] files = dir.listFiles();
        return files == null ? List.of() : List.of(files);
    }
}
