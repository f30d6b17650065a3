package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.KeyPlacement;
import io.fluxstreams.record.Topic;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The well-known partitioners that explain where some keys of a topic are.
 *
 * @param keys how many distinct keys the guess rests on
 * @param earlierCount a partition count under which Kafka's partitioner explains what the present one does not, or zero
 */
record PartitionerGuess(List<KeyPlacement> fits, int keys, int partitions, int earlierCount) {
    /** A guess is sure if chance gives it less than once in two to the power of this. */
    private static final int SURE_BITS = 19;

    /** Fewer keys than this fit one count or another by chance. */
    private static final int MIN_KEYS_FOR_COUNT = 4;

    /** Tries the partitioners on keys and their partitions. A topic's serde says whether its keys end in a window. */
    static PartitionerGuess of(Topic<?, ?> topic, Map<ByteBuffer, Integer> keys, int partitions) {
        List<KeyPlacement> fits = KeyPlacement.KNOWN.stream()
                .flatMap(known -> Stream.of(new KeyPlacement(known, 0), KeyPlacement.of(topic, known)))
                .distinct()
                .filter(placement -> explains(placement, keys, partitions, partitions))
                .toList();
        int earlierCount = !fits.isEmpty() || keys.size() < MIN_KEYS_FOR_COUNT
                ? 0
                : IntStream.range(1, partitions)
                        .filter(count -> explains(KeyPlacement.DEFAULT, keys, partitions, count))
                        // The keys of partition 0 also fit every divisor of the earlier count.
                        .max()
                        .orElse(0);
        return new PartitionerGuess(fits, keys.size(), partitions, earlierCount);
    }

    boolean isSure() {
        return !fits.isEmpty() && keys * Math.log(partitions) >= SURE_BITS * Math.log(2);
    }

    /** A sentence about the topic. */
    String describe(String topic) {
        String subject = " " + (keys == 1 ? "The one key" : "The " + keys + " keys") + " looked at in " + topic
                + (keys == 1 ? " fits " : " fit ");
        if (earlierCount > 0) {
            return subject + KeyPlacement.DEFAULT + " if the topic has grown to " + partitions + " partitions, as from "
                    + earlierCount + ".";
        }
        return subject
                + (fits.isEmpty()
                        ? "no well-known partitioner: its producers have their own or differ, or the topic has grown."
                        : fits.stream().map(KeyPlacement::toString).collect(Collectors.joining(" or ")) + ".");
    }

    /** A sentence with the call that declares the guess, or nothing if that would change nothing. */
    String declaration(String topic) {
        return fits.isEmpty() || fits.contains(KeyPlacement.DEFAULT)
                ? ""
                : fits.stream()
                        .map(fit -> "partitionedBy(KeyPartitioner." + fit.partitioner() + ")")
                        .distinct()
                        .collect(Collectors.joining(
                                " or ", " If the producers of " + topic + " partition so, call ", " on its Topic."));
    }

    /** The remedy that always works, and what must follow any remedy. */
    static String generalRemedy() {
        return " Any topic can be put in order by reading it with stream(topic).repartition(name), followed by"
                + " toTable(name) for a table. After the change, reset the application, since what it has processed so"
                + " far may be incomplete or in the wrong partition.";
    }

    private static boolean explains(KeyPlacement placement, Map<ByteBuffer, Integer> keys, int count, int otherCount) {
        return keys.entrySet().stream().allMatch(key -> {
            byte[] bytes = key.getKey().array();
            return placement.partitionOf(bytes, count) == key.getValue()
                    || placement.partitionOf(bytes, otherCount) == key.getValue();
        });
    }
}
