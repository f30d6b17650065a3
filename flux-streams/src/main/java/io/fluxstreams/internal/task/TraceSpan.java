package io.fluxstreams.internal.task;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A started observation whose handlers cannot fail a record. They run amid the operators, where an exception would meet
 * the error policy, and so could skip a record or stop the instance only because it is traced.
 */
final class TraceSpan {
    private static final Logger LOG = LoggerFactory.getLogger(TraceSpan.class);
    private static final AtomicBoolean WARNED = new AtomicBoolean();

    private final ObservationRegistry registry;
    private final Observation observation;

    private TraceSpan(ObservationRegistry registry, Observation observation) {
        this.registry = registry;
        this.observation = observation;
    }

    static TraceSpan start(ObservationRegistry registry, Supplier<Observation> unstarted) {
        try {
            return new TraceSpan(registry, unstarted.get().start());
        } catch (RuntimeException e) {
            report(e);
            return new TraceSpan(registry, Observation.NOOP);
        }
    }

    Observation observation() {
        return observation;
    }

    /** Runs an action with this span current on the thread. What the action throws marks the span, and is passed on. */
    void run(Runnable action) {
        Observation.Scope outer = registry.getCurrentObservationScope();
        Observation.Scope scope = Observation.Scope.NOOP;
        try {
            scope = observation.openScope();
        } catch (RuntimeException e) {
            report(e);
        }
        try {
            action.run();
        } catch (RuntimeException | Error e) {
            error(e);
            throw e;
        } finally {
            guarded(scope::close);
            // A handler that throws leaves its scope current, and the thread goes on to other records.
            registry.setCurrentObservationScope(outer);
        }
    }

    void error(Throwable cause) {
        guarded(() -> observation.error(cause));
    }

    void stop() {
        guarded(observation::stop);
    }

    private static void guarded(Runnable handlers) {
        try {
            handlers.run();
        } catch (RuntimeException e) {
            report(e);
        }
    }

    private static void report(RuntimeException failure) {
        if (!WARNED.getAndSet(true)) {
            LOG.warn("An observation handler has failed, so traces may have gaps. This is logged once.", failure);
        }
    }
}
