package io.fluxstreams.query;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.internal.view.SerializedTable;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.Instance;
import io.fluxstreams.view.Location;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What describes the application. Each method is given the tables that the caller may know of, and names no others. */
final class StatusRoutes {
    record TableJson(String name, String kind, int partitions) {}

    record HealthJson(String status, String state, boolean stalled, long lag, List<Health.Restore> restores) {}

    record LocationJson(int partition, @Nullable Instance owner, List<Instance> standbys) {}

    private final FluxStreams app;
    private final Duration deadline;

    StatusRoutes(FluxStreams app, Duration deadline) {
        this.app = app;
        this.deadline = deadline;
    }

    Mono<QueryResponse> tables(List<SerializedTable> visible) {
        return Flux.fromIterable(visible)
                .concatMap(table -> table.partitions(deadline)
                        .map(count ->
                                new TableJson(table.name(), table.kind().name().toLowerCase(Locale.ROOT), count)))
                .collectList()
                .map(StatusRoutes::ok);
    }

    QueryResponse instances(List<SerializedTable> visible) {
        return ok(app.instances().stream()
                .map(instance -> narrow(instance, visible))
                .toList());
    }

    QueryResponse location(Location location, SerializedTable table) {
        List<SerializedTable> visible = List.of(table);
        return ok(new LocationJson(
                location.partition(),
                location.owner() == null ? null : narrow(location.owner(), visible),
                location.standbys().stream()
                        .map(standby -> narrow(standby, visible))
                        .toList()));
    }

    QueryResponse topology() {
        return ok(app.topology().describe());
    }

    /** Probes carry no credentials, so the verdict is for anyone. With {@code visible} null, only that is told. */
    QueryResponse health(Predicate<Health> test, @Nullable List<SerializedTable> visible) {
        Health health = app.health();
        boolean up = test.test(health);
        String status = up ? "UP" : "DOWN";
        Object document = visible == null
                ? Map.of("status", status)
                : new HealthJson(
                        status,
                        health.state().name(),
                        health.stalled(),
                        health.lag(),
                        health.restores().stream()
                                .filter(restore -> has(visible, restore.store()))
                                .toList());
        QueryResponse response = QueryResponse.json(up ? 200 : 503, Json.own(document));
        return up ? response : response.with("Retry-After", "1");
    }

    private static Instance narrow(Instance instance, List<SerializedTable> visible) {
        return new Instance(
                instance.id(),
                instance.address(),
                instance.local(),
                narrow(instance.active(), visible),
                narrow(instance.standby(), visible));
    }

    private static Map<String, Set<Integer>> narrow(Map<String, Set<Integer>> held, List<SerializedTable> visible) {
        Map<String, Set<Integer>> shown = new TreeMap<>();
        held.forEach((table, partitions) -> {
            if (has(visible, table)) {
                shown.put(table, new TreeSet<>(partitions));
            }
        });
        return shown;
    }

    private static boolean has(List<SerializedTable> tables, String name) {
        return tables.stream().anyMatch(table -> table.name().equals(name));
    }

    private static QueryResponse ok(Object document) {
        return QueryResponse.json(200, Json.own(document));
    }
}
