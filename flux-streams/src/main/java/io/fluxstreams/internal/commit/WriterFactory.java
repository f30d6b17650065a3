package io.fluxstreams.internal.commit;

import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.kafka.TransactionWriter;
import io.fluxstreams.internal.topics.ClusterAdmin;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens an instance's writers, one after the other, and chooses their transactional id.
 *
 * <p>A transaction ends only when each of its partitions has taken a marker. While one of them is unavailable, the
 * transactional id can begin nothing new. So an instance has a spare id to go on with. That is safe
 * because the group's generation fences a task's commits, and the id does not.
 */
public final class WriterFactory {
    private static final Logger LOG = LoggerFactory.getLogger(WriterFactory.class);
    private static final Duration FENCE_TIMEOUT = Duration.ofSeconds(2);
    private static final Duration PROBE_TIMEOUT = Duration.ofMillis(500);
    private static final Duration PROBE_INTERVAL = Duration.ofSeconds(5);

    private final Function<String, TransactionWriter> opener;
    private final ClusterAdmin admin;
    private final boolean transactional;
    private final List<String> ids;
    private boolean onSpare;
    private long probeAt;

    /** @param opener opens a writer, given the transactional id that it is to have under exactly-once */
    public WriterFactory(
            EngineConfig config, String instanceId, ClusterAdmin admin, Function<String, TransactionWriter> opener) {
        this.opener = opener;
        this.admin = admin;
        transactional = config.exactlyOnce();
        ids = transactionalIds(config, instanceId);
    }

    /** Every id under which an instance may have a transaction open. */
    public static List<String> transactionalIds(EngineConfig config, String instanceId) {
        String id = config.applicationId() + "-" + instanceId;
        return List.of(id, id + "-spare");
    }

    List<String> ids() {
        return ids;
    }

    /**
     * Opens the first writer, and ends any transaction that the instance left open when it last ran.
     *
     * @param hasMissedAborts whether an id has aborts to repeat; the spare id is then taken up again
     */
    TransactionWriter open(Predicate<String> hasMissedAborts) {
        onSpare = hasMissedAborts.test(ids.get(1));
        probeAt = System.nanoTime();
        TransactionWriter writer = opener.apply(currentId());
        if (transactional) {
            admin.fence(List.of(ids.get(onSpare ? 0 : 1)));
        }
        return writer;
    }

    /** Opens a writer in place of one that has been closed, and ends that one's transaction. */
    TransactionWriter reopen() {
        String current = currentId();
        String other = ids.get(onSpare ? 0 : 1);
        if (transactional && !admin.tryFence(current, FENCE_TIMEOUT) && admin.tryFence(other, FENCE_TIMEOUT)) {
            LOG.warn("The brokers cannot end the transaction of {} yet. Going on as {}.", current, other);
            onSpare = !onSpare;
            probeAt = System.nanoTime();
            return opener.apply(other);
        }
        return opener.apply(current);
    }

    String currentId() {
        return ids.get(onSpare ? 1 : 0);
    }

    boolean isOnSpare() {
        return onSpare;
    }

    /** Returns true if the spare id is no longer needed. The caller must then replace its writer. */
    boolean tryLeaveSpare() {
        if (!onSpare || System.nanoTime() - probeAt < 0) {
            return false;
        }
        onSpare = !admin.tryFence(ids.get(0), PROBE_TIMEOUT);
        probeAt = System.nanoTime() + PROBE_INTERVAL.toNanos();
        return !onSpare;
    }
}
