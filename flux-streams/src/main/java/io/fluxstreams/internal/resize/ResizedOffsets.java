package io.fluxstreams.internal.resize;

import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.format.InputLineage.Growth;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.lineage.FillTargets;
import io.fluxstreams.internal.lineage.GroupLineage;
import io.fluxstreams.internal.lineage.LineageCopy;
import io.fluxstreams.internal.plan.Stage;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Where the inputs go on after a resize. */
public final class ResizedOffsets {
    private ResizedOffsets() {}

    /**
     * A new source partition starts at its beginning, and a repartition at its end. The watermarks that are unread or
     * unsent are dropped, since they speak for the keys that a task used to have.
     *
     * @param first the offset of the input's partition 0
     * @param own that of this partition; null if it is new
     * @param bound where a source's partition starts, or a repartition's ends
     */
    public static CommittedOffset of(
            Stage.Input input, CommittedOffset first, @Nullable CommittedOffset own, long bound) {
        return new CommittedOffset(
                own == null || input.repartition() ? bound : own.offset(),
                PendingWatermarks.NONE,
                first.topicId(),
                resized(own != null ? own.lineage() : forNewPartition(first.lineage())));
    }

    /** The offsets, each with a lineage that knows the partition count before the resize. Release 0.1.0 kept neither. */
    public static Map<TopicPartition, CommittedOffset> withLineage(
            FillTargets targets, Map<TopicPartition, CommittedOffset> offsets) {
        Map<TopicPartition, InputLineage> planned =
                LineageCopy.ofPlanned(new GroupLineage(targets, offsets)).inputs();
        Map<TopicPartition, CommittedOffset> result = new HashMap<>(offsets);
        List<TopicPartition> sources = targets.plan().sourcePartitions();
        result.replaceAll((input, at) -> {
            InputLineage own = at.lineage();
            InputLineage lineage = own != null ? own : planned.get(input);
            if (lineage == null || (own != null && own.growth().partitions() > 0)) {
                return at;
            }
            long count = offsets.keySet().stream()
                    .filter(other -> other.topic().equals(input.topic()))
                    .count();
            return at.withLineage(
                    sources.contains(input) ? lineage.withGrowth(new Growth((int) count, 0, false)) : lineage);
        });
        return result;
    }

    /** Even an input that has had no record now has state, which a table that is added later must be filled from. */
    private static @Nullable InputLineage resized(@Nullable InputLineage lineage) {
        return lineage == null
                ? null
                : lineage.withGrowth(new Growth(
                        lineage.growth().partitions(), lineage.growth().offset(), true));
    }

    /** It has fed what the old partitions have, and has missed nothing of it. */
    private static @Nullable InputLineage forNewPartition(@Nullable InputLineage old) {
        if (old == null) {
            return null;
        }
        Map<String, InputLineage.Entry> fed = new LinkedHashMap<>(old.entries());
        fed.values().removeIf(entry -> entry.stoppedAt() != InputLineage.FED);
        return new InputLineage(old.seenRound(), old.wantedRound(), Growth.UNKNOWN, fed);
    }
}
