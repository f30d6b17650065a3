package io.fluxstreams.error;

import io.fluxstreams.record.Origin;
import org.jspecify.annotations.Nullable;

/** A record failed, and the error policy is to stop. The record is not committed. */
public final class RecordFailedException extends FluxStreamsException {
    private static final long serialVersionUID = 1L;

    private final transient @Nullable Origin origin;

    /** Creates the failure of the record that stems from {@code origin}. */
    public RecordFailedException(String message, @Nullable Origin origin, Throwable cause) {
        super(message, cause);
        this.origin = origin;
    }

    /** The input record that failed; null if no single one is to blame. */
    public @Nullable Origin origin() {
        return origin;
    }
}
