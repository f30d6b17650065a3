package io.fluxstreams.sql.server.internal.query;

import io.fluxstreams.sql.server.internal.catalog.CatalogLog;
import io.fluxstreams.sql.server.internal.catalog.Deployment;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.config.ServerLimit;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.server.internal.run.QueryRunner;
import io.fluxstreams.sql.server.internal.run.Supervisor;
import io.fluxstreams.sql.server.internal.statement.CatalogChanges;
import io.fluxstreams.view.TableUnavailableException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.util.retry.Retry;

/** Finds the application that stores a table, and waits for one that is starting. Thread-safe. */
public final class TableAccess {
    private static final Duration PAUSE = Duration.ofMillis(50);

    private final Brokers brokers;
    private final CatalogLog log;
    private final CatalogChanges changes;
    private final Supervisor supervisor;
    private final Duration patience;
    private final Scheduler blocking;

    public TableAccess(
            ServerConfig config,
            Brokers brokers,
            CatalogLog log,
            CatalogChanges changes,
            Supervisor supervisor,
            Scheduler blocking) {
        this.brokers = brokers;
        this.log = log;
        this.changes = changes;
        this.supervisor = supervisor;
        this.patience = config.duration(ServerLimit.READY_MILLIS);
        this.blocking = blocking;
    }

    /** The application of a table, which is stored from now on if it was only declared. Empty if there is no such table. */
    public Mono<QueryRunner.Running> of(String table) {
        return Mono.fromSupplier(() -> log.state().keeperOf(table))
                .switchIfEmpty(Mono.fromCallable(() -> {
                            changes.keep(table);
                            return log.state().keeperOf(table);
                        })
                        .subscribeOn(blocking))
                .flatMap(keeper -> read(keeper, Flux::just).next());
    }

    /** Reads a table. Until the first item has come, a table that is not ready is tried again for a while. */
    <T> Flux<T> read(Deployment keeper, Function<QueryRunner.Running, Flux<T>> reader) {
        return Flux.defer(() -> {
            long deadline = System.nanoTime() + patience.toNanos();
            AtomicBoolean begun = new AtomicBoolean();
            return Mono.defer(() -> running(keeper))
                    .flatMapMany(reader)
                    .doOnNext(item -> begun.set(true))
                    .retryWhen(Retry.fixedDelay(Long.MAX_VALUE, PAUSE)
                            .filter(error -> !begun.get() && deadline - System.nanoTime() > 0 && isPassing(error)));
        });
    }

    @SuppressWarnings("ReferenceEquality")
    private Mono<QueryRunner.Running> running(Deployment keeper) {
        String table = "The " + keeper.query().sink();
        Deployment current = log.state().queries().get(keeper.id());
        if (current == null || current.query() != keeper.query()) {
            throw new Refusal(Refusal.UNAVAILABLE, table + " has just been changed. Run the query again.");
        }
        QueryRunner runner = supervisor.runner(keeper.application());
        QueryRunner.Running running = runner == null ? null : runner.running();
        String error = runner == null ? null : runner.error();
        if (running == null && error != null) {
            throw new Refusal(
                    Refusal.UNAVAILABLE, table + " cannot be read, because " + keeper.id() + " has failed: " + error);
        } else if (runner == null || running == null || running.query() != keeper.query()) {
            throw notReady(table + " is starting. Try again.");
        }
        return runner.isKnownWhole()
                ? Mono.just(running)
                : Mono.fromCallable(() -> runner.isWhole(brokers))
                        .subscribeOn(blocking)
                        .mapNotNull(whole -> whole ? running : null)
                        .switchIfEmpty(Mono.error(() -> notReady(
                                table + " is still being filled. SHOW QUERIES gives the lag of " + keeper.id() + ".")));
    }

    private static boolean isPassing(Throwable error) {
        return error instanceof TableUnavailableException unavailable
                && unavailable.reason() != TableUnavailableException.Reason.ELSEWHERE;
    }

    private static TableUnavailableException notReady(String message) {
        return new TableUnavailableException(TableUnavailableException.Reason.NOT_READY, message, null);
    }
}
