package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.DeadLetterHeaders;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RecordCopy;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.ReplayPoint;
import io.fluxstreams.internal.format.ReplayRequest;
import io.fluxstreams.internal.format.SourceRecord;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.ReplayRoutes;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.record.Origin;
import io.fluxstreams.record.StreamRecord;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Feeds dead letters back to the operators that failed them. A letter's effects and the answer to its request are in
 * one epoch, so they commit together.
 */
final class Replayer {
    private static final Logger LOG = LoggerFactory.getLogger(Replayer.class);

    /** The reason why a letter is not replayed. It is thrown only if the letter has had no effect. */
    private static final class RefusalException extends Exception {
        private static final long serialVersionUID = 1L;

        RefusalException(String reason) {
            super(reason);
        }
    }

    private final Pipeline pipeline;
    private final Stage stage;
    private final ReplayRoutes routes;
    private final ReplayInbox inbox;
    private final Set<Long> answeredInEpoch = new HashSet<>();
    private final Deque<ReplayRequest> queue = new ArrayDeque<>();
    private final Map<List<Object>, Downstream<Object, Object>> entries = new HashMap<>();
    private final Map<Node, Operator<Object, Object>> mappers = new HashMap<>();
    private final Deque<StreamRecord<Object, Object>> mapped = new ArrayDeque<>();

    /** The tags of the open epoch's replayed records. No record is on its way when an epoch is sealed. */
    private final IdentityHashMap<InputRecord, Long> tags = new IdentityHashMap<>();

    private List<ReplayRequest> offered = List.of();
    private boolean waiting;

    Replayer(Pipeline pipeline, ReplayInbox inbox) {
        this.pipeline = pipeline;
        this.stage = pipeline.plan().stageOf(pipeline.id());
        this.routes = new ReplayRoutes(stage);
        this.inbox = inbox;
    }

    ReplayRoutes routes() {
        return routes;
    }

    Stage.@Nullable Input inputOf(String topic) {
        return stage.inputs().stream()
                .filter(input -> input.topic().equals(topic))
                .findFirst()
                .orElse(null);
    }

    /** The topic name that serdes are given for the copies of one operator's records. */
    String copyTopic(String fingerprint) {
        return ReplayRequest.topicOf(pipeline.plan().applicationId()) + "-" + fingerprint;
    }

    /** Whether a replayed record has failed, and the task's input must wait for its retry. */
    boolean isWaiting() {
        return waiting;
    }

    /** Takes in the latest offer. */
    @SuppressWarnings("ReferenceEquality")
    void refresh() {
        List<ReplayRequest> latest = inbox.offered;
        if (latest == offered) {
            return;
        }
        offered = latest;
        waiting = false;
        inbox.answered.retainAll(latest.stream().map(Replayer::offsetOf).collect(Collectors.toSet()));
        queue.clear();
        latest.stream()
                .filter(request -> !inbox.answered.contains(offsetOf(request))
                        && !answeredInEpoch.contains(offsetOf(request))
                        && isOwn(request))
                .forEach(queue::add);
    }

    /** Answers one request; false if there is none to answer now. */
    boolean step() {
        ReplayRequest request = queue.peek();
        if (request == null) {
            return false;
        }
        InputRecord input = inputOf(request);
        RetryState retries = pipeline.retries();
        waiting = input != null && !retries.mayTake(input, pipeline.timers());
        if (waiting || (input != null && retries.waitsForAnother(input))) {
            return false;
        }
        queue.remove();
        answeredInEpoch.add(offsetOf(request));
        if (input != null) {
            retries.onTaken(input);
            tags.put(input, ReplayRequest.tagOf(request.id()));
        }
        String refusal = null;
        try {
            replay(request, input);
        } catch (RefusalException e) {
            refusal = ErrorHandler.oneLine(String.valueOf(e.getMessage()));
            LOG.warn("The dead letter '{}' is not replayed. {}", request.id(), refusal);
        }
        request.answer(refusal, pipeline.timers().wallClock()).forEach(pipeline.output()::add);
        return true;
    }

