package io.fluxstreams.internal.task;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.error.Phase;
import io.fluxstreams.error.RecordFailedException;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.NewerFormatException;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.SourceRecord;
import io.fluxstreams.internal.format.Unavailability;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.UnreadableRowException;
import io.fluxstreams.internal.store.UnwritableRowException;
import io.fluxstreams.record.Origin;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.state.StoreException;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies the error policies for one task. */
final class ErrorHandler {
    private static final Logger LOG = LoggerFactory.getLogger(ErrorHandler.class);
    private static final int MAX_MESSAGE = 1_000;
    private static final int MAX_CAUSES = 100;
    private static final int LOG_ALL_UP_TO = 10;
    private static final int LOG_EVERY = 10_000;

    /** A failure, and the policy that decides it. */
    record Failure(
            Node operator,
            @Nullable StreamRecord<?, ?> record,
            @Nullable InputRecord input,
            Phase phase,
            Throwable cause,
            ErrorPolicy policy) {
        boolean isRetried() {
            return policy.retryDelay(1) != null;
        }
    }

    private final Pipeline pipeline;
    private final ErrorPolicy applicationPolicy;
    private final Set<String> repartitionTopics;
    private @Nullable TopicPartition lastAsked;
    private boolean lastIsRepartition;
    private final DeadLetterWriter letters;
    private @Nullable RuntimeException fatal;
    private long count;

    ErrorHandler(Pipeline pipeline) {
        this.pipeline = pipeline;
        this.applicationPolicy = pipeline.environment().settings().errorPolicy();
        this.repartitionTopics = pipeline.plan().stageOf(pipeline.id()).inputs().stream()
                .filter(Stage.Input::repartition)
                .map(Stage.Input::topic)
                .collect(Collectors.toSet());
        this.letters = new DeadLetterWriter(pipeline);
    }

    /** Handles a failure in an operator. Returns only if the task may go on without the record. */
    void handle(Node operator, @Nullable StreamRecord<?, ?> record, Phase phase, Throwable cause) {
        apply(classify(operator, record, record == null ? null : record.origin(), phase, cause));
    }

    /** As {@link #handle}, for a failure on a row that a table already had, which is counted apart from records. */
    void handleOldRow(Node operator, @Nullable StreamRecord<?, ?> record, Throwable cause) {
        Failure failure = classify(operator, record, record == null ? null : record.origin(), Phase.PROCESSING, cause);
        apply(
                failure,
                describe(failure) + ". The function was given a row that the table already had",
                "failed-old-row");
    }

    /** As {@link #handle}, but returns a delay if the operator is to make its call again after that. */
    @Nullable
    Duration handleCall(Node operator, StreamRecord<?, ?> record, Throwable cause) {
        Failure failure = classify(operator, record, record.origin(), Phase.CALL, cause);
        boolean willSeal = failure.isRetried()
                && (pipeline.epochBytes() > 0
                        || pipeline.isFilling()
                        || pipeline.inputs().moved());
        Duration delay = failure.isRetried()
                ? pipeline.retries().retryCall(failure.input(), willSeal, failure.policy(), describe(failure))
                : null;
        if (delay == null) {
            apply(failure);
        }
        return delay;
    }

    /** As {@link #handle}, for a record that one of its topic's several reads cannot decode. */
    void handleTaken(Node read, InputRecord input, Phase phase, Throwable cause) {
        apply(classify(read, null, input, phase, cause));
    }

    /** Handles a record that cannot be decoded. Returns true if it is to be tried again, and false if it is done with. */
    boolean handleUndecoded(Node source, InputRecord input, Phase phase, Throwable cause) {
        Failure failure = classify(source, null, input, phase, cause);
        if (failure.isRetried()) {
            pipeline.retries().retryDecoding(input, failure.policy(), describe(failure));
        } else {
            apply(failure);
        }
        return failure.isRetried();
    }

    /**
     * Handles a row that cannot be written to its changelog. Any of the epoch's records may be to blame, so the task
     * processes them again, and this time checks that row at every update.
     */
    void handleRow(StoreSpec<?> store, byte[] key, Throwable cause) {
        boolean isNew = pipeline.retries().checkedKeys(store).add(Bytes.wrap(key));
        if (fatal == null) {
            fatal = isNew
                    ? new RewindException()
                    : new FluxStreamsException("Store '" + store.name() + "' cannot write a row: " + cause, cause);
        }
    }

    boolean writesDeadLetters(Node operator) {
        return !operator.policyOr(applicationPolicy).allDeadLetterTopics().isEmpty();
    }

    @SuppressWarnings("ReferenceEquality")
    boolean isRepartitioned(InputRecord input) {
        // Asked for each record that is repartitioned, and mostly of the same partition as the last.
        if (input.topicPartition() != lastAsked) {
            lastAsked = input.topicPartition();
            lastIsRepartition = repartitionTopics.contains(input.topic());
        }
        return lastIsRepartition;
    }

