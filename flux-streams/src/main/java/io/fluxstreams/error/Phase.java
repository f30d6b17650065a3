package io.fluxstreams.error;

import java.util.Locale;

/** What was being done to a record when it failed. Dead letters, metrics and settings spell it in lower case. */
public enum Phase {
    /** A deserializer was reading it from a topic. */
    READING,
    /** It was being given its timestamp. */
    TIMESTAMP,
    /** A function, an aggregation, a processor or a timer was running. */
    PROCESSING,
    /** An asynchronous call or a {@code transform} was running. */
    CALL,
    /** It was being serialized, routed or written, to a topic or a store. */
    WRITING;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
