package io.fluxstreams.internal.view;

import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.engine.Tables.Replica;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.state.StoreException;
import io.fluxstreams.status.Instance;
import io.fluxstreams.view.Location;
import io.fluxstreams.view.TableUnavailableException;
import io.fluxstreams.view.TableUnavailableException.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** Routes a read to a local or remote replica of its partition, and retries during a rebalance. Thread-safe. */
final class QueryRouter {
    private static final Retry WHILE_NOT_READY = Retry.backoff(Long.MAX_VALUE, Duration.ofMillis(20))
            .maxBackoff(Duration.ofMillis(250))
            .filter(QueryRouter::isNotReady);

    /** How long a stale read waits for one replica before it tries the next. */
    private static final Duration FAILOVER_TIMEOUT = Duration.ofSeconds(1);

    private final Tables tables;
    private final AtomicReference<@Nullable PeerTransport> attached = new AtomicReference<>();
    private volatile boolean closed;

    QueryRouter(Tables tables) {
        this.tables = tables;
    }

    void attach(PeerTransport transport) {
        attached.set(transport);
    }

    void detach(PeerTransport transport) {
        attached.compareAndSet(transport, null);
    }

    void close() {
        closed = true;
    }

    boolean isClosed() {
        return closed;
    }

    /** False if the partition is on another instance and no transport is attached. */
    boolean canReach(String table, int partition) {
        Instance owner =
                attached.get() != null ? null : locate(table, partition).owner();
        return owner == null || owner.local();
    }

    Mono<Plan> plan(String table, Duration deadline) {
        return withRetries(table, deadline, () -> {
            Plan plan = tables.plan();
            return plan != null ? Mono.just(plan) : Mono.error(notStarted(table));
        });
    }

    Mono<Page> read(Page.Request request, Duration deadline) {
        return withRetries(request.table(), deadline, () -> tryRead(request));
    }

    /** Repeats a read until the replica has reached the request's offsets. It has no deadline of its own. */
    Mono<Page> readWhenApplied(Page.Request request) {
        return Mono.defer(() -> closed ? Mono.error(stopped(request.table())) : tryRead(request))
                .retryWhen(Reads.WHILE_IN_FLIGHT);
    }

    Mono<Page> readLocal(Page.Request request) {
        return Mono.defer(() -> {
            Replica replica = usableReplica(request);
            return replica == null ? Mono.error(noActiveReplica(request)) : readReplica(replica, request);
        });
    }

    Location locate(String table, int partition) {
        Instance owner = null;
        List<Instance> standbys = new ArrayList<>();
        for (Instance instance : tables.instances()) {
            if (hosts(instance.active(), table, partition)) {
                owner = instance;
            } else if (hosts(instance.standby(), table, partition)) {
                standbys.add(instance);
            }
        }
        return new Location(partition, owner, List.copyOf(standbys));
    }

    private Mono<Page> tryRead(Page.Request request) {
        Replica replica = usableReplica(request);
        if (replica != null) {
            return readReplica(replica, request);
        }
        Location location = locate(request.table(), request.partition());
        Instance owner = location.owner();
        PeerTransport transport = attached.get();
        if (owner != null && !owner.local() && transport == null) {
            return Mono.error(elsewhere(request, owner));
        }
        Mono<Page> page = owner == null || owner.local() || transport == null
                ? Mono.error(noActiveReplica(request))
                : transport.read(owner, request);
        if (request.stale() && transport != null) {
            for (Instance standby : location.standbys()) {
                if (!standby.local()) {
                    page = page.timeout(FAILOVER_TIMEOUT, Mono.error(() -> noActiveReplica(request)))
                            .onErrorResume(QueryRouter::isNotReady, error -> transport.read(standby, request));
                }
            }
        }
        return page;
    }

    private @Nullable Replica usableReplica(Page.Request request) {
        Replica replica = tables.replica(request.table(), request.partition());
        return replica == null || (replica.standby() && !request.stale()) ? null : replica;
    }

    private Mono<Page> readReplica(Replica replica, Page.Request request) {
        if (replica.filling()) {
            return Mono.error(new TableUnavailableException(
                    Reason.NOT_READY, describe(request) + " is being filled, and is not whole yet.", null));
        }
        // The failure is returned rather than thrown, so that Reactor does not log it as dropped after a cancel.
        return Mono.fromCallable(() -> {
                    try {
                        return hasApplied(replica, request)
                                ? Mono.just(Page.read(replica, request))
                                : Mono.<Page>error(new TableUnavailableException(
                                        Reason.NOT_READY, describe(request) + " has yet to apply a record.", null));
                    } catch (StoreException e) {
                        return Mono.<Page>error(
                                e.reason() == StoreException.Reason.CLOSED ? noActiveReplica(request) : e);
                    }
                })
                .subscribeOn(tables.scheduler())
                .flatMap(result -> result);
    }

    /** A global table has no task, so its checkpoint tells how far it is. */
    private boolean hasApplied(Replica replica, Page.Request request) {
        if (request.after().isEmpty()) {
            return true;
        }
        Plan plan = tables.plan();
        if (plan == null
                || plan.globalTables().stream().noneMatch(table -> table.name().equals(request.table()))) {
            return ReceiptTracker.reached(tables.appliedOffsets(request.table(), request.partition()), request.after());
        }
        Map<Integer, Long> read =
                Objects.requireNonNull(Checkpoint.of(replica.store())).offsets();
        return request.after().entrySet().stream()
                .allMatch(target -> read.getOrDefault(target.getKey().partition(), 0L) >= target.getValue());
    }

    private <T> Mono<T> withRetries(String table, Duration deadline, Supplier<Mono<T>> attempt) {
        Mono<T> read = Mono.defer(() -> closed ? Mono.error(stopped(table)) : attempt.get());
        return Reads.retryUntil(deadline, read, WHILE_NOT_READY, last -> timedOut(table, deadline, last));
    }

    static boolean isNotReady(Throwable error) {
        return error instanceof TableUnavailableException unavailable && unavailable.reason() == Reason.NOT_READY;
    }

    private static boolean hosts(Map<String, Set<Integer>> held, String table, int partition) {
        return held.getOrDefault(table, Set.of()).contains(partition);
    }

    private static TableUnavailableException notStarted(String table) {
        return new TableUnavailableException(
                Reason.NOT_READY,
                "Table '" + table + "' cannot be read before the application has started, which it does when start()"
                        + " is subscribed to.",
                null);
    }

    private static TableUnavailableException noActiveReplica(Page.Request request) {
        return new TableUnavailableException(
                Reason.NOT_READY, describe(request) + " has no owner or is restoring.", null);
    }

    private static TableUnavailableException timedOut(String table, Duration deadline, @Nullable Throwable last) {
        String cause = last == null ? "A read of table '" + table + "' got no answer." : last.getMessage();
        return new TableUnavailableException(
                Reason.NOT_READY, cause + " Gave up after " + deadline.toMillis() + " ms; try again shortly.", last);
    }

    static TableUnavailableException stopped(String table) {
        return new TableUnavailableException(
                Reason.STOPPED, "Table '" + table + "' cannot be read here: the application has stopped.", null);
    }

    private static TableUnavailableException elsewhere(Page.Request request, Instance owner) {
        return new TableUnavailableException(
                Reason.ELSEWHERE,
                describe(request) + " is on instance " + (owner.address() != null ? owner.address() : owner.id())
                        + ". Start a QueryServer and set application.server on every instance, or use locate(key) and"
                        + " ask the owner yourself.",
                null);
    }

    private static String describe(Page.Request request) {
        return "Partition " + request.partition() + " of table '" + request.table() + "'";
    }
}