    /** The record of one of the user's topics that an input stems from, if that is known. */
    @Nullable
    SourceRecord sourceOf(@Nullable Origin origin) {
        if (!(origin instanceof InputRecord input)) {
            return null;
        }
        return isRepartitioned(input)
                ? RepartitionFormat.source(input)
                : new SourceRecord(input.topic(), input.partition(), input.offset(), input.timestamp());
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

    /** Whether the task is to rewind, whatever user code has made of the exception that says so. */
    boolean mustRewind() {
        return fatal instanceof RewindException;
    }

    static String describe(Origin origin) {
        return "The record at " + place(origin);
    }

    /** Messages can quote the record, which must not forge lines of the log. */
    static String oneLine(String text) {
        return (text.length() > MAX_MESSAGE ? text.substring(0, MAX_MESSAGE) + "..." : text)
                .replaceAll("\\p{Cc}+", " ");
    }

    /** Finds a failure's policy, or throws if the record is not at fault and so no policy may drop it. */
    private Failure classify(
            Node operator,
            @Nullable StreamRecord<?, ?> record,
            @Nullable Origin origin,
            Phase reported,
            Throwable cause) {
        rethrowFatal();
        Phase phase = cause instanceof UnwritableRowException ? Phase.WRITING : reported;
        ErrorPolicy policy = operator.policyOr(applicationPolicy).resolve(phase, cause);
        if (policy.retryDelay(1) == null && Unavailability.isCauseOf(cause)) {
            policy = ErrorPolicy.retry();
        }
        Failure failure =
                new Failure(operator, record, origin instanceof InputRecord input ? input : null, phase, cause, policy);
        if (cause instanceof Error && !(cause instanceof OutOfMemoryError)) {
            throw abort(new FluxStreamsException("An Error was thrown in " + operator + ": " + cause, cause));
        }
        Throwable inner = cause;
        for (int depth = 0; inner != null && depth < MAX_CAUSES; depth++, inner = inner.getCause()) {
            if (inner instanceof OutOfMemoryError) {
                throw abort(new FluxStreamsException("Out of memory in " + operator, inner));
            }
            // A serde may only be waiting for its registry, and a retry drops nothing.
            boolean unreadable = inner instanceof UnreadableRowException && !failure.isRetried();
            if (unreadable || inner instanceof StoreException || inner instanceof NewerFormatException) {
                throw abort((RuntimeException) inner);
            }
        }
        pipeline.meters().failed(operator, phase, actionOf(failure));
        pipeline.onFailure(operator, cause);
        return failure;
    }

    private void apply(Failure failure) {
        apply(failure, describe(failure), "failed-" + failure.phase());
    }

    private void apply(Failure failure, String what, String reason) {
        if (failure.policy().isFatal()) {
            throw abort(new RecordFailedException(
                    what + ". It is not committed. Fix the cause, or set error.policy, or the operator's own policy, to"
                            + " skip, dead_letter or retry.",
                    failure.input(),
                    failure.cause()));
        }
        if (failure.isRetried()) {
            pipeline.retries().retry(failure.input(), failure.policy(), what);
            throw abort(new RewindException());
        }
        pipeline.meters().dropped(reason);
        if (++count <= LOG_ALL_UP_TO || count % LOG_EVERY == 0) {
            LOG.warn(
                    "{}. Policy: {}. This is failure {} of the task; beyond {}, one in {} is logged.",
                    what,
                    failure.policy(),
                    count,
                    LOG_ALL_UP_TO,
                    LOG_EVERY);
        }
        String topic = failure.policy().deadLetterTopic();
        // What fails in a fill has been read before, and a letter would repeat the first or be replayed into other
        // stores.
        if (topic != null && !pipeline.isFilling()) {
            letters.write(topic, failure);
        }
    }

    private String describe(Failure failure) {
        InputRecord input = failure.input();
        if (failure.cause() instanceof UnreadableRowException) {
            return oneLine(String.valueOf(failure.cause().getMessage())).replaceFirst("\\.$", "");
        }
        SourceRecord source = input != null && isRepartitioned(input) ? sourceOf(input) : null;
        return (input == null ? "A record" : describe(input))
                + (source == null ? "" : ", which stems from " + place(source) + ",")
                + " failed in " + failure.operator() + " (" + failure.phase() + "): "
                + oneLine(failure.cause().toString()).replaceFirst("\\.$", "");
    }

    private static String place(Origin origin) {
        return "topic " + origin.topic() + ", partition " + origin.partition() + ", offset " + origin.offset();
    }

    private static String actionOf(Failure failure) {
        if (failure.policy().deadLetterTopic() != null) {
            return "dead-letter";
        }
        return failure.isRetried() ? "retry" : failure.policy().isFatal() ? "fail" : "skip";
    }
}
