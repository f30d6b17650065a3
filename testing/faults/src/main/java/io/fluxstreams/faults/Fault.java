package io.fluxstreams.faults;

import java.util.Locale;

/** What can be done to the system. {@link Saboteur} does it. */
enum Fault {
    KILL,
    FREEZE,
    CUT,
    CUT_LINK,
    CUT_ALL,
    QUIET,
    LEAVE,
    JOIN,
    DELETE_STATE,
    DAMAGE_STATE,
    FAIL_DISK,
    KILL_BROKER,
    KILL_COORDINATOR,
    FREEZE_BROKER;

    boolean hitsBroker() {
        return this == KILL_BROKER || this == KILL_COORDINATOR || this == FREEZE_BROKER;
    }

    /** How often it comes in a deck. Those that restart no process cost little time, and have many variants. */
    int cards() {
        return this == QUIET || this == CUT_LINK ? 2 : 1;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
