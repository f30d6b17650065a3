package io.fluxstreams.sql.server.internal.run;

import io.fluxstreams.sql.server.internal.catalog.CatalogLog;
import io.fluxstreams.sql.server.internal.catalog.Deployment;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Keeps this server's applications equal to the catalog's queries, on one thread that never waits for the brokers. */
public final class Supervisor implements AutoCloseable {
    private static final Duration STOP_PATIENCE = Duration.ofMinutes(1);

    private final ServerConfig config;
    private final CatalogLog log;
    private final Applications applications;
    private final Map<String, QueryRunner> runners = new ConcurrentHashMap<>();
    private final Thread thread = new Thread(this::supervise, "flux-sql-supervisor");
    private volatile boolean closing;

    public Supervisor(ServerConfig config, CatalogLog log, Applications applications) {
        this.config = config;
        this.log = log;
        this.applications = applications;
        log.onChange(this::wake);
        reconcile();
        thread.start();
    }

    /** The runner of an application. A new query has none for a moment. */
    public @Nullable QueryRunner runner(String application) {
        return runners.get(application);
    }

    /** Stops every query, which commits and hands its tasks over. */
    @Override
    public void close() {
        closing = true;
        wake();
        try {
            thread.join(STOP_PATIENCE.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void wake() {
        LockSupport.unpark(thread);
    }

    private void supervise() {
        while (!closing || !runners.isEmpty()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(250));
            try {
                reconcile();
            } catch (RuntimeException e) {
                ServerConfig.LOG.error("The queries could not be brought in line with the catalog", e);
            }
        }
    }

    private void reconcile() {
        Map<String, Deployment> wanted = new HashMap<>();
        // Without the catalog, it would go on with queries that have been ended.
        if (!closing && log.problem() == null) {
            log.state().queries().values().forEach(query -> wanted.put(query.application(), query));
        }
        wanted.forEach((id, query) ->
                runners.computeIfAbsent(id, unused -> new QueryRunner(query, config, applications, this::wake)));
        runners.forEach((id, runner) -> {
            Deployment query = wanted.get(id);
            if (runner.advance(query) && query == null) {
                runners.remove(id);
            }
        });
    }
}
