package io.fluxstreams.internal.plan;

import java.util.Locale;

/** What was being done to a record when it failed. */
public enum Phase {
    READING,
    TIMESTAMP,
    PROCESSING,
    CALL,
    WRITING;

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
