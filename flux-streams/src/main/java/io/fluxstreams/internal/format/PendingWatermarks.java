package io.fluxstreams.internal.format;

import io.fluxstreams.error.FluxStreamsException;
import java.math.BigInteger;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;

/**
 * The times that a task has reached and not yet announced, by repartition topic. They commit as the metadata of its
 * offsets, so that its successor announces them: a task without state has nowhere else to keep them.
 *
 * <p>Layout: empty if there are none. Otherwise the text {@code FXOM 1}, and then {@code <topic>=<time>} for each, after
 * a space. A reader passes over metadata without the mark, and over words of any other shape, which later fields must
 * have.
 */
public record PendingWatermarks(Map<String, Long> byTopic) {
    public static final PendingWatermarks NONE = new PendingWatermarks(Map.of());

    private static final String MARK = "FXOM";
    private static final String VERSION = "1";
    private static final Pattern ENTRY = Pattern.compile("([^=]+)=(\\d+)");

    /** The brokers' default {@code offset.metadata.max.bytes}. A time that is left out waits for the next record. */
    private static final int MAX_LENGTH = 4096;

    /** Reads the metadata of a partition's offset. */
    public static PendingWatermarks parse(TopicPartition partition, String metadata) {
        String[] words = metadata.split(" ", -1);
        if (words.length < 2 || !words[0].equals(MARK)) {
            return NONE;
        }
        if (!words[1].equals(VERSION)) {
            throw new FluxStreamsException("The committed offset of " + partition + " has offset metadata format "
                    + words[1] + ", but this release reads format " + VERSION + ". Upgrade Flux Streams.");
        }
        Map<String, Long> times = new HashMap<>();
        for (String word : words) {
            Matcher entry = ENTRY.matcher(word);
            if (entry.matches() && new BigInteger(entry.group(2)).bitLength() < Long.SIZE) {
                times.put(entry.group(1), Long.parseLong(entry.group(2)));
            }
        }
        return new PendingWatermarks(times);
    }

    /** What all of a task's offsets say. If they differ, some were moved or are new, and the times may not hold. */
    public static PendingWatermarks commonTo(Collection<CommittedOffset> offsets) {
        return offsets.stream()
                .map(CommittedOffset::unannounced)
                .reduce((one, other) -> one.equals(other) ? one : NONE)
                .orElse(NONE);
    }

    public String metadata() {
        if (byTopic.isEmpty()) {
            return "";
        }
        StringBuilder text = new StringBuilder(MARK + " " + VERSION);
        new TreeMap<>(byTopic).forEach((topic, time) -> {
            String word = " " + topic + "=" + time;
            if (text.length() + word.length() <= MAX_LENGTH) {
                text.append(word);
            }
        });
        return text.toString();
    }
}
