package io.fluxstreams.query.internal.status;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.fluxstreams.FluxStreams;
import io.fluxstreams.error.RecordFailedException;
import io.fluxstreams.internal.store.IndexKeys;
import io.fluxstreams.internal.view.SerializedTable;
import io.fluxstreams.query.internal.http.Json;
import io.fluxstreams.query.internal.http.Response;
import io.fluxstreams.record.Origin;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.Instance;
import io.fluxstreams.status.State;
import io.fluxstreams.view.Location;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The routes that describe the application. Each is given the tables that the caller may see, and names no others. */
public final class StatusRoutes {
    record TableJson(
            String name,
            String kind,
            int partitions,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            String indexOf) {}

    public record HealthJson(
            String status,
            String state,
            boolean stalled,
            long lag,
            List<Health.Restore> restores,
            List<Health.Watermark> watermarks,
            int waiting,
            List<Health.Fill> fills,
            List<Health.Lag> lags,
            List<Health.Stall> stalls,
            boolean disconnected,
            @Nullable String failure) {}

    record LocationJson(int partition, @Nullable Instance owner, List<Instance> standbys) {}

    private final FluxStreams app;
    private final Duration deadline;

    public StatusRoutes(FluxStreams app, Duration deadline) {
        this.app = app;
        this.deadline = deadline;
    }

    public Mono<Response> tables(List<SerializedTable> visible) {
        return Flux.fromIterable(visible)
                .concatMap(table -> table.partitions(deadline)
                        .map(count -> new TableJson(
                                table.name(), table.kind().name().toLowerCase(Locale.ROOT), count, indexOf(table))))
                .collectList()
                .map(StatusRoutes::ok);
    }

    private static @Nullable String indexOf(SerializedTable table) {
        IndexKeys<?, ?, ?> index = table.codec().index();
        return index == null ? null : index.table().name();
    }

    public Response instances(List<SerializedTable> visible) {
        return ok(app.instances().stream()
                .map(instance -> restrictTo(instance, visible))
                .toList());
    }

    public Response location(Location location, SerializedTable table) {
        List<SerializedTable> visible = List.of(table);
        return ok(new LocationJson(
                location.partition(),
                location.owner() == null ? null : restrictTo(location.owner(), visible),
                location.standbys().stream()
                        .map(standby -> restrictTo(standby, visible))
                        .toList()));
    }

    public Response topology() {
        return ok(app.topology().describe());
    }

    /** Probes carry no credentials, so anyone gets the status. The details are left out if {@code visible} is null. */
    public Mono<Response> health(Predicate<Health> test, @Nullable List<SerializedTable> visible) {
        Health health = app.health();
        return failure(app, health)
                .singleOptional()
                .map(failure -> health(health, test.test(health), failure.orElse(null), visible));
    }

    /** Why the application has failed, if it has. It has no exception's message, since those can quote records. */
    public static Mono<String> failure(FluxStreams app, Health health) {
        Mono<Void> end = health.state() == State.FAILED ? app.terminated() : Mono.empty();
        return end.then(Mono.<Throwable>empty()).onErrorResume(Mono::just).map(StatusRoutes::withoutMessages);
    }

    private static String withoutMessages(Throwable failure) {
        Origin record = failure instanceof RecordFailedException failed ? failed.origin() : null;
        String what = record == null
                ? "The application"
                : "The record at offset " + record.offset() + " of " + record.topic() + "-" + record.partition();
        Throwable cause = Objects.requireNonNullElse(failure.getCause(), failure);
        return what + " failed with " + cause.getClass().getName() + ". The log has the message.";
    }

    private static Response health(
            Health health, boolean up, @Nullable String failure, @Nullable List<SerializedTable> visible) {
        String status = up ? "UP" : "DOWN";
        Object document = visible == null
                ? Map.of("status", status)
                : new HealthJson(
                        status,
                        health.state().name(),
                        health.stalled(),
                        health.lag(),
                        health.restores().stream()
                                .filter(restore -> contains(visible, restore.store()))
                                .toList(),
                        health.watermarks().stream()
                                .filter(watermark -> contains(visible, watermark.operator()))
                                .toList(),
                        // The failures' texts can quote records and name stores, which the caller may not see.
                        health.waiting().size(),
                        health.fills().stream()
                                .filter(fill -> contains(visible, fill.store()))
                                .toList(),
                        // These name only topics and operators, as the topology does.
                        health.lags(),
                        health.stalls(),
                        health.disconnected(),
                        failure);
        Response response = Response.json(up ? 200 : 503, Json.write(document));
        return up ? response : response.with("Retry-After", "1");
    }

    private static Instance restrictTo(Instance instance, List<SerializedTable> visible) {
        return new Instance(
                instance.id(),
                instance.address(),
                instance.local(),
                restrictTo(instance.active(), visible),
                restrictTo(instance.standby(), visible));
    }

    private static Map<String, Set<Integer>> restrictTo(Map<String, Set<Integer>> held, List<SerializedTable> visible) {
        Map<String, Set<Integer>> shown = new TreeMap<>();
        for (SerializedTable table : visible) {
            Set<Integer> partitions = held.get(table.storeName());
            if (partitions != null) {
                shown.put(table.name(), new TreeSet<>(partitions));
            }
        }
        return shown;
    }

    private static boolean contains(List<SerializedTable> tables, String name) {
        return tables.stream().anyMatch(table -> table.storeName().equals(name));
    }

    private static Response ok(Object document) {
        return Response.json(200, Json.write(document));
    }
}
