package io.fluxstreams.internal.task;

import io.fluxstreams.internal.plan.AsyncOperator;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.record.Origin;
import io.fluxstreams.status.Health;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Lets other threads see what a task is doing or waiting for. The task leaves notes at each turn, and the texts are
 * made only when somebody asks, which is after it has stalled.
 */
public final class TaskProbe {
    private static final int NO_OPERATOR = -1;
    private static final Pattern ENGINE =
            Pattern.compile("io\\.fluxstreams\\.((sql\\.)?internal\\.|aggregate\\.|[A-Z]).*");
    private static final Pattern PLATFORM = Pattern.compile("(java|jdk|sun|reactor)\\..*");

    private record Failure(Node operator, Class<?> type) {}

    private final Stage stage;
    private final RetryState retries;

    /**
     * The id of the operator that the thread is in. It is set for every record, and so is not volatile. It is read only
     * once a turn has lasted for long.
     */
    private int operator = NO_OPERATOR;

    private volatile @Nullable Thread thread;
    private volatile long turnStart;
    private volatile @Nullable Supplier<Obstacle> waiting;
    private volatile @Nullable Failure lastFailure;

    TaskProbe(Stage stage, RetryState retries) {
        this.stage = stage;
        this.retries = retries;
    }

    // On the task's thread.

    void onTurnStart() {
        operator = NO_OPERATOR;
        turnStart = System.nanoTime();
        thread = Thread.currentThread();
    }

    void onTurnEnd() {
        thread = null;
    }

    /** Notes the operator that is about to run, and returns the one to {@linkplain #leave go back to}. */
    int enter(int node) {
        int outer = operator;
        operator = node;
        return outer;
    }

    void leave(int outer) {
        operator = outer;
    }

    /** The action, noted as the operator's when it runs. */
    Runnable within(Node node, Runnable action) {
        return () -> {
            int outer = enter(node.id());
            action.run();
            leave(outer);
        };
    }

    void onFailure(Node node, Throwable cause) {
        lastFailure = new Failure(node, cause.getClass());
    }

    /** Notes what a task that has nothing more to do is waiting for. */
    void onIdle(Pipeline pipeline) {
        Supplier<Obstacle> operators = unfinishedOperator(pipeline.operators());
        waiting = operators != null || pipeline.isFilling()
                ? operators
                : missingInput(pipeline.inputs().readers());
    }

    private static @Nullable Supplier<Obstacle> unfinishedOperator(Map<Node, Operator<?, ?>> operators) {
        for (Map.Entry<Node, Operator<?, ?>> entry : operators.entrySet()) {
            Node node = entry.getKey();
            if (!(entry.getValue() instanceof AsyncOperator<?, ?> async)) {
                continue;
            }
            if (node.kind().equals("toFlux") && async.full()) {
                return () -> new Obstacle(
                        Health.StallCause.SUBSCRIBER,
                        node,
                        null,
                        "The Flux has no subscriber, or its subscriber asks for no more records.");
            } else if (async.busy()) {
                Origin oldest = async.oldest();
                return () -> unfinishedCall(node, oldest);
            }
        }
        return null;
    }

    private static Obstacle unfinishedCall(Node node, @Nullable Origin record) {
        return new Obstacle(
                Health.StallCause.CALL,
                node,
                record == null ? null : new TopicPartition(record.topic(), record.partition()),
                (record == null ? "A call" : "The call for the record at offset " + record.offset())
                        + " has not ended. Check the service that it calls, and the call's timeout and retries.");
    }

    private static @Nullable Supplier<Obstacle> missingInput(List<SourceReader> readers) {
        SourceReader lagging = null;
        for (SourceReader reader : readers) {
            if (!reader.hasHead() && reader.isOrdered() && reader.input().frontier() != EventClock.NEVER) {
                TopicPartition upstream = reader.input().heldBy();
                return () -> missingWatermark(reader, upstream);
            } else if (!reader.hasHead() && reader.input().lags()) {
                lagging = reader;
            }
        }
        TopicPartition input = lagging == null ? null : lagging.partition();
        return input == null
                ? null
                : () -> new Obstacle(
                        Health.StallCause.BROKERS,
                        null,
                        input,
                        "The brokers deliver no records of this partition. Check its leader, and the consumer's quota.");
    }

    private static Obstacle missingWatermark(SourceReader reader, @Nullable TopicPartition upstream) {
        return new Obstacle(
                Health.StallCause.WATERMARK,
                reader.topic().source(),
                reader.partition(),
                "It takes its input in timestamp order, and waits for the watermark of "
                        + (upstream == null ? "a task upstream" : "the task that reads " + upstream)
                        + ". Check that task, which may be on another instance.");
    }

    // On any thread.

    /** Where the task's thread is, if its present turn has lasted this long; otherwise null. */
    public @Nullable Obstacle blockedFor(Duration time) {
        Thread running = thread;
        if (running == null || System.nanoTime() - turnStart < time.toNanos()) {
            return null;
        }
        StackTraceElement[] stack = running.getStackTrace();
        int id = operator;
        Node node =
                stage.nodes().stream().filter(one -> one.id() == id).findFirst().orElse(null);
        // The outermost frame that the engine has called is the user's own; those within it are libraries.
        StackTraceElement called = null;
        int frame = 0;
        for (;
                frame < stack.length
                        && !ENGINE.matcher(stack[frame].getClassName()).matches();
                frame++) {
            called = PLATFORM.matcher(stack[frame].getClassName()).matches() ? called : stack[frame];
        }
        String caller = frame < stack.length ? stack[frame].getClassName() : "";
        String where = "Thread " + running.getName();
        if (called != null && called.getClassName().startsWith("io.fluxstreams.state.")) {
            return new Obstacle(Health.StallCause.DISK, node, null, where + " is reading a store. Check the disk.");
        } else if (caller.contains(".internal.topics.") || caller.contains(".internal.kafka.")) {
            return new Obstacle(
                    Health.StallCause.BROKERS, node, null, where + " waits for the brokers to describe a topic.");
        }
        return new Obstacle(
                Health.StallCause.FUNCTION,
                node,
                null,
                where + " has not returned from " + (called == null ? "a function" : called)
                        + ". Functions must not block: move calls to other systems into mapAsync.");
    }

    /** What the task was waiting for after its last turn; null if nothing is known. */
    public @Nullable Obstacle waitingFor() {
        Failure failure = lastFailure;
        if (failure != null && retries.waitingFor() != null) {
            return new Obstacle(
                    Health.StallCause.RETRY,
                    failure.operator(),
                    null,
                    "A record keeps failing with " + failure.type().getName()
                            + ", and the error policy is to retry it. The log has the record and the message.");
        }
        Supplier<Obstacle> noted = waiting;
        return noted == null ? null : noted.get();
    }
}
