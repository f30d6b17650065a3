package io.fluxstreams.processor;

import java.util.Objects;
import org.apache.kafka.common.serialization.Serde;

/**
 * Describes a named set of timers, at most one for each key. They are stored, and commit with the processor's other work,
 * so each fires exactly once whatever fails. They belong to one processor, which finds them by this instance. Immutable.
 *
 * <pre>{@code
 * context.onTimer(DUE, (id, time) -> context.forward(StreamRecord.of(id, "overdue", time)));  // in init
 * context.timers(DUE).set(record.key(), record.time().plusSeconds(30));                      // in process
 * }</pre>
 *
 * @param <K> the type of the keys
 */
public final class Timers<K> implements Attachment {
    private final String name;
    private final Serde<K> keySerde;
    private final TimeDomain domain;

    private Timers(String name, Serde<K> keySerde, TimeDomain domain) {
        this.name = Objects.requireNonNull(name, "name");
        this.keySerde = Objects.requireNonNull(keySerde, "keySerde");
        this.domain = Objects.requireNonNull(domain, "domain");
    }

    /** Timers on the given clock, in a store of this name. */
    public static <K> Timers<K> of(String name, Serde<K> keySerde, TimeDomain domain) {
        return new Timers<>(name, keySerde, domain);
    }

    /** The name. */
    public String name() {
        return name;
    }

    /** The serde of the keys. */
    public Serde<K> keySerde() {
        return keySerde;
    }

    /** The clock that they fire by. */
    public TimeDomain domain() {
        return domain;
    }
}
