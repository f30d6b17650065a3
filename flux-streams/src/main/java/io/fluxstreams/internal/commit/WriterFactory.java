package io.fluxstreams.internal.commit;

import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.kafka.TransactionWriter;
import io.fluxstreams.internal.topics.ClusterAdmin;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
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

    private final Function<String, TransactionWriter> opener;
    private final ClusterAdmin admin;
    private final boolean transactional;

    /** The one in use comes first. */
    private final List<String> ids;

    /** @param opener opens a writer, given the transactional id that it is to have under exactly-once */
    public WriterFactory(
            EngineConfig config, String instanceId, ClusterAdmin admin, Function<String, TransactionWriter> opener) {
        this.opener = opener;
        this.admin = admin;
        transactional = config.exactlyOnce();
        ids = new ArrayList<>(transactionalIds(config, instanceId));
    }

    /** Every id under which an instance may have a transaction open. */
    public static List<String> transactionalIds(EngineConfig config, String instanceId) {
        String id = config.applicationId() + "-" + instanceId;
        return List.of(id, id + "-spare");
    }

    /** Opens the first writer, and ends any transaction that the instance left open when it last ran. */
    TransactionWriter open() {
        TransactionWriter writer = opener.apply(ids.get(0));
        fenceUnusedId();
        return writer;
    }

    /** Opens a writer in place of one that has failed, and ends that one's transaction. */
    TransactionWriter reopen() {
        if (transactional && !admin.tryFence(ids.get(0), FENCE_TIMEOUT) && admin.tryFence(ids.get(1), FENCE_TIMEOUT)) {
            LOG.warn("The brokers cannot end the transaction of {} yet. Going on as {}.", ids.get(0), ids.get(1));
            Collections.reverse(ids);
            fenceUnusedId();
        }
        return opener.apply(ids.get(0));
    }

    private void fenceUnusedId() {
        if (transactional) {
            admin.fence(List.of(ids.get(1)));
        }
    }
}
