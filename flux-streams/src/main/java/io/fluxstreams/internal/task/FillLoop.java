package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.InputLineage.Cursor;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.lineage.FillTarget;
import io.fluxstreams.internal.lineage.TaskLineage;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.MemoryBudget;
import io.fluxstreams.internal.task.FillStep.Result;
import io.fluxstreams.status.Health;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.kafka.common.TopicPartition;

/**
 * Runs one step of a fill, in place of the {@link TaskLoop}. Its pipeline has only the operators on the way to the
 * target, so it writes no output and makes no call, unless the user has asked for that. The task's offsets stand still, and the cursor commits with them.
 */
final class FillLoop implements Loop {
    private static final int STEPS_PER_TURN = 1_024;

    /** A fill gains nothing by larger epochs, and loses them to a crash. */
    private static final long MAX_EPOCH_BYTES = 8 << 20;

    /** Calls can be too slow to fill an epoch, so it is sealed after this long. */
    private static final long MAX_EPOCH_MILLIS = 1_000;

    private final Pipeline pipeline;
    private final TaskLineage lineage;
    private final FillTarget target;
    private final int index;
    private final FillStep step;
    private final Map<TopicPartition, Long> offsets = new HashMap<>();
    private final PendingWatermarks inherited;
    private final MemoryBudget.Account buffers;
    private final LongSupplier epochCap;
    private final Consumer<Epoch> committer;

    private Result last = Result.MOVED;
    private boolean committing;
    private boolean draining;
    private long openedAt;

    /** True at first, since other tasks learn from the first epoch that this one needs their rows. */
    private boolean moved = true;

    FillLoop(
            Pipeline pipeline,
            TaskLineage lineage,
            Map<TopicPartition, Task.Input> inputs,
            BiFunction<Task.Input, Long, InputQueue> open,
            PendingWatermarks inherited,
            MemoryBudget.Account buffers,
            LongSupplier epochCap,
            Consumer<Epoch> committer) {
        this.pipeline = pipeline;
        this.lineage = lineage;
        this.openedAt = pipeline.timers().now();
        this.target = Objects.requireNonNull(lineage.next());
        this.inherited = inherited;
        this.buffers = buffers;
        this.epochCap = epochCap;
        this.committer = committer;
        inputs.forEach((partition, input) -> offsets.put(partition, input.offset()));
        Cursor cursor = Objects.requireNonNull(lineage.entry(target).cursor());
        this.index = cursor.step();
        FillTarget.Step plan = target.steps().get(index);
        pipeline.startFill(plan.path());
        this.step = switch (plan.action()) {
            case CLEAR -> new ClearStep(pipeline, target.node());
            case SWEEP, MIGRATE -> new SweepStep(pipeline, plan, cursor, target.kind() == FillTarget.Kind.OUTPUT);
            case REPLAY -> {
                Stage.Input topic = target.inputs().get(0);
                Task.Input input = Objects.requireNonNull(inputs.get(partitionOf(topic)));
                long from = Math.max(cursor.offset(), lineage.logStart(partitionOf(topic)));
                yield new ReplayStep(
                        pipeline,
                        target,
                        plan.from(),
                        open.apply(input, from),
                        input.offset(),
                        lineage.compactionLag(target));
            }
            case RECEIVE -> {
                Task.Input input =
                        Objects.requireNonNull(inputs.get(partitionOf(Objects.requireNonNull(target.topic()))));
                InputQueue queue = open.apply(input, Math.max(cursor.offset(), input.offset()));
                yield new ReceiveStep(pipeline, lineage, target, queue, cursor);
            }
        };
    }

    @Override
    public boolean turn(Conditions conditions) {
        if (committing && conditions.committerReady()) {
            committing = false;
            pipeline.stores().committed();
        }
        boolean more = !draining && !conditions.paused() && !conditions.finishing() && work();
        pipeline.stores().trim();
        pipeline.errors().rethrowFatal();
        if (moved && !more && last != Result.SUPERSEDED && conditions.committerReady()) {
            draining |= !pipeline.full()
                    || conditions.finishing()
                    || pipeline.timers().now() - openedAt >= MAX_EPOCH_MILLIS;
            if (draining && pipeline.drain()) {
                seal();
                more = true;
            }
        }
        buffers.setBusy(committing || moved);
        return more;
    }

    @Override
    public boolean isClean() {
        return !moved || last == Result.SUPERSEDED;
    }

    @Override
    public boolean isOver() {
        return isClean() && (last == Result.FINISHED || last == Result.SUPERSEDED);
    }

    /** The progress of the target that is being filled; that of the others is zero. */
    Health.Fill progress(FillTarget of) {
        boolean own = of.id().equals(target.id());
        return new Health.Fill(of.store(), pipeline.id().partition(), own ? step.done() : 0, own ? step.total() : -1);
    }

    /** Returns true if the turn ran out before the work or the room in the epoch did. */
    private boolean work() {
        long limit = Math.max(1, Math.min(MAX_EPOCH_BYTES, Math.min(epochCap.getAsLong(), buffers.share() / 2)));
        for (int i = 0; i < STEPS_PER_TURN; i++) {
            if (last == Result.FINISHED || last == Result.SUPERSEDED || pipeline.epochFull(limit) || pipeline.full()) {
                return false;
            }
            last = step.advance();
            if (last == Result.WAITING) {
                return false;
            }
            moved = true;
        }
        return true;
    }

    private void seal() {
        boolean finished = last == Result.FINISHED;
        boolean whole = finished
                && (target.kind().isStream() || index + 1 == target.steps().size());
        if (whole && target.kind() == FillTarget.Kind.SENDER) {
            sendEndMarks();
        }
        // This can fail, and the cursor must then stay where it was.
        Epoch epoch = pipeline.sealFill(offsets, inherited);
        lineage.advance(target, whole ? null : finished ? new Cursor(index + 1, 0, "") : step.cursor(index));
        if (whole && target.kind() == FillTarget.Kind.SOURCE_TABLE && step.mayLackRows()) {
            lineage.fillDependents(target);
        }
        moved = false;
        draining = false;
        openedAt = pipeline.timers().now();
        committing = true;
        committer.accept(epoch);
    }

    private void sendEndMarks() {
        Stage.Input topic = Objects.requireNonNull(target.topic());
        byte[] mark = RepartitionFormat.endOfFill(
                pipeline.id().partition(), lineage.entry(target).round());
        for (int partition = 0; partition < topic.partitions(); partition++) {
            pipeline.output()
                    .add(new OutputRecord(
                            topic.topic(), partition, pipeline.timers().wallClock(), null, mark, null));
        }
    }

    private TopicPartition partitionOf(Stage.Input topic) {
        return new TopicPartition(topic.topic(), pipeline.id().partition());
    }
}
