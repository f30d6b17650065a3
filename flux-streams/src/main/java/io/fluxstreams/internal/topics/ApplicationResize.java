package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.lineage.FillTargets;
import io.fluxstreams.internal.plan.LogicalPlan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.resize.ResizedOffsets;
import io.fluxstreams.internal.resize.StoreMover;
import io.fluxstreams.internal.resize.StoreUse;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.topics.Manifest.Entry;
import io.fluxstreams.internal.topics.Manifest.Role;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.CreatePartitionsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/**
 * Moves a stopped application's state to the partition counts that its topology now needs. It can be run again after
 * being killed at any point.
 *
 * <ol>
 *   <li>Each changelog is rewritten into a copy with the new count. The old layout still works.
 *   <li>The input topics gain their partitions. The changelogs are still whole, so a second run starts over.
 *   <li>A mark in the manifest keeps instances from starting, and says that the copies are complete. A second run goes
 *       on from here.
 *   <li>Each changelog is created anew and filled from its copy. Its new id makes instances discard their local stores.
 *   <li>The new partitions get their offsets, the mark is lifted, and the copies are deleted.
 * </ol>
 */
public final class ApplicationResize {
    private final AdminCalls cluster;
    private final OwnedTopics topics;
    private final Supplier<ResizePlan> planner;
    private final ResizePlan resize;
    private final ClusterSnapshot snapshot;
    private final Collection<String> keyedByRecord;
    private final Consumer<String> progress;

    /**
     * @param partitions the count that each of these source topics is to have
     * @param keyedByRecord the processors' stores that have the keys of the records
     * @param progress is told of each step when it is done
     */
    public ApplicationResize(
            AdminCalls cluster,
            LogicalPlan topology,
            Map<String, Integer> partitions,
            Collection<String> keyedByRecord,
            Consumer<String> progress) {
        this.cluster = cluster;
        this.topics = new OwnedTopics(cluster);
        this.planner = () -> new ResizePlan(cluster, topology, partitions);
        this.resize = planner.get();
        this.snapshot = resize.snapshot;
        this.keyedByRecord = keyedByRecord;
        this.progress = progress;
    }

    /** Reads all the state that would move, and fails as {@link #run} would. Returns false if there is nothing to do. */
    public boolean dryRun() {
        resize.requireStopped();
        if (snapshot.isResizing()) {
            copies().keySet().forEach(changelog -> progress.accept("finish moving " + changelog));
            return true;
        }
        if (resize.growing.isEmpty() && resize.moving.isEmpty()) {
            return false;
        }
        Set<String> problems = resize.problems(keyedByRecord);
        if (problems.isEmpty()) {
            for (StoreUse use : resize.moving) {
                try {
                    progress.accept("move " + describe(use, move(use, (partition, key, value, timestamp) -> {})));
                } catch (FluxStreamsException e) {
                    problems.add(String.valueOf(e.getMessage()));
                }
            }
        }
        refuseFor(problems);
        grow(true);
        resize.growing.forEach((topic, count) -> progress.accept("grow " + describe(topic, count)));
        return true;
    }

    /** Returns false if there was nothing to do. */
    public boolean run() {
        resize.requireStopped();
        Map<String, TopicDescription> copies = copies();
        if (!snapshot.isResizing()) {
            if (!snapshot.note(Manifest.Note.LOCK).isEmpty()) {
                mark(false);
            }
            deleteCopies(copies.values());
            if (resize.growing.isEmpty() && resize.moving.isEmpty()) {
                return false;
            }
            copies = prepare();
        }
        Map<String, TopicSpec> required = TopicSpec.of(resize.plan);
        copies.forEach((changelog, copy) -> {
            TopicSpec spec = required.get(changelog);
            if (spec == null || spec.partitions() != copy.partitions().size()) {
                throw new FluxStreamsException("An earlier resize, which was cut short, moves " + changelog + " to "
                        + copy.partitions().size() + " partitions. Finish it first, with the topology that it had.");
            }
        });
        replace(copies, required);
        setOffsets();
        mark(false);
        progress.accept("allowed the application to start");
        deleteCopies(copies.values());
        return true;
    }

    /** The first three steps. */
    private Map<String, TopicDescription> prepare() {
        refuseFor(resize.problems(keyedByRecord));
        grow(true);
        Map<String, TopicDescription> created = topics.create(resize.moving.stream()
                .map(use -> new OwnedTopics.Wanted(
                        copyOf(use), Role.KEY_VALUE, use.stage().partitions(), resize.topic(use.changelog())))
                .toList());
        Map<String, TopicDescription> copies = new TreeMap<>();
        for (StoreUse use : resize.moving) {
            copies.put(use.changelog(), Objects.requireNonNull(created.get(copyOf(use))));
            long records;
            try (TopicCopier writer = new TopicCopier(cluster, copyOf(use))) {
                records = move(use, writer::write);
                writer.flush();
            } catch (FluxStreamsException e) {
                deleteCopies(created.values());
                throw e;
            }
            progress.accept("copied " + describe(use, records));
        }
        requireUndisturbed(copies.values());
        refuseFor(resize.unreadProblems());
        grow(false);
        // Growing takes a while, and once the mark is set a second run checks nothing.
        refuseFor(planner.get().unreadProblems());
        requireUndisturbed(copies.values());
        mark(true);
        try {
            requireUndisturbed(copies.values());
        } catch (FluxStreamsException e) {
            mark(false);
            throw e;
        }
        progress.accept("kept the application from starting");
        return copies;
    }

    private String copyOf(StoreUse use) {
        return StoreSpec.changelog(snapshot.applicationId, "." + use.store().name());
    }

