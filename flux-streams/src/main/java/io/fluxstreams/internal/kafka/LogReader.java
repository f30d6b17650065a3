package io.fluxstreams.internal.kafka;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** Reads any partitions from any offsets, outside a group. A failure of the client fails every feed. */
public final class LogReader extends Poller {
    public LogReader(Map<String, Object> properties, long budgetBytes, ClientMeters meters) {
        super(properties, budgetBytes, meters);
    }

    @Override
    boolean attach(TopicPartition partition) {
        Set<TopicPartition> partitions = new HashSet<>(feeds.keySet());
        partitions.add(partition);
        client().assign(partitions);
        return true;
    }

    @Override
    void detach(TopicPartition partition) {
        client().assign(List.copyOf(feeds.keySet()));
    }

    @Override
    boolean beforePoll() {
        return !feeds.isEmpty();
    }

    @Override
    boolean mayDoze() {
        return false;
    }

    @Override
    void onFailure(Throwable cause) {}
}
