package io.fluxstreams.internal.format;

import io.fluxstreams.error.UnavailableException;
import java.util.Objects;
import java.util.stream.Stream;

/** Tells the outage of a service, such as a serde's registry, from a failure that the record is to blame for. */
public final class Unavailability {
    /** Causes can form a cycle. */
    private static final int MAX_CAUSES = 100;

    private Unavailability() {}

    /** Whether a failure, or any of its causes, is an {@link UnavailableException}. */
    public static boolean isCauseOf(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(MAX_CAUSES)
                .anyMatch(UnavailableException.class::isInstance);
    }
}
