package io.fluxstreams.processor;

/** Which clock a timer or a time-to-live runs on. */
public enum TimeDomain {
    /** Event time, which moves with the records' timestamps. Results are the same on a replay. */
    STREAM_TIME,
    /** The machine's clock, which moves without input too. */
    WALL_CLOCK
}
