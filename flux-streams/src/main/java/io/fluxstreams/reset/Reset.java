package io.fluxstreams.reset;

import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.topics.AdminCalls;
import io.fluxstreams.internal.topics.ApplicationReset;
import io.fluxstreams.internal.topics.ConnectionCheck;
import java.time.Instant;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Empties a stopped application's state and rewinds its input. Immutable.
 *
 * <pre>{@code
 * Mono<ResetReport> done = Reset.of(settings).from(Instant.parse("2026-03-01T00:00:00Z")).run();
 * }</pre>
 *
 * <p>It deletes only the topics that the application has recorded as its own. Each instance then discards its local
 * stores when it next starts. Output that was written stays, and is written again. While the application's group has a
 * member, a reset fails with a {@link FluxStreamsException} and changes nothing.
 */
public final class Reset {
    private static final Instant LATEST = Instant.ofEpochMilli(Long.MAX_VALUE);

    private final Settings settings;
    private final @Nullable Instant from;
    private final Set<String> acceptedMisplaced;

    private Reset(Settings settings, @Nullable Instant from, Set<String> acceptedMisplaced) {
        this.settings = settings;
        this.from = from;
        this.acceptedMisplaced = acceptedMisplaced;
    }

    /** A reset to the start of every input, of the application that has these settings. */
    public static Reset of(Settings settings) {
        return new Reset(Objects.requireNonNull(settings, "settings"), null, Set.of());
    }

    /**
     * Starts each partition of a stream at its first record whose Kafka timestamp is not before a time, or at its end if
     * there is none. The topics of tables are still read from their start.
     */
    public Reset from(Instant time) {
        if (time.isBefore(Instant.EPOCH) || time.isAfter(LATEST)) {
            throw new IllegalArgumentException("The time " + time + " is no Kafka timestamp. Give one from 1970 on.");
        }
        return new Reset(settings, time, acceptedMisplaced);
    }

    /**
     * Allows the reset to read the records that a topic had before it gained partitions. A key can then have state in
     * two partitions, and its records can be processed out of order. Without this, such a reset is refused.
     */
    public Reset acceptingMisplaced(String topic) {
        Set<String> topics = new HashSet<>(acceptedMisplaced);
        topics.add(Objects.requireNonNull(topic, "topic"));
        return new Reset(settings, from, topics);
    }

    /** Tells what {@link #run} would do, or fails as it would, and changes nothing. */
    public Mono<ResetReport> dryRun() {
        return perform(false);
    }

    /** Resets on subscription. If that is cut short, the application refuses to start until a reset has finished. */
    public Mono<ResetReport> run() {
        return perform(true);
    }

    private Mono<ResetReport> perform(boolean apply) {
        return Mono.fromCallable(() -> {
                    try (AdminCalls cluster = ConnectionCheck.connect(EngineConfig.of(settings))) {
                        ApplicationReset reset = new ApplicationReset(cluster, from, acceptedMisplaced);
                        if (apply) {
                            reset.apply();
                        }
                        return new ResetReport(reset.topics(), reset.offsets(), reset.unclaimed());
                    }
                })
                .subscribeOn(Schedulers.boundedElastic());
    }
}
