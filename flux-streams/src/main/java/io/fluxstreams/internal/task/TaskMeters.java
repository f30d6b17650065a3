package io.fluxstreams.internal.task;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.plan.Node;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** What a task counts, under the tags of its application. */
final class TaskMeters {
    private static final String IN_FLIGHT = "flux.streams.calls.in.flight";
    private static final String WAITING = "flux.streams.tasks.waiting";
    private static final Map<MeterRegistry, Map<List<String>, AtomicLong>> GAUGES =
            Collections.synchronizedMap(new WeakHashMap<>());

    private final MeterRegistry registry;
    private final String application;
    private final Counter processed;
    private final Map<String, Counter> dropped = new HashMap<>();
    private final AtomicLong calls;

    TaskMeters(MeterRegistry registry, String application, int stage) {
        this.registry = registry;
        this.application = application;
        this.processed = registry.counter(
                "flux.streams.records.processed", "application", application, "stage", Integer.toString(stage));
        this.calls = sharedGauge(registry, IN_FLIGHT, application);
    }

    /** The number of an application's tasks that are waiting to retry a failure. */
    static AtomicLong waitingTasks(MeterRegistry registry, String application) {
        return sharedGauge(registry, WAITING, application);
    }

    /** A registry keeps the first object registered for a gauge, so all tasks of an application must find that one. */
    private static AtomicLong sharedGauge(MeterRegistry registry, String name, String application) {
        Map<List<String>, AtomicLong> gauges = GAUGES.computeIfAbsent(registry, unused -> {
            Map<List<String>, AtomicLong> counts = new ConcurrentHashMap<>();
            registry.config()
                    .onMeterRemoved(meter -> counts.remove(
                            Arrays.asList(meter.getId().getName(), meter.getId().getTag("application"))));
            return counts;
        });
        AtomicLong count = gauges.computeIfAbsent(Arrays.asList(name, application), unused -> new AtomicLong());
        synchronized (gauges) {
            if (registry.find(name).tag("application", application).gauge() == null) {
                Gauge.builder(name, count, AtomicLong::get)
                        .tag("application", application)
                        .register(registry);
            }
        }
        return count;
    }

    void processed(int records) {
        processed.increment(records);
    }

    void dropped(String reason) {
        Counter counter = dropped.get(reason);
        if (counter == null) {
            counter = registry.counter("flux.streams.records.dropped", "application", application, "reason", reason);
            dropped.put(reason, counter);
        }
        counter.increment();
    }

    void failed(Node operator, Phase phase, String action) {
        Tags tags = Tags.of("application", application)
                .and("operator", tagOf(operator))
                .and("phase", phase.toString())
                .and("action", action);
        registry.counter("flux.streams.failures", tags).increment();
    }

    Timer calls(Node operator, String outcome) {
        return registry.timer(
                "flux.streams.calls", "application", application, "operator", tagOf(operator), "outcome", outcome);
    }

    static String tagOf(Node operator) {
        return Objects.requireNonNullElse(operator.label(), operator.toString());
    }

    void callsInFlight(int change) {
        calls.addAndGet(change);
    }
}
