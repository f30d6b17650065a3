package io.fluxstreams.internal.commit;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.task.Epoch;
import io.fluxstreams.internal.topics.TopicStatus;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Finds out from the cluster's metadata whether an epoch can be written, which the producer would say only after a long
 * timeout. It asks only after a write has stalled or failed, and knows nothing while all is well. Used on the commit thread.
 */
final class TopicAvailability {
    /** Gives the status of those topics that the brokers answer for. */
    interface Lookup {
        Map<String, TopicStatus> describe(Collection<String> topics) throws InterruptedException;
    }

    /**
     * Why an epoch cannot be written.
     *
     * @param deleted whether the topic or partition is gone, rather than unavailable for now
     */
    record Problem(String description, boolean deleted) {}

    /** Only a later abort under the same transactional id makes up for a missed one. */
    private record Abort(String transactionalId, TopicPartition partition) {}

    static final long MAX_AGE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Lookup lookup;
    private final Map<String, TopicStatus> topics = new HashMap<>();

    /** The aborts whose marker may not have been written, each with a record that its partition would take. */
    private final Map<Abort, OutputRecord> missedAborts = new HashMap<>();

    /** Those of the latest abort whose partitions the brokers have called available in every answer since. */
    private final Set<Abort> probablyWritten = new HashSet<>();

    private long refreshedAt;

    TopicAvailability(Lookup lookup) {
        this.lookup = lookup;
    }

    boolean knowsOfProblems() {
        return !topics.isEmpty();
    }

    boolean isStale(long now) {
        return knowsOfProblems() && now - refreshedAt >= MAX_AGE_NANOS;
    }

    /** Asks about the topics that these epochs write to, and forgets all others. */
    void refresh(List<Epoch> epochs, long now) throws InterruptedException {
        Set<String> names = new HashSet<>();
        Supplier<Stream<OutputRecord>> records = () ->
                Stream.concat(missedAborts.values().stream(), epochs.stream().flatMap(TopicAvailability::records));
        records.get().forEach(record -> names.add(record.topic()));
        topics.keySet().retainAll(names);
        Map<String, TopicStatus> answer = lookup.describe(names);
        topics.putAll(answer);
        refreshedAt = now;
        missedAborts.forEach((abort, record) -> {
            if (!answer.containsKey(record.topic()) || problemOf(record) != null) {
                probablyWritten.remove(abort);
            }
        });
        missedAborts.values().removeIf(record -> {
            Problem problem = problemOf(record);
            return problem != null && problem.deleted();
        });
        if (records.get().allMatch(record -> problemOf(record) == null)) {
            topics.clear();
        }
    }

    /** Takes each partition that holds records of an aborted transaction to have missed its marker, until verified. */
    void onAbort(String transactionalId, List<Epoch> epochs, Set<TopicPartition> aborted) {
        Map<String, OutputRecord> samples = new HashMap<>();
        epochs.forEach(epoch -> records(epoch).forEach(record -> samples.putIfAbsent(record.topic(), record)));
        for (TopicPartition partition : aborted) {
            OutputRecord like = samples.get(partition.topic());
            Abort abort = new Abort(transactionalId, partition);
            if (like != null && !missedAborts.containsKey(abort)) {
                probablyWritten.add(abort);
                missedAborts.put(
                        abort,
                        new OutputRecord(
                                like.topic(),
                                partition.partition(),
                                like.timestamp(),
                                like.key(),
                                like.value(),
                                like.headers()));
            }
        }
    }

    /**
     * Forgets the latest abort in the partitions that have been available throughout. Call with the id of a writer that
     * can begin a transaction. If the abort was another id's, it has not ended yet, and nothing is forgotten.
     */
    void verifyAbort(String transactionalId, Supplier<List<Epoch>> epochs, long now) throws InterruptedException {
        if (!probablyWritten.isEmpty()) {
            refresh(epochs.get(), now);
            probablyWritten.removeIf(abort -> !abort.transactionalId().equals(transactionalId));
            missedAborts.keySet().removeAll(probablyWritten);
            probablyWritten.clear();
        }
    }

    /** A record for each partition that may have missed an abort of this id, and is back. */
    List<OutputRecord> abortsToRepeat(String transactionalId) {
        return missedAborts.entrySet().stream()
                .filter(missed -> missed.getKey().transactionalId().equals(transactionalId))
                .map(Map.Entry::getValue)
                .filter(record -> problemOf(record) == null)
                .toList();
    }

    void onAbortsRepeated(String transactionalId, List<OutputRecord> records) {
        records.forEach(record -> missedAborts.remove(
                new Abort(transactionalId, new TopicPartition(record.topic(), record.partition()))));
    }

    /** Null if nothing is known against the epoch. */
    @Nullable
    Problem problemOf(Epoch epoch) {
        return topics.isEmpty() ? null : problemOf(records(epoch));
    }

    @Nullable
    Problem problemOf(Stream<OutputRecord> records) {
        return records.flatMap(record -> Stream.ofNullable(problemOf(record)))
                .findFirst()
                .orElse(null);
    }

    private @Nullable Problem problemOf(OutputRecord record) {
        TopicStatus topic = topics.get(record.topic());
        if (topic == null) {
            return null;
        }
        if (topic.partitions() == 0) {
            return new Problem("topic " + record.topic() + " does not exist", true);
        }
        int partition = record.partition();
        if (partition == OutputRecord.ANY_PARTITION && !topic.unavailable().isEmpty()) {
            byte[] key = record.key();
            // Without a key, the producer chooses a partition that is available, if there is one.
            boolean noneAvailable = topic.unavailable().size() == topic.partitions();
            partition = key != null ? OutputRecord.partitionOf(key, topic.partitions()) : noneAvailable ? 0 : partition;
        }
        boolean deleted = partition >= topic.partitions();
        String reason = deleted ? "does not exist" : topic.unavailable().get(partition);
        return reason == null
                ? null
                : new Problem("partition " + partition + " of topic " + record.topic() + " " + reason, deleted);
    }

    private static Stream<OutputRecord> records(Epoch epoch) {
        return Stream.concat(
                epoch.output().stream(), epoch.changes().stream().flatMap(changes -> changes.records().stream()));
    }
}
