package io.fluxstreams.join;

import java.time.Duration;
import java.util.Objects;

/**
 * Makes a stream's records wait until stream time is a period past their timestamps, and go on in timestamp order. That
 * sorts disordered input for {@code inOrder}. Before a join with a versioned table, it lets updates which reach the
 * table out of order still count. Immutable.
 */
public final class Grace {
    private final String name;
    private final Duration period;

    private Grace(String name, Duration period) {
        this.name = name;
        this.period = period;
    }

    /**
     * A grace period with a name.
     *
     * @param name the name of the store in which records wait, and of the stream's repartition if it needs one
     * @param period zero or more, and for a join at most as long as the table's history
     */
    public static Grace of(String name, Duration period) {
        if (period.isNegative()) {
            throw new IllegalArgumentException("The grace period '" + name + "' must be zero or more, not " + period);
        }
        return new Grace(Objects.requireNonNull(name, "name"), period);
    }

    /** The name of the store in which records wait. */
    public String name() {
        return name;
    }

    /** How long records wait, in stream time. */
    public Duration period() {
        return period;
    }

    @Override
    public String toString() {
        return "grace '" + name + "' of " + period;
    }
}