    /** The tag of the replayed letter that a record of this origin stems from, here or upstream; otherwise zero. */
    long tagOf(@Nullable Origin origin) {
        if (!(origin instanceof InputRecord input)) {
            return 0;
        }
        Long own = tags.isEmpty() ? null : tags.get(input);
        if (own != null) {
            return own;
        }
        SourceRecord source = pipeline.errors().isRepartitioned(input) ? RepartitionFormat.source(input) : null;
        return source == null ? 0 : source.replay();
    }

    /** Corrects the status of the letter that a late record stems from, if there is one. */
    void onLate(Node operator, StreamRecord<?, ?> record) {
        long tag = tagOf(record.origin());
        if (tag != 0) {
            String reason = "It was replayed, but came too late for " + operator + ".";
            pipeline.output()
                    .add(ReplayRequest.late(
                            pipeline.plan().applicationId(),
                            tag,
                            reason,
                            pipeline.timers().wallClock()));
        }
    }

    void onSealed() {
        tags.clear();
        inbox.answered.addAll(answeredInEpoch);
        answeredInEpoch.clear();
    }

    private void replay(ReplayRequest request, @Nullable InputRecord input) throws RefusalException {
        check(request.refusal());
        check(ReplayPoint.refusalOf(request.record()));
        if (!pipeline.environment().settings().exactlyOnce()) {
            throw new RefusalException("A replay needs processing.guarantee to be exactly_once_v2.");
        }
        if (input == null) {
            throw new RefusalException("The topology no longer reads the topic or partition that it came from.");
        }
        Stage.Input topic = Objects.requireNonNull(inputOf(input.topic()));
        ReplayPoint point = Objects.requireNonNull(ReplayPoint.of(request.record()));
        if (point.way() == ReplayPoint.Way.SOURCE) {
            Node read = readOf(topic, point);
            check(routes.refusalAtSource(read));
            StreamRecord<Object, Object> record = prepare(() -> decode(topic, read, input));
            entries.computeIfAbsent(List.of(read), unused -> pipeline.downstreamOf(read))
                    .forward(record);
            return;
        }
        Node operator = routes.find(point.fingerprint(), point.label());
        if (operator == null || point.parent() >= operator.parents().size()) {
            throw new RefusalException(
                    "The topology has changed, and " + DeadLetterHeaders.text(request.record(), "operator")
                            + " is no longer where it was. Replay it with the earlier topology. An operator that was named when it failed is found by its name.");
        }
        check(routes.refusalAt(operator, point.parent()));
        Node parent = operator.parents().get(point.parent());
        StreamRecord<Object, Object> record = point.way() == ReplayPoint.Way.COPY
                ? prepare(() -> copyOf(request, parent, point).withOrigin(input.offset() < 0 ? null : input))
                : mapAgain(topic, input, parent);
        long late = pipeline.lateRecords().count();
        entries.computeIfAbsent(
                        List.of(operator, point.parent()), unused -> pipeline.edge(parent, operator, point.parent()))
                .forward(record);
        Visits.Visit visit = pipeline.visits().of(operator);
        if (pipeline.lateRecords().count() > late && visit != null && visit.isUntouched(record)) {
            throw new RefusalException("It is now too late for " + operator + ", whose window for it has closed.");
        }
    }

    /** The read that could not decode a letter. The topic's other reads have had the record. */
    private Node readOf(Stage.Input topic, ReplayPoint point) throws RefusalException {
        if (topic.repartition()) {
            return topic.source();
        }
        return topic.reads().stream()
                .filter(read -> point.label() != null && point.label().equals(read.label()))
                .findFirst()
                .or(() -> topic.reads().stream()
                        .filter(read -> routes.fingerprint(read).equals(point.fingerprint()))
                        .findFirst())
                .orElseThrow(() -> new RefusalException("The topology has changed, and no longer has the read of "
                        + topic.topic() + " that it failed in. Replay it with the earlier topology."));
    }

