package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.record.OffsetReset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/** Finds what the tasks would refuse once they had their stores and offsets, so that a start can refuse it first. */
final class StateCheck {
    /** How far from its end a changelog is read for a row. The rows that matter are written again in most commits. */
    private static final long[] TAILS = {16, 1 << 10, 1 << 16};

    private final AdminCalls cluster;
    private final ClusterSnapshot snapshot;
    private final Plan plan;
    private final Map<TopicPartition, CommittedOffset> offsets;
    private final Map<TopicPartition, Long> starts;
    private final Map<TopicPartition, Long> ends;
    private final Set<String> problems = new TreeSet<>();
    private final Set<String> refusedTopics = new HashSet<>();

    /** @param refilled the stores that are emptied and filled, whatever they hold */
    StateCheck(
            AdminCalls cluster,
            ClusterSnapshot snapshot,
            Plan plan,
            Map<TopicPartition, CommittedOffset> offsets,
            Set<String> refilled) {
        this.cluster = cluster;
        this.snapshot = snapshot;
        this.plan = plan;
        this.offsets = offsets;
        List<TopicPartition> partitions = new ArrayList<>();
        for (Plan.InternalTopic required : plan.internalTopics()) {
            TopicDescription topic = snapshot.candidates.get(required.name());
            if (topic != null) {
                partitions.addAll(AdminCalls.partitionsOf(topic));
            }
        }
        starts = cluster.startOffsets(partitions);
        // These ends are short of any open transaction, so that a start after a crash does not wait for one.
        ends = cluster.offsets(partitions, OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
        plan.stages().forEach(stage -> checkOffsets(stage, refilled));
        checkRows();
    }

    Set<String> problems() {
        return problems;
    }

    /** The changelogs that the problems are about. */
    Set<String> refusedTopics() {
        return refusedTopics;
    }

    private void checkOffsets(Stage stage, Set<String> refilled) {
        for (Stage.Input input : stage.inputs()) {
            if (input.source().timeStore() == null && isMergedAhead(input)) {
                problems.add("Repartition topic " + input.topic() + " is being merged in order for a join that the"
                        + " topology no longer has, so some of its records would be processed twice. Run the earlier"
                        + " topology until it has caught up, and then start this one.");
            }
            OffsetReset reset =
                    Objects.requireNonNullElse(input.reset(), cluster.config().offsetReset());
            for (int partition = 0; reset == OffsetReset.NONE && partition < input.partitions(); partition++) {
                if (!offsets.containsKey(new TopicPartition(input.topic(), partition))) {
                    problems.add("The application has no committed offset for topic " + input.topic() + " partition "
                            + partition + ", and its offset reset is none. Commit an offset, or set auto.offset.reset"
                            + " to earliest or latest.");
                    break;
                }
            }
        }
        for (int partition = 0; partition < stage.partitions(); partition++) {
            List<TopicPartition> inputs = stage.partitionsOf(partition);
            if (inputs.stream().anyMatch(input -> hasOffset(stage, input))) {
                continue;
            }
            for (StoreSpec<?> store : stage.stores()) {
                String changelog = store.changelog(plan.applicationId());
                if (size(new TopicPartition(changelog, partition)) > 0 && !refilled.contains(store.name())) {
                    problems.add("The changelog " + changelog + " has state, but the group " + plan.applicationId()
                            + " has no committed offset for its input " + inputs + ": the offsets have expired or been"
                            + " deleted, the input topic has been deleted and created again, or the table has a new"
                            + " input. Reading on could count input twice. Reset the application to process everything"
                            + " again, or stop every instance and set the group's offsets to where it stopped with"
                            + " kafka-consumer-groups --reset-offsets. For a new topic, that is --to-earliest.");
                    refusedTopics.add(changelog);
                    return;
                }
            }
        }
    }

    private boolean isMergedAhead(Stage.Input input) {
        return offsets.entrySet().stream()
                .anyMatch(at -> at.getKey().topic().equals(input.topic())
                        && at.getValue().unannounced().isMergedAhead(input.topic()));
    }

    /** {@link TopicSetup} gives one to an empty repartition partition, if the group has run and is stopped. */
    private boolean hasOffset(Stage stage, TopicPartition partition) {
        return offsets.containsKey(partition)
                || (!offsets.isEmpty()
                        && !snapshot.group.isLive()
                        && ends.getOrDefault(partition, 0L) == 0
                        && stage.inputs().stream()
                                .anyMatch(input ->
                                        input.repartition() && input.topic().equals(partition.topic())));
    }

    /** Reads the end of one partition of each store that has a {@link StoreSpec.RowCheck}. */
    private void checkRows() {
        Map<TopicPartition, StoreSpec.RowCheck> open = new HashMap<>();
        for (Stage stage : plan.stages()) {
            for (StoreSpec<?> store : stage.stores()) {
                StoreSpec.RowCheck check = store.rowCheck();
                for (int number = 0; check != null && number < stage.partitions(); number++) {
                    TopicPartition partition = new TopicPartition(store.changelog(plan.applicationId()), number);
                    if (size(partition) > 0) {
                        open.put(partition, check);
                        break;
                    }
                }
            }
        }
        for (long tail : TAILS) {
            Map<TopicPartition, Long> from = new HashMap<>();
            Map<TopicPartition, Long> to = new HashMap<>(ends);
            to.keySet().retainAll(open.keySet());
            to.forEach((partition, end) -> from.put(partition, end - Math.min(tail, size(partition))));
            OneShotClients.scan(cluster, from, to, record -> {
                checkRow(record, open);
                return open.isEmpty();
            });
            open.keySet().removeIf(partition -> size(partition) <= tail);
        }
    }

    private void checkRow(ConsumerRecord<byte[], byte[]> record, Map<TopicPartition, StoreSpec.RowCheck> open) {
        TopicPartition partition = new TopicPartition(record.topic(), record.partition());
        StoreSpec.RowCheck check = open.get(partition);
        if (check != null
                && record.value() != null
                && (check.key() == null || Arrays.equals(check.key(), record.key()))) {
            open.remove(partition);
            try {
                check.value().accept(record.topic(), record.value());
            } catch (FluxStreamsException e) {
                problems.add(String.valueOf(e.getMessage()));
                refusedTopics.addAll(changelogsBeside(record.topic()));
            }
        }
    }

    /** Those of the operator that has this one, since a window's index stands for its table too. */
    private List<String> changelogsBeside(String changelog) {
        return plan.stages().stream()
                .flatMap(stage -> stage.nodes().stream())
                .map(node -> node.stores().stream()
                        .map(store -> store.changelog(plan.applicationId()))
                        .toList())
                .filter(own -> own.contains(changelog))
                .findFirst()
                .orElse(List.of(changelog));
    }

    private long size(TopicPartition partition) {
        return ends.getOrDefault(partition, 0L) - starts.getOrDefault(partition, 0L);
    }
}
