package io.fluxstreams.internal.resources;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** Gauges of one name that come and go, such as one for each partition that the instance has. */
final class GaugeFamily {
    private final MultiGauge gauges;
    private volatile Map<Tags, Long> values = Map.of();

    GaugeFamily(MeterRegistry registry, String name, Tags common) {
        gauges = MultiGauge.builder(name).tags(common).register(registry);
    }

    /** Shows a gauge for each of the items, and no others. Those with equal tags are added up. One thread at a time. */
    <T> void set(Collection<T> items, Function<T, Tags> tags, ToLongFunction<T> value) {
        Map<Tags, Long> next = new HashMap<>();
        items.forEach(item -> next.merge(tags.apply(item), value.applyAsLong(item), Long::sum));
        boolean sameRows = next.keySet().equals(values.keySet());
        values = next;
        if (!sameRows) {
            List<MultiGauge.Row<?>> rows = new ArrayList<>();
            next.keySet().forEach(row -> rows.add(MultiGauge.Row.of(row, this, family -> family.valueOf(row))));
            gauges.register(rows);
        }
    }

    void clear() {
        set(List.<Tags>of(), row -> row, row -> 0);
    }

    private double valueOf(Tags row) {
        Long value = values.get(row);
        return value == null ? Double.NaN : value.doubleValue();
    }
}