    private long move(StoreUse use, StoreMover.Output output) {
        StoreMover mover = new StoreMover(use, resize.partitions(use.changelog()), output);
        long records = TopicCopier.read(cluster, resize.topic(use.changelog()), mover::accept);
        mover.finish();
        return records;
    }

    private String describe(StoreUse use, long records) {
        return "store " + use.store().name() + " from " + resize.partitions(use.changelog()) + " to "
                + use.stage().partitions() + " partitions: " + records + " records";
    }

    private String describe(String topic, int count) {
        return "topic " + topic + " from " + resize.partitions(topic) + " to " + count + " partitions";
    }

    private void requireUndisturbed(Collection<TopicDescription> copies) {
        ClusterSnapshot now = new ClusterSnapshot(cluster);
        boolean copiesStand = copies.stream().allMatch(copy -> {
            TopicDescription found = now.candidates.get(copy.name());
            return found != null && found.topicId().equals(copy.topicId());
        });
        if (now.group.isLive() || !now.committed.equals(snapshot.committed) || !copiesStand) {
            throw new FluxStreamsException("An instance of application " + snapshot.applicationId + ", or another"
                    + " resize, has run meanwhile. The state is as that left it. Stop it, and resize again.");
        }
    }

    private void grow(boolean onlyValidate) {
        resize.growing.forEach((topic, count) -> {
            String what = "add partitions to topic " + topic;
            cluster.await(
                    what,
                    cluster.admin()
                            .createPartitions(
                                    Map.of(topic, NewPartitions.increaseTo(count)),
                                    new CreatePartitionsOptions().validateOnly(onlyValidate))
                            .all());
            if (!onlyValidate) {
                if (cluster.deadline()
                                .poll(() -> cluster.describe(topic).partitions().size(), count::equals)
                        < count) {
                    throw cluster.failure(what, cluster.timeout());
                }
                progress.accept("grew " + describe(topic, count));
            }
        });
    }

    private void replace(Map<String, TopicDescription> copies, Map<String, TopicSpec> required) {
        topics.delete(cluster.describe(copies.keySet()).values());
        List<OwnedTopics.Wanted> wanted = new ArrayList<>();
        copies.forEach((changelog, copy) -> {
            progress.accept("deleted the old " + changelog);
            TopicSpec spec = Objects.requireNonNull(required.get(changelog));
            wanted.add(new OwnedTopics.Wanted(changelog, spec.role(), spec.partitions(), copy));
        });
        topics.create(wanted);
        copies.forEach((changelog, copy) -> {
            try (TopicCopier writer = new TopicCopier(cluster, changelog)) {
                TopicCopier.read(
                        cluster,
                        copy,
                        record -> writer.write(
                                record.topicPartition().partition(), record.key(), record.value(), record.timestamp()));
                writer.flush();
            }
            progress.accept("wrote the new " + changelog);
        });
    }

    private void setOffsets() {
        FillTargets targets =
                new FillTargets(resize.plan, cluster.config().taskSettings().fillOptions());
        Map<TopicPartition, CommittedOffset> committed =
                ResizedOffsets.withLineage(targets, new ClusterSnapshot(cluster).offsets(targets));
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        for (Stage.Input input : resize.inputs()) {
            CommittedOffset first = committed.get(new TopicPartition(input.topic(), 0));
            if (first == null || !resize.exists(input.topic())) {
                continue;
            }
            List<TopicPartition> partitions = new ArrayList<>();
            for (int partition = 0; partition < input.partitions(); partition++) {
                partitions.add(new TopicPartition(input.topic(), partition));
            }
            (input.repartition() ? cluster.logEndOffsets(partitions) : cluster.startOffsets(partitions))
                    .forEach((partition, bound) -> {
                        CommittedOffset next = ResizedOffsets.of(input, first, committed.get(partition), bound);
                        offsets.put(partition, new OffsetAndMetadata(next.offset(), next.metadata()));
                    });
        }
        if (!cluster.commit(offsets)) {
            throw new FluxStreamsException("An instance of application " + snapshot.applicationId
                    + " has started during the resize. Stop it, and resize again.");
        }
        progress.accept("set the offsets");
    }

    /** The copies that an earlier run has left, by changelog. No store's name begins with a dot. */
    private Map<String, TopicDescription> copies() {
        Map<String, TopicDescription> copies = new TreeMap<>();
        snapshot.candidates.forEach((name, topic) -> {
            String store = snapshot.operatorName(name);
            if (store.startsWith(".") && snapshot.owns(topic)) {
                copies.put(StoreSpec.changelog(snapshot.applicationId, store.substring(1)), topic);
            }
        });
        return copies;
    }

    private void deleteCopies(Collection<TopicDescription> copies) {
        topics.delete(copies);
        Manifest.delete(cluster, copies.stream().map(TopicDescription::name).toList());
    }

    /** Release 0.1.0 does not know the mark, so its lock is set before that, and lifted after it. */
    private void mark(boolean underWay) {
        String id = snapshot.applicationId;
        Entry entry = new Entry(Role.KEY_VALUE, underWay ? Uuid.ONE_UUID : Uuid.ZERO_UUID, RepartitionContents.NONE);
        ProducerRecord<byte[], byte[]> mark = Manifest.toRecord(id, Manifest.resizeKey(id), entry);
        ProducerRecord<byte[], byte[]> lock = Manifest.lockFirstRelease(id, underWay);
        Manifest.send(cluster, underWay ? List.of(lock, mark) : List.of(mark, lock));
    }

    private void refuseFor(Set<String> problems) {
        if (!problems.isEmpty()) {
            throw new FluxStreamsException("Application " + snapshot.applicationId + " cannot be resized:\n- "
                    + String.join("\n- ", problems));
        }
    }
}
