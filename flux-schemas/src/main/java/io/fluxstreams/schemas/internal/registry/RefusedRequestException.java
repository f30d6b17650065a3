package io.fluxstreams.schemas.internal.registry;

import org.apache.kafka.common.errors.SerializationException;

/** The registry has understood a request and refused it. Asking again will not help. */
public final class RefusedRequestException extends SerializationException {
    private static final long serialVersionUID = 1L;

    private final int status;

    RefusedRequestException(int status, String message) {
        super(message);
        this.status = status;
    }

    public boolean isNotFound() {
        return status == 404;
    }
}
