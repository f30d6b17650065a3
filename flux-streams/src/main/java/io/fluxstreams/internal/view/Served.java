package io.fluxstreams.internal.view;

import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.Instance;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * What a query server needs of an application. The public facades lend it through {@link #register}, which keeps it out
 * of their signatures.
 *
 * @param topology gives the topology's description, as records
 */
public record Served(
        Views views,
        List<TableSpec<?, ?, ?>> tables,
        Supplier<Health> health,
        Supplier<List<Instance>> instances,
        Supplier<Object> topology,
        MeterRegistry meters) {
    private static final Map<Class<?>, Function<Object, Served>> FACADES = new ConcurrentHashMap<>();

    public static <T> void register(Class<T> facade, Function<T, Served> access) {
        FACADES.put(facade, instance -> access.apply(facade.cast(instance)));
    }

    public static Served of(Object facade) {
        return Objects.requireNonNull(FACADES.get(facade.getClass()), "not a facade")
                .apply(facade);
    }
}
