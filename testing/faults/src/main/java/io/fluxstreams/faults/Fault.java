package io.fluxstreams.faults;

import java.util.Locale;

/** What can be done to the system. {@link Saboteur} does it. */
enum Fault {
    KILL,
    FREEZE,
    CUT,
    LEAVE,
    JOIN,
    DELETE_STATE,
    DAMAGE_STATE,
    FAIL_DISK,
    KILL_BROKER,
    KILL_COORDINATOR;

    boolean hitsBroker() {
        return this == KILL_BROKER || this == KILL_COORDINATOR;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
