package io.fluxstreams.internal.resources;

import io.fluxstreams.internal.kafka.ClientMeters;
import io.fluxstreams.status.Health;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.search.Search;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/** The runtime's metrics. The manual's page on operating lists them. */
public final class InstanceMeters implements AutoCloseable {
    private static final String PREFIX = "flux.streams.";

    private final MeterRegistry registry;
    private final Tags tags;
    private final ClientMeters clients;
    private final Timer commits;
    private final Counter commitRetries;
    private final Counter recoveries;
    private final Counter rebalances;
    private final Counter restored;
    private final MultiGauge watermarkTimes;
    private final MultiGauge watermarkHolders;
    private volatile Map<Tags, Health.Watermark> watermarks = Map.of();
    private boolean closed;
    private final List<Meter> gauges = new CopyOnWriteArrayList<>();

    public InstanceMeters(MeterRegistry registry, String applicationId, ClientMeters clients) {
        this.registry = registry;
        tags = Tags.of("application", applicationId);
        this.clients = clients;
        commits = registry.timer(PREFIX + "commit", tags);
        commitRetries = registry.counter(PREFIX + "commit.retries", tags);
        recoveries = registry.counter(PREFIX + "task.recoveries", tags);
        rebalances = registry.counter(PREFIX + "rebalances", tags);
        restored = registry.counter(PREFIX + "restore.records", tags);
        watermarkTimes = MultiGauge.builder(PREFIX + "watermark").tags(tags).register(registry);
        watermarkHolders =
                MultiGauge.builder(PREFIX + "watermark.held.by").tags(tags).register(registry);
    }

    /** Removes an application's counters and timers too, its tasks' included. */
    static void removeAll(MeterRegistry registry, String applicationId) {
        Search.in(registry)
                .name(name -> name.startsWith(PREFIX))
                .tag("application", applicationId)
                .meters()
                .forEach(registry::remove);
    }

    public ClientMeters clients() {
        return clients;
    }

    public void gauge(String name, Supplier<Number> value) {
        gauges.add(Gauge.builder(PREFIX + name, value).tags(tags).register(registry));
    }

    /** Shows these watermarks, and no others. */
    public synchronized void setWatermarks(List<Health.Watermark> current) {
        Map<Tags, Health.Watermark> byTags = new HashMap<>();
        if (!closed) {
            current.forEach(one -> byTags.put(
                    Tags.of("operator", one.operator(), "partition", Integer.toString(one.partition())), one));
        }
        boolean sameRows = byTags.keySet().equals(watermarks.keySet());
        watermarks = byTags;
        if (!sameRows) {
            watermarkTimes.register(rows(Health.Watermark::time));
            watermarkHolders.register(
                    rows(one -> one.heldBy() == null ? -1 : one.heldBy().partition()));
        }
    }

    private List<MultiGauge.Row<?>> rows(ToLongFunction<Health.Watermark> value) {
        List<MultiGauge.Row<?>> rows = new ArrayList<>();
        for (Tags row : watermarks.keySet()) {
            rows.add(MultiGauge.Row.of(row, this, meters -> {
                Health.Watermark watermark = meters.watermarks.get(row);
                return watermark == null ? Double.NaN : (double) value.applyAsLong(watermark);
            }));
        }
        return rows;
    }

    public void committed(long nanos) {
        commits.record(nanos, TimeUnit.NANOSECONDS);
    }

    public void commitRetried() {
        commitRetries.increment();
    }

    public void recovered() {
        recoveries.increment();
    }

    public void rebalanced() {
        rebalances.increment();
    }

    public void restored(int records) {
        restored.increment(records);
    }

    public void droppedNullKey() {
        registry.counter(PREFIX + "records.dropped", tags.and("reason", "null-key"))
                .increment();
    }

    /** Counters stay, to go on counting if the application starts again. Gauges would keep this instance reachable. */
    @Override
    public synchronized void close() {
        closed = true;
        setWatermarks(List.of());
        gauges.forEach(registry::remove);
    }
}
