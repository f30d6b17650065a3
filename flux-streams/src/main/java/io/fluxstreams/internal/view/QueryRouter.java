package io.fluxstreams.internal.view;

import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.engine.Tables.Replica;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.state.StoreException;
import io.fluxstreams.status.Instance;
import io.fluxstreams.view.Location;
import io.fluxstreams.view.TableUnavailableException;
import io.fluxstreams.view.TableUnavailableException.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** Finds a copy of a partition, here or on another instance, and keeps trying through a rebalance. Thread-safe. */
final class QueryRouter {
    private static final Retry WHILE_NOT_READY = Retry.backoff(Long.MAX_VALUE, Duration.ofMillis(20))
            .maxBackoff(Duration.ofMillis(250))
            .filter(QueryRouter::isNotReady);

    /** How long a stale read waits for one copy before it turns to the next. */
    private static final Duration TURN = Duration.ofSeconds(1);

    private final Tables tables;
    private final AtomicReference<@Nullable PeerTransport> peers = new AtomicReference<>();
    private volatile boolean closed;

    QueryRouter(Tables tables) {
        this.tables = tables;
    }

    void attach(PeerTransport transport) {
        peers.set(transport);
    }

    void detach(PeerTransport transport) {
        peers.compareAndSet(transport, null);
    }

    void close() {
        closed = true;
    }

    /** Whether a read of this partition could succeed without a transport being attached first. */
    boolean canReach(String table, int partition) {
        Instance owner = peers.get() != null ? null : locate(table, partition).owner();
        return owner == null || owner.local();
    }

    Mono<Plan> plan(String table, Duration deadline) {
        return within(table, deadline, () -> {
            Plan plan = tables.plan();
            return plan != null
                    ? Mono.just(plan)
                    : Mono.error(
                            notReady(
                                    "Table '" + table
                                            + "' cannot be read before the application has started, which it does when start() is subscribed to."));
        });
    }

    Mono<Page> read(Page.Request request, Duration deadline) {
        return within(request.table(), deadline, () -> attempt(request));
    }

    Mono<Page> readHere(Page.Request request) {
        return Mono.defer(() -> {
            Replica replica = usableReplica(request);
            return replica == null ? Mono.error(moving(request)) : readReplica(replica, request);
        });
    }

    Location locate(String table, int partition) {
        Instance owner = null;
        List<Instance> standbys = new ArrayList<>();
        for (Instance instance : tables.instances()) {
            if (has(instance.active(), table, partition)) {
                owner = instance;
            } else if (has(instance.standby(), table, partition)) {
                standbys.add(instance);
            }
        }
        return new Location(partition, owner, List.copyOf(standbys));
    }

    private Mono<Page> attempt(Page.Request request) {
        Replica replica = usableReplica(request);
        if (replica != null) {
            return readReplica(replica, request);
        }
        Location location = locate(request.table(), request.partition());
        Instance owner = location.owner();
        PeerTransport transport = peers.get();
        if (owner != null && !owner.local() && transport == null) {
            return Mono.error(elsewhere(request, owner));
        }
        Mono<Page> page = owner == null || owner.local() || transport == null
                ? Mono.error(moving(request))
                : transport.read(owner, request);
        if (request.stale() && transport != null) {
            for (Instance standby : location.standbys()) {
                if (!standby.local()) {
                    page = page.timeout(TURN, Mono.error(() -> moving(request)))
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
        // The failure is a value until it is back in the chain, so that one after a cancel is not logged as dropped.
        return Mono.fromCallable(() -> {
                    try {
                        return Mono.just(Page.read(replica, request));
                    } catch (StoreException e) {
                        return Mono.<Page>error(e.reason() == StoreException.Reason.CLOSED ? moving(request) : e);
                    }
                })
                .subscribeOn(tables.scheduler())
                .flatMap(result -> result);
    }

    private <T> Mono<T> within(String table, Duration deadline, Supplier<Mono<T>> attempt) {
        return Mono.defer(() -> {
            AtomicReference<@Nullable Throwable> last = new AtomicReference<>();
            return Mono.defer(() -> closed ? Mono.error(stopped(table)) : attempt.get())
                    .doOnError(last::set)
                    .retryWhen(WHILE_NOT_READY)
                    .timeout(deadline, Mono.error(() -> late(table, deadline, last.get())));
        });
    }

    static boolean isNotReady(Throwable error) {
        return error instanceof TableUnavailableException unavailable && unavailable.reason() == Reason.NOT_READY;
    }

    private static boolean has(Map<String, Set<Integer>> held, String table, int partition) {
        return held.getOrDefault(table, Set.of()).contains(partition);
    }

    private static TableUnavailableException notReady(String message) {
        return new TableUnavailableException(Reason.NOT_READY, message, null);
    }

    private static TableUnavailableException moving(Page.Request request) {
        return notReady(name(request) + " has no owner or is restoring.");
    }

    private static TableUnavailableException late(String table, Duration deadline, @Nullable Throwable last) {
        String cause = last == null ? "A read of table '" + table + "' got no answer." : last.getMessage();
        return new TableUnavailableException(
                Reason.NOT_READY, cause + " Gave up after " + deadline.toMillis() + " ms; try again shortly.", last);
    }

    private static TableUnavailableException stopped(String table) {
        return new TableUnavailableException(
                Reason.STOPPED, "Table '" + table + "' cannot be read here: the application has stopped.", null);
    }

    private static TableUnavailableException elsewhere(Page.Request request, Instance owner) {
        return new TableUnavailableException(
                Reason.ELSEWHERE,
                name(request) + " is on instance " + (owner.address() != null ? owner.address() : owner.id())
                        + ". Start a QueryServer and set application.server on every instance, or use locate(key) and"
                        + " ask the owner yourself.",
                null);
    }

    private static String name(Page.Request request) {
        return "Partition " + request.partition() + " of table '" + request.table() + "'";
    }
}
