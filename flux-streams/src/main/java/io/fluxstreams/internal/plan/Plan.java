package io.fluxstreams.internal.plan;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The physical plan: a topology's stages, given the topics that exist. Every instance with the same topology and topics
 * gets the same stage numbers.
 *
 * @param stages indexed by their id
 * @param tables every table that can be queried, global ones included
 * @param outputTopics the users' topics that are written to and whose names are fixed
 */
public record Plan(
        String applicationId,
        List<Stage> stages,
        List<TableSpec<?, ?, ?>> tables,
        List<InternalTopic> internalTopics,
        Set<String> outputTopics) {

    /** A topic that the application owns: a changelog, or else a repartition topic. */
    public record InternalTopic(String name, int partitions, boolean changelog) {}

    public List<TaskId> tasks() {
        return stages.stream()
                .flatMap(stage -> IntStream.range(0, stage.partitions()).mapToObj(p -> new TaskId(stage.id(), p)))
                .toList();
    }

    /** The partition count of the widest stage. */
    public int maxPartitions() {
        return stages.stream().mapToInt(Stage::partitions).max().orElse(0);
    }

    /** Every partition of the user's topics that tasks read. */
    public List<TopicPartition> sourcePartitions() {
        return stages.stream()
                .flatMap(stage -> stage.inputs().stream())
                .filter(input -> !input.repartition())
                .flatMap(input ->
                        IntStream.range(0, input.partitions()).mapToObj(p -> new TopicPartition(input.topic(), p)))
                .toList();
    }

    /** The topics that the application's error policy, and those of single operators, write dead letters to. */
    public Set<String> deadLetterTopics(ErrorPolicy ofApplication) {
        Set<String> topics = new TreeSet<>(ofApplication.allDeadLetterTopics());
        for (Stage stage : stages) {
            Stream.concat(stage.sources().stream(), stage.nodes().stream())
                    .forEach(node -> topics.addAll(node.policyOr(ofApplication).allDeadLetterTopics()));
        }
        return topics;
    }

    public Stage stageOf(TaskId task) {
        return stages.get(task.stage());
    }

    /** The stage that holds a store; null for a global table's. */
    public @Nullable Stage stageOf(StoreSpec<?> store) {
        return stages.stream()
                .filter(stage -> stage.stores().contains(store))
                .findFirst()
                .orElse(null);
    }

    public List<TableSpec<?, ?, ?>> globalTables() {
        return tables.stream()
                .filter(table -> table.kind() == TableSpec.Kind.GLOBAL)
                .toList();
    }

    /**
     * The topic that a source or repartition node reads. Null for other nodes, and for a repartition that is not
     * needed.
     */
    public Stage.@Nullable Input inputOf(Node node) {
        return stages.stream()
                .flatMap(stage -> stage.inputs().stream())
                .filter(input -> input.source() == node)
                .findFirst()
                .orElse(null);
    }

    /** Whether the node is a repartition that is not needed, and only passes records on. */
    public boolean leavesOut(Node node) {
        return node.repartition() != null && inputOf(node) == null;
    }

    /** The stage that writes a repartition topic. */
    public Stage writerOf(Stage.Input repartition) {
        return stages.stream()
                .filter(stage -> stage.nodes().contains(repartition.source()))
                .findFirst()
                .orElseThrow();
    }
}
