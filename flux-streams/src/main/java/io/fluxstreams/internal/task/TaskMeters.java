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
        this.calls = callsGauge(registry, application);
    }

    /** A registry keeps the first object registered for a gauge, so all tasks of an application must find that one. */
    private static AtomicLong callsGauge(MeterRegistry registry, String application) {
        Map<String, AtomicLong> byApplication = CALLS.computeIfAbsent(registry, unused -> {
            Map<String, AtomicLong> counts = new ConcurrentHashMap<>();
            registry.config().onMeterRemoved(meter -> {
                if (meter.getId().getName().equals(IN_FLIGHT)) {
                    counts.keySet().removeIf(id -> id.equals(meter.getId().getTag("application")));
                }
            });
            return counts;
        });
        AtomicLong calls = byApplication.computeIfAbsent(application, unused -> new AtomicLong());
        synchronized (byApplication) {
            if (registry.find(IN_FLIGHT).tag("application", application).gauge() == null) {
                Gauge.builder(IN_FLIGHT, calls, AtomicLong::get)
                        .tag("application", application)
                        .register(registry);
            }
        }
        return calls;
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
