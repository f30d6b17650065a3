package io.fluxstreams.internal.commit;

import io.fluxstreams.internal.commit.MissedAbortFile.Abort;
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

    static final long MAX_AGE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Lookup lookup;
    private final MissedAbortFile file;
    private final Map<String, TopicStatus> topics = new HashMap<>();

    /** The aborts whose marker may not have been written, each with a record that its partition would take. */
    private final Map<Abort, OutputRecord> missedAborts = new HashMap<>();

    /** Those of the latest abort whose partitions the brokers have called available in every answer since. */
    private final Set<Abort> probablyWritten = new HashSet<>();

    /** Those that were noted ahead of time, for a transaction that is stalled and may yet commit. */
    private final Set<Abort> provisional = new HashSet<>();

    private long refreshedAt;

    /** Takes over the missed aborts of the instance's last run. Their partitions count as available until a refresh. */
    TopicAvailability(Lookup lookup, MissedAbortFile file) {
        this.lookup = lookup;
        this.file = file;
        for (Abort abort : file.load()) {
            // The last run's records are gone. A compacted topic needs a key, and the producer gives the timestamp.
            TopicPartition partition = abort.partition();
            missedAborts.put(
                    abort, new OutputRecord(partition.topic(), partition.partition(), -1, new byte[0], null, null));
        }
    }

    boolean hasMissedAborts(String transactionalId) {
        return missedAborts.keySet().stream()
                .anyMatch(abort -> abort.transactionalId().equals(transactionalId));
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
        save();
    }

    /**
     * Notes the abort of a stalled transaction ahead of time. The brokers abort it on their own if it times out or this
     * process dies, and the partition may be back before anyone here learns of that.
     */
    void onStall(String transactionalId, List<Epoch> epochs, Set<TopicPartition> written) {
        provisional.addAll(note(transactionalId, epochs, written));
    }

    /** The open transaction is about to be committed, so its records must not be aborted later. */
    void beforeCommit() {
        missedAborts.keySet().removeAll(provisional);
        probablyWritten.removeAll(provisional);
        provisional.clear();
        save();
    }

    /** Takes each partition that holds records of an aborted transaction to have missed its marker, until verified. */
    void onAbort(String transactionalId, List<Epoch> epochs, Set<TopicPartition> aborted) {
        provisional.clear();
        note(transactionalId, epochs, aborted);
    }

    /** Returns the aborts that were not noted already. */
    private Set<Abort> note(String transactionalId, List<Epoch> epochs, Set<TopicPartition> aborted) {
        Set<Abort> added = new HashSet<>();
        Map<String, OutputRecord> samples = new HashMap<>();
        epochs.forEach(epoch -> records(epoch).forEach(record -> samples.putIfAbsent(record.topic(), record)));
        for (TopicPartition partition : aborted) {
            OutputRecord like = samples.get(partition.topic());
            Abort abort = new Abort(transactionalId, partition);
            if (like != null && !missedAborts.containsKey(abort)) {
                added.add(abort);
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
        probablyWritten.addAll(added);
        save();
        return added;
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
            save();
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
        save();
    }

    /** Null if nothing is known against the epoch. */
    @Nullable
    Problem problemOf(Epoch epoch) {
        if (topics.isEmpty()) {
            return null;
        }
        Problem problem = problemOf(records(epoch));
        return problem != null ? problem : problemOfKeyless(epoch);
    }

    /** Whether a partition of one of the records' topics is unavailable for now. */
    boolean hasUnavailablePartition(Stream<OutputRecord> records) {
        return records.flatMap(record -> Stream.ofNullable(topics.get(record.topic())))
                .anyMatch(topic -> !topic.unavailable().isEmpty());
    }

    /** The producer may learn first that a partition is back, and send keyless records there ahead of a repeated abort. */
    private @Nullable Problem problemOfKeyless(Epoch epoch) {
        Set<String> keyless = new HashSet<>();
        epoch.output().stream()
                .filter(record -> record.partition() == OutputRecord.ANY_PARTITION && record.key() == null)
                .forEach(record -> keyless.add(record.topic()));
        return problemOf(missedAborts.values().stream().filter(record -> keyless.contains(record.topic())));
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

    private void save() {
        file.save(missedAborts.keySet());
    }

    private static Stream<OutputRecord> records(Epoch epoch) {
        return Stream.concat(
                epoch.output().stream(), epoch.changes().stream().flatMap(changes -> changes.records().stream()));
    }
}
