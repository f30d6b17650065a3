package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.record.Origin;
import io.fluxstreams.record.StreamRecord;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.Kind;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.apache.kafka.common.header.Headers;
import reactor.core.publisher.Flux;

/**
 * Makes an application's observations. The registry's handlers turn them into spans, and read and write the headers.
 * An observation costs far more than most operators, so which records get one is decided here, ahead of the tracer.
 *
 * @param followsUnsampled whether a record is observed even if its header says that its trace is not sampled
 * @param startProbability the share of a source's records without a header that are observed
 */
public record Tracing(
        ObservationRegistry registry,
        String application,
        boolean followsUnsampled,
        double startProbability,
        int maxRecordBytes) {
    /** Where WebFlux leaves the current observation in Reactor's context, and where WebClient looks for it. */
    static final String CONTEXT_KEY = "micrometer.observation";

    /**
     * Makes one call of {@code FluxStreams.send} a part of its subscriber's trace, if that has one. A record that
     * already has a trace keeps it.
     */
    public <T> Flux<T> send(String topic, Flux<OutputRecord> records, Function<Flux<OutputRecord>, Flux<T>> sender) {
        return Flux.deferContextual(context -> {
            Observation parent = context.getOrDefault(CONTEXT_KEY, registry.getCurrentObservation());
            if (parent == null || parent.isNoop()) {
                return sender.apply(records);
            }
            Map<String, String> fields = new LinkedHashMap<>();
            TraceSpan sending = startSend(topic, parent, fields);
            return sender.apply(records.map(record ->
                            TraceHeaders.parent(record.headers()) == null ? withHeaders(record, fields) : record))
                    .doOnError(sending::error)
                    .doFinally(signal -> sending.stop());
        });
    }

    /** Whether to observe a record with this {@code traceparent}. */
    boolean follows(byte[] parent) {
        return followsUnsampled || TraceHeaders.isSampled(parent);
    }

    /** Whether to observe the next record that has none. */
    boolean startsTrace() {
        return startProbability > 0 && ThreadLocalRandom.current().nextDouble() < startProbability;
    }

    /** The record with a trace's headers, unless they would make it too large to write. */
    OutputRecord withHeaders(OutputRecord record, Map<String, String> fields) {
        OutputRecord traced = TraceHeaders.with(record, fields);
        return traced.size() <= maxRecordBytes ? traced : record;
    }

    /** Begins to observe a record in a task, as a child of the span in its headers. */
    TraceSpan startProcess(StreamRecord<?, ?> record, TaskId task) {
        ReceiverContext<Headers> context = new ReceiverContext<>(TraceHeaders::text, Kind.CONSUMER);
        context.setCarrier(record.headers());
        Origin origin = record.origin();
        return TraceSpan.start(registry, () -> {
            Observation observation = onTopic("process", origin == null ? "held-back" : origin.topic(), context)
                    .highCardinalityKeyValue("task", task.toString());
            if (origin != null) {
                observation
                        .highCardinalityKeyValue(
                                "messaging.destination.partition.id", Integer.toString(origin.partition()))
                        .highCardinalityKeyValue("messaging.kafka.offset", Long.toString(origin.offset()));
            }
            // The test driver runs tasks on its caller's thread, whose observation has nothing to do with the record.
            return observation.parentObservation(null);
        });
    }

    /** Begins to observe a write, and puts the headers for it into {@code fields}. */
    TraceSpan startSend(String topic, Observation parent, Map<String, String> fields) {
        SenderContext<Map<String, String>> context =
                new SenderContext<>((carrier, name, value) -> fields.put(name, value), Kind.PRODUCER);
        context.setCarrier(fields);
        return TraceSpan.start(registry, () -> onTopic("send", topic, context).parentObservation(parent));
    }

    TraceSpan startCall(String operator, Observation parent) {
        return TraceSpan.start(
                registry,
                () -> create("call", operator, new Observation.Context())
                        .lowCardinalityKeyValue("operator", operator)
                        .parentObservation(parent));
    }

    private Observation onTopic(String operation, String topic, Observation.Context context) {
        return create(operation, topic, context)
                .lowCardinalityKeyValue("messaging.system", "kafka")
                .lowCardinalityKeyValue("messaging.destination.name", topic);
    }

    private Observation create(String operation, String subject, Observation.Context context) {
        return Observation.createNotStarted("flux.streams.traced." + operation, () -> context, registry)
                .contextualName(operation + " " + subject)
                .lowCardinalityKeyValue("application", application);
    }
}
