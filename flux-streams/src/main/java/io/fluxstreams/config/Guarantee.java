package io.fluxstreams.config;

/** How often each input record takes effect in state and output. */
public enum Guarantee {
    /** Once: output, state and offsets commit in one transaction. The setting's value is {@code exactly_once_v2}. */
    EXACTLY_ONCE,
    /**
     * Once, or more often after a failure. Stores are not written atomically, so after one an operator that has
     * several, such as a window or a join, can also miss a record or a result. The setting's value is {@code at_least_once}.
     */
    AT_LEAST_ONCE
}
