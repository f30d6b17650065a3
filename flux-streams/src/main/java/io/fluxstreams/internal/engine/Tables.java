package io.fluxstreams.internal.engine;

import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.status.Instance;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** The committed state of an application, for queries and subscriptions. No method blocks. */
public interface Tables {
    String applicationId();

    /** The current plan, or null until the application has found its topics. */
    @Nullable
    Plan plan();

    /**
     * This instance's copy of a table's partition, or null if it has none that may be read: it is elsewhere, or still
     * restoring. A global table has only partition 0. The store may be closed at any time, which fails reads.
     */
    @Nullable
    Replica replica(String table, int partition);

    /** Every instance as of the last rebalance, this one included. */
    List<Instance> instances();

    /** Describes a changelog as it is now. */
    Mono<TopicInfo> describe(String topic);

    /**
     * Reads committed records from the given offsets on, honouring demand, and never completes. Each partition's first
     * batch, even if empty, reports its lag. Fails if an offset is out of range, or if the topic no longer has this
     * id. Each subscription has its own consumer.
     */
    Flux<RecordBatch> read(Uuid topicId, Map<TopicPartition, Long> from);

    /**
     * For each input of the application, the offset below which every record's effect on its task is committed, in
     * changelogs and in the topics that the task writes. Under its {@code PendingWatermarks.timedKey} is the offset
     * below which time has also followed them. The group is asked anew on each subscription.
     */
    Mono<Map<TopicPartition, Long>> finishedOffsets();

    /**
     * Like {@link #finishedOffsets}, for the task that owns a table's partition on this instance, and only as far as the
     * effects are in its stores. Empty if there is no such task.
     */
    Map<TopicPartition, Long> appliedOffsets(String table, int partition);

    /** The ends of a topic's partitions, beyond any open transaction. */
    Mono<Map<TopicPartition, Long>> logEnds(String topic);

    /** The scheduler for blocking reads of stores. */
    Scheduler scheduler();

    /** A store whose rows are in the {@link RowLayout}. It always has a {@link Checkpoint}. One that is filling must not be read. */
    record Replica(ByteStore store, boolean standby, boolean filling) {
        public Replica(ByteStore store, boolean standby) {
            this(store, standby, false);
        }
    }

    /**
     * A topic's id and offsets.
     *
     * @param deleteRetention how long compaction keeps a tombstone
     * @param startOffsets the first offset, indexed by partition
     * @param endOffsets the read-committed end, indexed by partition
     */
    record TopicInfo(Uuid id, Duration deleteRetention, List<Long> startOffsets, List<Long> endOffsets) {}
}
