package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.plan.Feedback;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Ordering;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.internal.time.InputProgress;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Feeds a task's inputs to its operators in order of position, which for a source topic is the timestamp. It waits for
 * an input that may still bring an earlier record.
 */
final class InputMerger {
    private final Pipeline pipeline;
    private final boolean hasFeedback;

    /** Tables first, which decides between records with equal positions. */
    private final SourceReader[] readers;

    /**
     * By how much the frontier of the second reader must lie beyond the head of the first, for that to be taken: 1 where
     * a tie goes to the second, otherwise 0, and {@link #DOES_NOT_WAIT} where it does not matter.
     */
    private final long[][] margins;

    private static final long DOES_NOT_WAIT = -1;

    private @Nullable Node lastSource;
    private Map<TopicPartition, Long> sealedOffsets;
    private boolean takenSinceSeal;
    private int uncounted;

    InputMerger(Pipeline pipeline, List<SourceReader> unsorted) {
        Ordering ordering = pipeline.ordering();
        Stage stage = pipeline.plan().stageOf(pipeline.id());
        Feedback feedback = ordering.feedback(stage);
        List<Stage.Input> tieOrder = ordering.inTieOrder(stage);
        this.pipeline = pipeline;
        this.hasFeedback = feedback.exists();
        this.readers = unsorted.stream()
                .sorted(Comparator.comparingInt(reader -> tieOrder.indexOf(reader.topic())))
                .toArray(SourceReader[]::new);
        this.margins = new long[readers.length][readers.length];
        for (int other = 0; other < readers.length; other++) {
            Stage.Input topic = readers[other].topic();
            // A feedback edge may be waiting for the very record that ties with it.
            boolean winsTies = ordering.feedsTable(stage, topic) && !ordering.isFeedback(topic);
            for (int i = 0; i < readers.length; i++) {
                margins[i][other] =
                        !feedback.waitsFor(readers[i].topic(), topic) ? DOES_NOT_WAIT : winsTies && other < i ? 1 : 0;
            }
        }
        this.sealedOffsets = offsets();
    }

    /** Takes one step with one record or watermark. Returns false if the task has to wait. */
    boolean step() {
        int next = -1;
        boolean anyEmpty = false;
        for (int i = 0; i < readers.length; i++) {
            SourceReader reader = readers[i];
            if (!reader.hasHead() && reader.readHead() && !reader.hasHead()) {
                takenSinceSeal = true;
                uncounted++;
                return true;
            }
            if (!reader.hasHead()) {
                if (reader.isWaiting()) {
                    return false;
                }
                anyEmpty = true;
            } else if (next < 0 || reader.headPosition() < readers[next].headPosition()) {
                next = i;
            }
        }
        if (next >= 0 && anyEmpty && mustWait(next)) {
            next = hasFeedback ? firstThatMayOvertake() : -1;
        }
        if (next < 0 || !readers[next].mayTake()) {
            return false;
        }
        Node source = readers[next].topic().source();
        if (source != lastSource) {
            if (!pipeline.drainUpstreamOfMerges()) {
                return false;
            }
            lastSource = source;
        }
        takenSinceSeal = true;
        if (readers[next].take()) {
            uncounted++;
        }
        return true;
    }

    /** The number of records, not counting watermarks, that have been taken since this was last asked. */
    int takeCount() {
        int count = uncounted;
        uncounted = 0;
        return count;
    }

    boolean caughtUp() {
        return Arrays.stream(readers).allMatch(SourceReader::caughtUp);
    }

    /** The progress in those inputs whose source passes the test. */
    InputProgress progress(Predicate<Node> sources) {
        InputProgress progress = InputProgress.NONE;
        for (SourceReader reader : readers) {
            if (sources.test(reader.topic().source())) {
                progress = progress.and(reader.progress(pipeline.time().endOffsets()));
            }
        }
        return progress;
    }

    InputProgress progress() {
        return progress(source -> true);
    }

    List<SourceReader> readers() {
        return List.of(readers);
    }

    /** The lowest position that is still to come from some of the sources. */
    long frontier(Set<Node> sources) {
        long lowest = EventClock.NEVER;
        for (SourceReader reader : readers) {
            if (sources.contains(reader.topic().source())) {
                lowest = Math.min(lowest, reader.frontier());
            }
        }
        return lowest;
    }

    /** The greatest position that has been taken from some of the sources. */
    long furthestTaken(Set<Node> sources) {
        long furthest = Watermark.UNKNOWN;
        for (SourceReader reader : readers) {
            if (sources.contains(reader.topic().source())) {
                furthest = Math.max(furthest, reader.furthestTaken());
            }
        }
        return furthest;
    }

    void refresh() {
        Arrays.stream(readers).forEach(reader -> reader.input().refresh());
    }

    /** Whether there is progress to commit. */
    boolean moved() {
        return takenSinceSeal || !offsets().equals(sealedOffsets);
    }

    Map<TopicPartition, Long> seal() {
        takenSinceSeal = false;
        sealedOffsets = offsets();
        return sealedOffsets;
    }

    /** A reader that waits for none of those with an earlier head, or -1. It may feed the edge that they wait for. */
    private int firstThatMayOvertake() {
        for (int i = 0; i < readers.length; i++) {
            boolean free = readers[i].hasHead() && !mustWait(i);
            for (int other = 0; free && other < readers.length; other++) {
                if (readers[other].hasHead() && margins[i][other] != DOES_NOT_WAIT) {
                    int order = Long.compare(readers[other].headPosition(), readers[i].headPosition());
                    free = order > 0 || (order == 0 && other >= i);
                }
            }
            if (free) {
                return i;
            }
        }
        return -1;
    }

    private boolean mustWait(int next) {
        for (int i = 0; i < readers.length; i++) {
            if (!readers[i].hasHead() && margins[next][i] != DOES_NOT_WAIT) {
                long frontier = readers[i].input().frontier();
                if (frontier == Watermark.UNKNOWN
                        || (frontier != EventClock.NEVER
                                && frontier - margins[next][i] < readers[next].headPosition())) {
                    return true;
                }
            }
        }
        return false;
    }

    Map<TopicPartition, Long> offsets() {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        for (SourceReader reader : readers) {
            offsets.put(reader.partition(), reader.input().offset());
        }
        return Collections.unmodifiableMap(offsets);
    }
}
