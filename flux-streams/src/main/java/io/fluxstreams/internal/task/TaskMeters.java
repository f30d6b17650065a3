package io.fluxstreams.internal.task;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** What a task counts, under the tags of its application. */
final class TaskMeters {
    private static final String IN_FLIGHT = "flux.streams.calls.in.flight";
    private static final Map<MeterRegistry, Map<String, AtomicLong>> CALLS =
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
        // A registry keeps the first object registered for a gauge, so all tasks must find that same one.
        this.calls = CALLS.computeIfAbsent(registry, unused -> new ConcurrentHashMap<>())
                .computeIfAbsent(application, unused -> new AtomicLong());
        synchronized (CALLS) {
            if (registry.find(IN_FLIGHT).tag("application", application).gauge() == null) {
                Gauge.builder(IN_FLIGHT, calls, AtomicLong::get)
                        .tag("application", application)
                        .register(registry);
            }
        }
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

    void callsInFlight(int change) {
        calls.addAndGet(change);
    }
}
