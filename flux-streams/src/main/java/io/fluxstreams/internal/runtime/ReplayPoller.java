package io.fluxstreams.internal.runtime;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.ReplayRequest;
import io.fluxstreams.internal.group.InstanceContext;
import io.fluxstreams.internal.group.TaskManager;
import io.fluxstreams.internal.replay.ReplayLog;
import io.fluxstreams.internal.task.Task;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.AuthorizationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows the application's replay topic, which need not exist, and offers its open requests to the tasks. */
final class ReplayPoller implements Runnable {
    static final Duration INTERVAL = Duration.ofSeconds(2);

    private static final Logger LOG = LoggerFactory.getLogger(ReplayPoller.class);

    /** Brokers log each request that they deny, so an application without the right asks seldom. */
    private static final int POLLS_SKIPPED_WHEN_DENIED = 150;

    private final TaskManager taskManager;
    private final ReplayLog log;
    private int pollsToSkip;
    private boolean denialLogged;

    ReplayPoller(InstanceContext context, TaskManager taskManager) {
        this.taskManager = taskManager;
        this.log = new ReplayLog(context.admin().topicAccess(), context.config().applicationId());
    }

    @Override
    public void run() {
        // The tasks come first: only a read that begins after a task has started shows all of its predecessor's
        // answers.
        List<Task> started = taskManager.tasks().stream()
                .flatMap(task -> Stream.ofNullable(task.task()))
                .toList();
        if (started.isEmpty() || (pollsToSkip > 0 && --pollsToSkip > 0)) {
            return;
        }
        try {
            List<ReplayRequest> requests = log.openRequests();
            started.forEach(task -> task.offerReplays(requests));
        } catch (FluxStreamsException e) {
            if (!(e.getCause() instanceof AuthorizationException)) {
                throw e;
            }
            pollsToSkip = POLLS_SKIPPED_WHEN_DENIED;
            if (!denialLogged) {
                denialLogged = true;
                LOG.info("Dead letters cannot be replayed. {}", e.getMessage());
            }
        }
    }
}
