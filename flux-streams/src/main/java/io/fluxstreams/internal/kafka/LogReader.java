package io.fluxstreams.internal.kafka;

import io.fluxstreams.internal.store.MemoryBudget;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;

/** Reads any partitions from any offsets, outside a group. A failure of the client fails every reader. */
public final class LogReader extends Poller {
    private final boolean mayDoze;
    private final int lanes;
    private final Consumer<Throwable> onFailure;

    public LogReader(Map<String, Object> properties, MemoryBudget budget, ClientMeters meters) {
        this(properties, budget, meters, false, 1, cause -> {});
    }

    private LogReader(
            Map<String, Object> properties,
            MemoryBudget budget,
            ClientMeters meters,
            boolean mayDoze,
            int lanes,
            Consumer<Throwable> onFailure) {
        super(properties, budget, meters);
        this.mayDoze = mayDoze;
        this.lanes = lanes;
        this.onFailure = onFailure;
    }

    /**
     * For tasks' input, in one of so many lanes. Its fetches wait as briefly as the group member's, so it dozes as that
     * does. A client that cannot be created has no reader to fail, so the instance must hear of it.
     */
    public static LogReader ofInput(
            Map<String, Object> properties,
            MemoryBudget budget,
            ClientMeters meters,
            int lanes,
            Consumer<Throwable> onFailure) {
        return new LogReader(properties, budget, meters, true, lanes, onFailure);
    }

    @Override
    long pollShareOf(long freeBytes) {
        return freeBytes / lanes;
    }

    @Override
    boolean attach(TopicPartition partition) {
        Set<TopicPartition> partitions = new HashSet<>(readers.keySet());
        partitions.add(partition);
        client().assign(partitions);
        return true;
    }

    @Override
    void detach(TopicPartition partition) {
        client().assign(List.copyOf(readers.keySet()));
    }

    @Override
    boolean beforePoll() {
        return !readers.isEmpty();
    }

    @Override
    boolean mayDoze() {
        return mayDoze;
    }

    @Override
    void onFailure(Throwable cause) {
        onFailure.accept(cause);
    }
}
