package io.fluxstreams.error;

import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * Says that a service which a record needs, such as a schema registry, cannot be used just now. The record is not at
 * fault, so its partition waits and tries it again, whatever the error policy. A query fails with 503.
 */
public final class UnavailableException extends RetriableException {
    private static final long serialVersionUID = 1L;
    private static final int MAX_CAUSES = 100;

    /** Creates a failure whose message names the service. */
    public UnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    /** Whether a failure, or any of its causes, is of this type. */
    public static boolean isCauseOf(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(MAX_CAUSES)
                .anyMatch(UnavailableException.class::isInstance);
    }
}
