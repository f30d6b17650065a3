package io.fluxstreams.internal.task;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.error.RecordFailedException;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.NewerFormatException;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.plan.Phase;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.record.Origin;
import io.fluxstreams.state.StoreException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Set;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies the error policy for one task. */
final class ErrorHandler {
    private static final Logger LOG = LoggerFactory.getLogger(ErrorHandler.class);
    private static final int MAX_MESSAGE = 1_000;
    private static final int LOG_ALL_UP_TO = 10;
    private static final int LOG_EVERY = 10_000;

    private final ErrorPolicy policy;
    private final OutputBuffer output;
    private final TaskMeters meters;
    private final ProcessingTimers timers;
    private final Set<String> repartitionTopics;
    private @Nullable RuntimeException fatal;
    private long count;

    ErrorHandler(
            ErrorPolicy policy,
            OutputBuffer output,
            TaskMeters meters,
            ProcessingTimers timers,
            Set<String> repartitionTopics) {
        this.policy = policy;
        this.output = output;
        this.meters = meters;
        this.timers = timers;
        this.repartitionTopics = repartitionTopics;
    }

    /** Handles the failure of a record that stems from {@code origin}. Returns only if the task may go on. */
    void handle(Object operator, @Nullable Origin origin, Phase phase, Throwable cause) {
        InputRecord input = origin instanceof InputRecord record ? record : null;
        decide(operator, input, phase, cause);
        if (input == null) {
            deadLetter(null, null, describe(new RecordHeaders(), operator, phase, cause));
            return;
        }
        Headers headers = input.headers() == null
                ? new RecordHeaders()
                : new RecordHeaders(input.headers().toArray());
        String topic = input.topic();
        put(headers, "topic", topic);
        put(headers, "partition", input.partition());
        put(headers, "offset", input.offset());
        put(headers, "timestamp", input.timestamp());
        byte[] value = repartitionTopics.contains(topic) ? RepartitionFormat.unwrap(input) : input.value();
        deadLetter(input.key(), value, describe(headers, operator, phase, cause));
    }

    static String describe(Origin origin) {
        return "The record at topic " + origin.topic() + ", partition " + origin.partition() + ", offset "
                + origin.offset();
    }

    /** Handles a row that cannot be written to its changelog. */
    void handleRow(StoreSpec<?> store, byte[] key, Throwable cause) {
        String operator = "store '" + store.name() + "'";
        decide(operator, null, Phase.WRITING, cause);
        deadLetter(key, null, describe(new RecordHeaders(), operator, Phase.WRITING, cause));
    }

    /** Ends the task whatever the policy, and gives the exception to throw. */
    RuntimeException abort(RuntimeException cause) {
        if (fatal == null) {
            fatal = cause;
        }
        return fatal;
    }

    /** Throws what ended the task, in case user code has swallowed it. */
    void rethrowFatal() {
        if (fatal != null) {
            throw fatal;
        }
    }

    private void decide(Object operator, @Nullable InputRecord input, Phase phase, Throwable cause) {
        if (cause instanceof StoreException || cause instanceof NewerFormatException) {
            // The record is not at fault, so no policy may drop it.
            throw abort((RuntimeException) cause);
        }
        rethrowFatal();
        for (Throwable inner = cause; inner != null; inner = inner.getCause()) {
            if (inner instanceof OutOfMemoryError) {
                throw abort(new FluxStreamsException("Out of memory in " + operator, inner));
            }
        }
        String what = (input == null ? "A record" : describe(input))
                + " failed in " + operator + " (" + phase.label() + "): "
                + oneLine(cause.toString()).replaceFirst("\\.$", "");
        if (policy.isFatal()) {
            fatal = new RecordFailedException(
                    what + ". It is not committed. Fix the cause, or set error.policy to skip or dead_letter.",
                    input,
                    cause);
            throw fatal;
        }
        meters.dropped("failed-" + phase.label());
        if (++count <= LOG_ALL_UP_TO || count % LOG_EVERY == 0) {
            LOG.warn(
                    "{}. Policy: {}. This is failure {} of the task; beyond {}, one in {} is logged.",
                    what,
                    policy,
                    count,
                    LOG_ALL_UP_TO,
                    LOG_EVERY);
        }
    }

    private void deadLetter(byte @Nullable [] key, byte @Nullable [] value, Headers headers) {
        String topic = policy.deadLetterTopic();
        if (topic == null) {
            return;
        }
        OutputRecord letter =
                new OutputRecord(topic, OutputRecord.ANY_PARTITION, timers.wallClock(), key, value, headers);
        if (letter.size() > output.maxRecordBytes()) {
            // The headers still say where the original is.
            Headers own = new RecordHeaders(Arrays.stream(headers.toArray())
                    .filter(header -> header.key().startsWith("flux.error."))
                    .toList());
            put(own, "truncated", true);
            letter = new OutputRecord(topic, OutputRecord.ANY_PARTITION, letter.timestamp(), null, null, own);
        }
        output.add(letter);
    }

    private static Headers describe(Headers headers, Object operator, Phase phase, Throwable cause) {
        put(headers, "operator", operator);
        put(headers, "phase", phase.label());
        put(headers, "exception", cause.getClass().getName());
        put(headers, "message", oneLine(String.valueOf(cause.getMessage())));
        return headers;
    }

    private static void put(Headers headers, String name, Object value) {
        headers.remove("flux.error." + name)
                .add("flux.error." + name, value.toString().getBytes(StandardCharsets.UTF_8));
    }

    /** Messages can quote the record, which must not forge lines of the log. */
    private static String oneLine(String text) {
        return (text.length() > MAX_MESSAGE ? text.substring(0, MAX_MESSAGE) + "..." : text)
                .replaceAll("\\p{Cc}+", " ");
    }
}
