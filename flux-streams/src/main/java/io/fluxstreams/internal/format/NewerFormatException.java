package io.fluxstreams.internal.format;

import io.fluxstreams.error.FluxStreamsException;

/** A later release wrote a value. The record that met it is not at fault. */
public final class NewerFormatException extends FluxStreamsException {
    private static final long serialVersionUID = 1L;

    public NewerFormatException(String message) {
        super(message);
    }
}