    private StreamRecord<Object, Object> mapAgain(Stage.Input topic, InputRecord input, Node last)
            throws RefusalException {
        List<Node> mappings = routes.mappings(topic.source(), last);
        if (mappings == null) {
            throw new RefusalException("The topology has changed, and the operators up to " + last
                    + " cannot run a second" + " time for it. Replay it with the earlier topology.");
        }
        return prepare(() -> {
            boolean reread = !mappings.isEmpty() && mappings.get(0).isReread();
            StreamRecord<Object, Object> record = decode(topic, reread ? mappings.get(0) : topic.source(), input);
            for (Node mapping : mappings.subList(reread ? 1 : 0, mappings.size())) {
                mappers.computeIfAbsent(mapping, this::newMapper).accept(record);
                record = mapped.remove();
            }
            return record;
        });
    }

    /** A second instance of an operator, whose results go to no child. */
    @SuppressWarnings("unchecked")
    private Operator<Object, Object> newMapper(Node node) {
        return (Operator<Object, Object>) node.factory().create(new NodeContext(node, pipeline, mapped::add));
    }

    private StreamRecord<Object, Object> decode(Stage.Input topic, Node read, InputRecord input) {
        return new RecordDecoder(topic, read, pipeline).decodeOrThrow(input);
    }

    @SuppressWarnings("unchecked")
    private StreamRecord<Object, Object> copyOf(ReplayRequest request, Node parent, ReplayPoint point) {
        return RecordCopy.read(
                Objects.requireNonNull(DeadLetterHeaders.bytes(request.record(), ReplayPoint.COPY_HEADER), "no copy"),
                (Serde<Object>) Objects.requireNonNull(parent.keySerde(), "no key serde after " + parent),
                (Serde<Object>) Objects.requireNonNull(parent.valueSerde(), "no value serde after " + parent),
                copyTopic(point.fingerprint()));
    }

    /** A failure here must not meet the error policy, whose new letter would resume too early. */
    private static StreamRecord<Object, Object> prepare(Supplier<StreamRecord<Object, Object>> record)
            throws RefusalException {
        try {
            return record.get();
        } catch (Exception e) {
            throw new RefusalException("It cannot be read. Mend this, and replay it again: " + e);
        }
    }

    private static void check(@Nullable String refusal) throws RefusalException {
        if (refusal != null) {
            throw new RefusalException(refusal);
        }
    }

    /**
     * The record as the task first read it; null if this task does not read its partition. A letter without an input gets
     * a stand-in with a negative offset, by which a retry knows it.
     */
    private @Nullable InputRecord inputOf(ReplayRequest request) {
        SourceRecord place = DeadLetterHeaders.inputOrTask(request.record());
        Stage.Input topic = place == null ? null : inputOf(place.topic());
        if (place == null || topic == null || place.partition() != pipeline.id().partition()) {
            return null;
        }
        byte[] value = request.value();
        if (topic.repartition()) {
            SourceRecord source = DeadLetterHeaders.source(request.record());
            value = RepartitionFormat.wrap(value, DeadLetterHeaders.text(request.record(), "accumulator") != null);
            value = source == null ? value : RepartitionFormat.withSource(value, source);
        }
        byte[] key = request.key();
        return new InputRecord(
                new TopicPartition(place.topic(), place.partition()),
                place.offset() < 0 ? -1 - offsetOf(request) : place.offset(),
                place.timestamp(),
                key == null ? null : key.clone(),
                value,
                DeadLetterHeaders.others(request.record().headers()));
    }

    /** A request belongs to the task that reads the letter's input. The first task refuses those that have none. */
    private boolean isOwn(ReplayRequest request) {
        SourceRecord place = DeadLetterHeaders.inputOrTask(request.record());
        Plan plan = pipeline.plan();
        TaskId owner = place == null
                ? null
                : plan.stages().stream()
                        .filter(other -> other.partitionsOf(place.partition())
                                .contains(new TopicPartition(place.topic(), place.partition())))
                        .map(other -> new TaskId(other.id(), place.partition()))
                        .findFirst()
                        .orElse(null);
        return pipeline.id().equals(owner != null ? owner : plan.tasks().get(0));
    }

    private static long offsetOf(ReplayRequest request) {
        return request.record().offset();
    }
}
