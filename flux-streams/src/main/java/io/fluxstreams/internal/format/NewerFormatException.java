package io.fluxstreams.internal.format;

import io.fluxstreams.error.FluxStreamsException;

/** A value was written by a later release. The input record that was being processed is not at fault. */
public final class NewerFormatException extends FluxStreamsException {
    private static final long serialVersionUID = 1L;

    public NewerFormatException(String message) {
        super(message);
    }
}
