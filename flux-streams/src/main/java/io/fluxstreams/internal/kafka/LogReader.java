package io.fluxstreams.internal.kafka;

import io.fluxstreams.internal.store.MemoryBudget;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** Reads any partitions from any offsets, outside a group. A failure of the client fails every reader. */
public final class LogReader extends Poller {
    private final boolean mayDoze;

    public LogReader(Map<String, Object> properties, MemoryBudget budget, ClientMeters meters) {
        this(properties, budget, meters, false);
    }

    private LogReader(Map<String, Object> properties, MemoryBudget budget, ClientMeters meters, boolean mayDoze) {
        super(properties, budget, meters);
        this.mayDoze = mayDoze;
    }

    /** For tasks' input. Its fetches wait as briefly as the group member's, so it dozes as that does. */
    public static LogReader ofInput(Map<String, Object> properties, MemoryBudget budget, ClientMeters meters) {
        return new LogReader(properties, budget, meters, true);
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
    void onFailure(Throwable cause) {}
}
