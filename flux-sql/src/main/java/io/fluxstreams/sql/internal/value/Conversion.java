package io.fluxstreams.sql.internal.value;

import org.jspecify.annotations.Nullable;

/** Turns a value of one type into a value of another, and null into null. */
@FunctionalInterface
public interface Conversion {
    /** What a conversion that changes nothing is, so that callers can leave it out. */
    Conversion IDENTITY = value -> value;

    @Nullable
    Object apply(@Nullable Object value);
}
