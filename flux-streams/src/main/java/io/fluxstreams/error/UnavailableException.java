package io.fluxstreams.error;

import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * Says that a service which a record needs, such as a schema registry, cannot be used just now. The record is not at
 * fault, so its partition waits and tries it again, whatever the error policy. A query fails with 503.
 */
public final class UnavailableException extends RetriableException {
    private static final long serialVersionUID = 1L;

    /** Creates a failure whose message names the service. */
    public UnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
