package io.fluxstreams.internal.memory;

import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.lineage.DroppedTables;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.resize.ResizedOffsets;
import io.fluxstreams.internal.resize.StoreMover;
import io.fluxstreams.internal.resize.StoreUse;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** Carries out on a log in memory what the commands that drop and resize decide. */
record OfflineTools(MemoryLog log, Map<TopicPartition, CommittedOffset> committed) {
    /** Does nothing where the command would refuse, and then returns false. */
    boolean drop(Plan plan, DroppedTables dropped, boolean abandoned) {
        if (dropped.toDrain().stream().anyMatch(this::hasUnfinished)) {
            return false;
        }
        Set<String> topics = new HashSet<>(dropped.topics());
        if (abandoned) {
            log.partitionCounts().keySet().stream()
                    .filter(topic -> topic.startsWith(plan.applicationId() + "-"))
                    .filter(topic -> plan.internalTopics().stream()
                            .noneMatch(own -> own.name().equals(topic)))
                    .forEach(topics::add);
        }
        topics.forEach(log::delete);
        committed.keySet().removeIf(input -> topics.contains(input.topic()));
        committed.replaceAll((input, at) -> at.withLineage(at.lineage().without(dropped::forgets)));
        return true;
    }

    /** @param plan for the new partition counts */
    void resize(Plan plan) {
        Map<String, Integer> before = log.partitionCounts();
        for (StoreUse use : StoreUse.of(plan)) {
            if (use.movesWith(store -> before.get(store.changelog(plan.applicationId()))
                    != plan.stageOf(store).partitions())) {
                String changelog = use.changelog();
                StoreMover mover = new StoreMover(
                        use,
                        before.get(changelog),
                        (partition, key, value, timestamp) ->
                                log.append(new OutputRecord(changelog, partition, timestamp, key, value, null)));
                recreate(changelog, use.stage().partitions()).forEach(mover::accept);
                mover.finish();
            }
        }
        Map<TopicPartition, CommittedOffset> old = new HashMap<>(committed);
        plan.stages().stream().flatMap(stage -> stage.inputs().stream()).forEach(input -> grow(input, old));
    }

    private void grow(Stage.Input input, Map<TopicPartition, CommittedOffset> old) {
        String topic = input.topic();
        for (InputRecord record : recreate(topic, input.partitions())) {
            int partition = record.topicPartition().partition();
            log.append(new OutputRecord(
                    topic, partition, record.timestamp(), record.key(), record.value(), record.headers()));
        }
        CommittedOffset first = old.get(new TopicPartition(topic, 0));
        for (int number = 0; number < input.partitions(); number++) {
            TopicPartition partition = new TopicPartition(topic, number);
            long bound = input.repartition() ? log.partition(partition).size() : 0;
            committed.put(partition, ResizedOffsets.of(input, first, old.get(partition), bound));
        }
    }

    /** Returns the records that the topic had. */
    private List<InputRecord> recreate(String topic, int partitions) {
        List<InputRecord> records = log.all(topic);
        log.delete(topic);
        log.create(topic, partitions);
        return records;
    }

    private boolean hasUnfinished(String topic) {
        return CommittedOffset.hasUnfinished(topic, committed)
                || log.all(topic).stream()
                        .filter(record -> record.offset()
                                >= committed.get(record.topicPartition()).offset())
                        .anyMatch(record -> RepartitionFormat.watermark(record) == null);
    }
}
