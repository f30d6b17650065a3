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
import org.apache.kafka.common.Uuid;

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
    static final String HEADER = MARK + " " + VERSION;

    /** Ends the name of an entry that is no time. No topic's name has a slash. */
    private static final String MERGED_AHEAD = "/ahead";

    /** Ends the name of an entry that is an offset of that topic, and is committed only with that topic's offset. */
    private static final String FINISHED = "/done";

    /** Likewise. */
    private static final String TIMED = "/timed";

    private static final Pattern ENTRY = Pattern.compile("([^=]+)=(\\d+)");

    /** Half of the brokers' default {@code offset.metadata.max.bytes}, which leaves room for the other entries. */
    private static final int MAX_LENGTH = 2048;

    /** With more internal topics than this, the lineage can take most of the room. */
    private static final int MANY_TOPICS = 80;

    private static final int MAX_LENGTH_BESIDE_MANY = 256;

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

    /** The latest times in any of a task's offsets. One that is new, or was moved by a tool, has none. */
    public static PendingWatermarks latestOf(Collection<CommittedOffset> offsets) {
        Map<String, Long> times = new HashMap<>();
        offsets.forEach(
                offset -> offset.unannounced().byTopic().forEach((topic, time) -> times.merge(topic, time, Math::max)));
        return new PendingWatermarks(times);
    }

    /** Notes that the task has taken records of a repartition topic beyond its committed offset. */
    public PendingWatermarks withMergedAhead(String topic) {
        Map<String, Long> entries = new HashMap<>(byTopic);
        entries.put(topic + MERGED_AHEAD, 1L);
        return new PendingWatermarks(entries);
    }

    public boolean isMergedAhead(String topic) {
        return byTopic.containsKey(topic + MERGED_AHEAD);
    }

    /** Notes that the task has taken the first records of the {@link Bundle} at its committed offset. */
    public PendingWatermarks withTaken(String topic, long offset, int records) {
        Map<String, Long> entries = new HashMap<>(byTopic);
        entries.put(topic + "/" + offset, (long) records);
        return new PendingWatermarks(entries);
    }

    public int taken(String topic, long offset) {
        return byTopic.getOrDefault(topic + "/" + offset, 0L).intValue();
    }

    /** Notes that records from these offsets on, though taken, may have left deferred work. */
    public PendingWatermarks withFinished(Map<TopicPartition, Long> offsets) {
        Map<String, Long> entries = new HashMap<>(byTopic);
        offsets.forEach((input, offset) -> entries.put(input.topic() + FINISHED, offset));
        return new PendingWatermarks(entries);
    }

    /** Of the offsets that this is committed with, gives those below which every record has had its whole effect. */
    public Map<TopicPartition, Long> finished(Map<TopicPartition, Long> committed) {
        Map<TopicPartition, Long> finished = new HashMap<>(committed);
        finished.replaceAll((input, offset) -> finished(input, offset));
        return finished;
    }

    long finished(TopicPartition input, long committed) {
        return Math.min(committed, byTopic.getOrDefault(input.topic() + FINISHED, committed));
    }

    /** Notes that time has yet to follow the records from these offsets on. */
    public PendingWatermarks withTimed(Map<TopicPartition, Long> offsets) {
        Map<String, Long> entries = new HashMap<>(byTopic);
        offsets.forEach((input, offset) -> entries.put(input.topic() + TIMED, offset));
        return new PendingWatermarks(entries);
    }

    /** Of the offsets that this is committed with, gives those below which time has followed every record. */
    public Map<TopicPartition, Long> timed(Map<TopicPartition, Long> committed) {
        Map<TopicPartition, Long> timed = new HashMap<>(committed);
        timed.replaceAll((input, offset) -> Math.min(offset, byTopic.getOrDefault(input.topic() + TIMED, offset)));
        return timed;
    }

    /** What readers wait for: the {@link #finished} offsets, and under each {@link #timedKey} the lower of that and the timed one. */
    public Map<TopicPartition, Long> progress(Map<TopicPartition, Long> committed) {
        Map<TopicPartition, Long> progress = finished(committed);
        timed(progress).forEach((input, offset) -> progress.put(timedKey(input), offset));
        return progress;
    }

    /** Stands for an input where time must have followed its records. No topic has such a name. */
    public static TopicPartition timedKey(TopicPartition input) {
        return new TopicPartition(input.topic() + TIMED, input.partition());
    }

    /** Leaves out what concerns only other inputs, so that the metadata does not grow with their number. */
    public PendingWatermarks forInput(String topic) {
        if (byTopic.isEmpty()) {
            return this;
        }
        Map<String, Long> entries = new HashMap<>(byTopic);
        entries.keySet()
                .removeIf(name -> (name.endsWith(FINISHED) || name.endsWith(TIMED)) && !name.startsWith(topic + "/"));
        return new PendingWatermarks(entries);
    }

    /** Whether any times for these topics fit into an offset's metadata, in a plan with so many internal topics. */
    public static boolean fit(Collection<String> topics, int internalTopics) {
        Map<String, Long> longest = new HashMap<>();
        topics.forEach(topic -> longest.put(topic, Long.MAX_VALUE));
        return new CommittedOffset(0, new PendingWatermarks(longest), Uuid.ONE_UUID)
                        .metadata()
                        .length()
                <= (internalTopics > MANY_TOPICS ? MAX_LENGTH_BESIDE_MANY : MAX_LENGTH);
    }

    public String metadata() {
        return metadata("");
    }

    /** The metadata with other words at its end, each after a space. */
    String metadata(String otherWords) {
        if (byTopic.isEmpty() && otherWords.isEmpty()) {
            return "";
        }
        StringBuilder text = new StringBuilder(HEADER);
        new TreeMap<>(byTopic)
                .forEach((topic, time) ->
                        text.append(' ').append(topic).append('=').append(time));
        return text.append(otherWords).toString();
    }
}
