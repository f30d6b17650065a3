package io.fluxstreams.internal.group;

import io.fluxstreams.internal.commit.Committer;
import io.fluxstreams.internal.commit.LaneName;
import io.fluxstreams.internal.commit.WriterFactory;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.kafka.GroupMember;
import io.fluxstreams.internal.kafka.LogReader;
import io.fluxstreams.internal.kafka.Membership;
import io.fluxstreams.internal.kafka.Poller;
import io.fluxstreams.internal.kafka.TransactionWriter;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.TaskId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * An instance's consumers and committers. One thread can read, and one can write, for about four busy workers. So there is
 * a lane of both for every four, and each task reads and commits through one lane for as long as it runs.
 *
 * <p>Lanes change nothing in how a task commits. To the brokers they are as separate instances are, with transactional
 * ids of their own, and no two hold epochs of one running task. What they have in common is the membership, and two
 * rules follow from that:
 *
 * <ul>
 *   <li>Every lane is told of a membership only after the tasks that were lost have been closed, as a single one is.
 *   <li>The group cannot fence a task's predecessor on this instance, which may have had another lane. So a new task waits
 *       for the {@linkplain #currentAttempts attempts} of all of them.
 * </ul>
 */
final class Lanes {
    private static final int WORKERS_PER_LANE = 4;

    /** The first lane's consumer is the group's member. The others are outside the group, and only fetch. */
    record Lane(Poller consumer, Committer committer) {}

    private final List<Committer> committers = new ArrayList<>();
    private final List<LogReader> fetchers = new ArrayList<>();
    private final ThreadFactory closers;
    private final List<Lane> lanes = new ArrayList<>();

    /** Opens the producers, which blocks. The function is given a producer's properties. */
    Lanes(
            InstanceContext context,
            Plan plan,
            GroupMember member,
            Function<Map<String, Object>, TransactionWriter> openWriter,
            Consumer<Throwable> onFailure) {
        EngineConfig config = context.config();
        closers = context.threads().named("stop");
        // A lane that has aborts to repeat must run again, even if it is no longer needed.
        int count = Math.max(wanted(config, plan), LaneName.lastWithMissedAborts(config));
        try {
            for (int number = 1; number <= count; number++) {
                LaneName name = new LaneName(number);
                WriterFactory writers = new WriterFactory(
                        config,
                        context.instanceId() + name.suffix(),
                        context.admin(),
                        id -> openWriter.apply(producerProperties(config, name, count, id)));
                committers.add(new Committer(
                        config,
                        name,
                        writers,
                        member,
                        context.admin(),
                        context.meters(),
                        context.threads(),
                        onFailure));
            }
            lanes.add(new Lane(member, committers.get(0)));
            for (int number = 2; number <= count; number++) {
                LogReader fetcher = LogReader.ofInput(
                        fetcherProperties(config, new LaneName(number), count),
                        context.environment().buffers(),
                        context.meters().clients(),
                        count,
                        onFailure);
                fetcher.start();
                fetchers.add(fetcher);
                lanes.add(new Lane(fetcher, committers.get(number - 1)));
            }
        } catch (RuntimeException | Error e) {
            close();
            throw e;
        }
    }

    /** The transactional ids of an instance that has these settings. Those of any further lanes end by their timeout. */
    static List<String> transactionalIds(EngineConfig config, Plan plan, String instanceId) {
        return IntStream.rangeClosed(1, wanted(config, plan))
                .mapToObj(number -> instanceId + new LaneName(number).suffix())
                .flatMap(writer -> WriterFactory.transactionalIds(config, writer).stream())
                .toList();
    }

    /** The lane with the fewest tasks of this one's stage, and then of any. */
    Lane leastBusy(TaskId next, Collection<ActiveTask> tasks) {
        Function<Lane, List<TaskId>> tasksOf = lane -> tasks.stream()
                .filter(task -> task.lane().equals(lane))
                .map(ActiveTask::id)
                .toList();
        return Collections.min(
                lanes,
                Comparator.comparing(
                        tasksOf,
                        Comparator.comparingLong((List<TaskId> own) -> own.stream()
                                        .filter(other -> other.stage() == next.stage())
                                        .count())
                                .thenComparingInt(List::size)));
    }

    void setMembership(Membership membership) {
        committers.forEach(committer -> committer.setMembership(membership));
    }

    /** Completes when every lane's {@link Committer#currentAttempt} has. */
    CompletableFuture<Void> currentAttempts() {
        return CompletableFuture.allOf(
                committers.stream().map(Committer::currentAttempt).toArray(CompletableFuture<?>[]::new));
    }

    /** Closes all but the group's member, side by side, since each may wait for the brokers. Blocks, and defers an interrupt. */
    void close() {
        List<CompletableFuture<Void>> closing = new ArrayList<>();
        fetchers.forEach(fetcher -> closing.add(fetcher.close()));
        for (Committer committer : committers) {
            closing.add(CompletableFuture.runAsync(
                    () -> close(committer), work -> closers.newThread(work).start()));
        }
        CompletableFuture.allOf(closing.toArray(CompletableFuture<?>[]::new)).join();
    }

    private static void close(Committer committer) {
        try {
            committer.close();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Applications that share their resources are many, and each should cost few threads. */
    private static int wanted(EngineConfig config, Plan plan) {
        int busyWorkers = Math.max(1, Math.min(config.threads(), plan.tasks().size()));
        return config.memoryLimits().applications() > 1 ? 1 : (busyWorkers + WORKERS_PER_LANE - 1) / WORKERS_PER_LANE;
    }

    private static Map<String, Object> producerProperties(
            EngineConfig config, LaneName name, int lanes, String transactionalId) {
        Map<String, Object> properties = config.producer(lanes);
        properties.put("client.id", properties.get("client.id") + name.suffix());
        if (config.exactlyOnce()) {
            properties.put("transactional.id", transactionalId);
        }
        return properties;
    }

    private static Map<String, Object> fetcherProperties(EngineConfig config, LaneName name, int lanes) {
        Map<String, Object> properties = config.mainConsumer(lanes);
        properties.put("client.id", properties.get("client.id") + name.suffix());
        properties.remove("group.id");
        properties.remove("group.instance.id");
        return properties;
    }
}
