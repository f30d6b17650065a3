package io.fluxstreams.internal.runtime;

import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.group.ActiveTask;
import io.fluxstreams.internal.group.TaskManager;
import io.fluxstreams.internal.plan.Ordering;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.resources.ThreadPools;
import io.fluxstreams.internal.time.EndOffsets;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.internal.time.TimeSettings;
import io.fluxstreams.internal.topics.ClusterAdmin;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps asking the brokers for the ends of the source partitions, from which tasks prove that they have caught up. It
 * asks once per watermark interval while the sources move or a task is waiting, and otherwise once a second.
 */
final class EndOffsetsProbe implements EndOffsets.Source {
    private static final Logger LOG = LoggerFactory.getLogger(EndOffsetsProbe.class);
    private static final long QUIET_INTERVAL = 1_000;
    private static final long SHORTEST_INTERVAL = 10;

    /** An answer that comes this much later than planned is a break in contact, during which producers stall too. */
    private static final long MAX_DELAY = 1_000;

    private final ClusterAdmin admin;
    private final TimeSettings settings;
    private final AtomicBoolean asking = new AtomicBoolean();
    private volatile @Nullable EndOffsets latest;
    private volatile boolean wanted;
    private volatile long askedAt = now() - QUIET_INTERVAL;

    // Used by one request at a time.
    private @Nullable Plan plan;
    private List<TopicPartition> partitions = List.of();
    private long answeredAt;

    EndOffsetsProbe(ClusterAdmin admin, TimeSettings settings) {
        this.admin = admin;
        this.settings = settings;
    }

    @Override
    public @Nullable EndOffsets latest() {
        return latest;
    }

    @Override
    public void refreshSoon() {
        wanted = true;
    }

    /** @param hasPatterns whether a later plan can have more sources, and so need proofs though this one does not */
    void start(ThreadPools threads, TaskManager tasks, boolean hasPatterns) {
        Plan first = tasks.plan();
        if (!hasPatterns
                && settings.idleTimeout() == EventClock.NEVER
                && !new Ordering(first, settings.ordered()).needsProofs()) {
            return;
        }
        long interval =
                Math.max(SHORTEST_INTERVAL, Math.min(QUIET_INTERVAL, settings.intervalFor(first.maxPartitions())));
        threads.tick(Duration.ofMillis(interval), () -> {
            if (isDue(interval) && !asking.getAndSet(true)) {
                threads.lookups.execute(() -> ask(tasks));
            }
        });
    }

    private boolean isDue(long interval) {
        EndOffsets last = latest;
        return wanted
                || last == null
                || last.date() != last.earlierDate()
                || now() - askedAt > QUIET_INTERVAL - interval / 2;
    }

    private void ask(TaskManager tasks) {
        try {
            if (!tasks.plan().equals(plan)) {
                plan = tasks.plan();
                partitions = plan.sourcePartitions();
                latest = null;
            }
            wanted = false;
            askedAt = now();
            latest = answer(admin.endOffsets(partitions, IsolationLevel.READ_UNCOMMITTED));
            tasks.tasks().forEach(ActiveTask::onEndOffsets);
        } catch (RuntimeException e) {
            // The check of the lag reports an outage.
            LOG.debug("Cannot ask for the end offsets just now.", e);
        } finally {
            asking.set(false);
        }
    }

    private EndOffsets answer(Map<TopicPartition, Long> ends) {
        EndOffsets last = latest;
        long now = now();
        boolean prompt = now - askedAt <= MAX_DELAY && askedAt - answeredAt <= QUIET_INTERVAL + MAX_DELAY;
        answeredAt = now;
        return new EndOffsets(
                ends,
                askedAt,
                EndOffsets.dateOf(ends),
                last == null ? Watermark.UNKNOWN : last.date(),
                last != null && prompt ? last.inContactSince() : now);
    }

    private static long now() {
        return Math.floorDiv(System.nanoTime(), 1_000_000);
    }
}
