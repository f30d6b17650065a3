package io.fluxstreams.error;

import org.jspecify.annotations.Nullable;

/** A failure of Flux Streams. The message names the thing that failed, the cause and the remedy. */
public class FluxStreamsException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Creates a failure with no underlying cause. */
    public FluxStreamsException(String message) {
        super(message);
    }

    /** Creates a failure with its underlying cause. */
    public FluxStreamsException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
