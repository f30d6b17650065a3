package io.fluxstreams.join;

import java.time.Duration;

/**
 * Makes a stream's records wait before they join a versioned table, so that updates which reach the table out of order
 * still count. A record is joined once stream time is a period past its timestamp, and in timestamp order.
 *
 * @param name the name of the store in which records wait, and of the stream's repartition if it needs one
 * @param period at most as long as the table's history
 */
public record Grace(String name, Duration period) {
    /** Refuses a negative period. */
    public Grace {
        if (period.isNegative()) {
            throw new IllegalArgumentException("The grace period '" + name + "' must be zero or more, not " + period);
        }
    }

    /** A grace period with a name. */
    public static Grace of(String name, Duration period) {
        return new Grace(name, period);
    }
}
