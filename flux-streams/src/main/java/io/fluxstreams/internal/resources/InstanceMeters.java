package io.fluxstreams.internal.resources;

import io.fluxstreams.internal.kafka.ClientMeters;
import io.fluxstreams.internal.store.StorePartition;
import io.fluxstreams.status.Health;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.search.Search;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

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
    private final GaugeFamily watermarkTimes;
    private final GaugeFamily watermarkHolders;
    private final GaugeFamily lags;
    private final GaugeFamily stalls;
    private final GaugeFamily storeSizes;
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
        watermarkTimes = new GaugeFamily(registry, PREFIX + "watermark", tags);
        watermarkHolders = new GaugeFamily(registry, PREFIX + "watermark.held.by", tags);
        lags = new GaugeFamily(registry, PREFIX + "partition.lag", tags);
        stalls = new GaugeFamily(registry, PREFIX + "tasks.stalled", tags);
        storeSizes = new GaugeFamily(registry, PREFIX + "store.bytes", tags);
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
        if (!closed) {
            // Operators without a name of their own can share one.
            Map<Tags, Health.Watermark> byTags = new HashMap<>();
            current.forEach(one -> byTags.put(tags("operator", one.operator(), one.partition()), one));
            watermarkTimes.set(
                    byTags.entrySet(), Map.Entry::getKey, one -> one.getValue().time());
            watermarkHolders.set(byTags.entrySet(), Map.Entry::getKey, one -> {
                Health.Upstream holder = one.getValue().heldBy();
                return holder == null ? -1 : holder.partition();
            });
        }
    }

    /** Shows this health's watermarks, lags and stalls, and no others. */
    public synchronized void setHealth(Health health) {
        setWatermarks(health.watermarks());
        if (!closed) {
            lags.set(health.lags(), lag -> tags("topic", lag.topic(), lag.partition()), Health.Lag::lag);
            stalls.set(
                    health.stalls(),
                    stall -> Tags.of("cause", stall.cause().name().toLowerCase(Locale.ROOT)),
                    stall -> 1);
        }
    }

    public synchronized void setStoreSizes(Map<StorePartition, Long> bytes) {
        if (!closed) {
            storeSizes.set(
                    bytes.entrySet(),
                    size -> tags("store", size.getKey().store(), size.getKey().partition()),
                    Map.Entry::getValue);
        }
    }

    private static Tags tags(String name, String value, int partition) {
        return Tags.of(name, value, "partition", Integer.toString(partition));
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
        List.of(watermarkTimes, watermarkHolders, lags, stalls, storeSizes).forEach(GaugeFamily::clear);
        gauges.forEach(registry::remove);
    }
}
