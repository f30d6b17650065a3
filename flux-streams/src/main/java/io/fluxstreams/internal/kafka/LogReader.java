package io.fluxstreams.internal.kafka;

import io.fluxstreams.internal.store.MemoryBudget;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** Reads any partitions from any offsets, outside a group. A failure of the client fails every reader. */
public final class LogReader extends Poller {
    public LogReader(Map<String, Object> properties, MemoryBudget budget, ClientMeters meters) {
        super(properties, budget, meters);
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
        return false;
    }

    @Override
    void onFailure(Throwable cause) {}
}
