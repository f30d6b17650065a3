package io.fluxstreams.error;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of a record that fails in reading, timestamp extraction, user code, an asynchronous call or writing.
 *
 * <p>A failure ends the record's way at the operator that failed. What it did before, in state, output and other
 * branches, stays and is committed, unless the policy is {@link #fail()}.
 */
public final class ErrorPolicy {
    private static final ErrorPolicy FAIL = new ErrorPolicy(true, null);
    private static final ErrorPolicy SKIP = new ErrorPolicy(false, null);

    private final boolean fatal;
    private final @Nullable String topic;

    private ErrorPolicy(boolean fatal, @Nullable String topic) {
        this.fatal = fatal;
        this.topic = topic;
    }

    /** Stops the application, leaving the record uncommitted. This is the default. */
    public static ErrorPolicy fail() {
        return FAIL;
    }

    /** Logs and counts the record, and goes on. */
    public static ErrorPolicy skip() {
        return SKIP;
    }

    /** Writes the record's original bytes to a topic, with the cause and origin in headers, and goes on. */
    public static ErrorPolicy deadLetter(String topic) {
        return new ErrorPolicy(false, Objects.requireNonNull(topic, "topic"));
    }

    /** Whether a failed record stops the application. */
    public boolean isFatal() {
        return fatal;
    }

    /** The dead-letter topic, if this policy has one. */
    public @Nullable String deadLetterTopic() {
        return topic;
    }

    @Override
    public String toString() {
        return fatal ? "fail" : topic == null ? "skip" : "dead-letter to " + topic;
    }
}
