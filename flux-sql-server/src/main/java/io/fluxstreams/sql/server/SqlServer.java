package io.fluxstreams.sql.server;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.sql.server.internal.catalog.CatalogLog;
import io.fluxstreams.sql.server.internal.catalog.Planning;
import io.fluxstreams.sql.server.internal.config.Listener;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.http.HttpPort;
import io.fluxstreams.sql.server.internal.http.SqlRouter;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.server.internal.query.QueryService;
import io.fluxstreams.sql.server.internal.query.TableAccess;
import io.fluxstreams.sql.server.internal.run.Applications;
import io.fluxstreams.sql.server.internal.run.Janitor;
import io.fluxstreams.sql.server.internal.run.Supervisor;
import io.fluxstreams.sql.server.internal.statement.CatalogChanges;
import io.fluxstreams.sql.server.internal.statement.QueriesFile;
import io.fluxstreams.sql.server.internal.statement.StatementService;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * A SQL server with ksqlDB's REST API. Servers with the same {@code ksql.service.id} share one catalog and its queries.
 *
 * <pre>{@code
 * try (SqlServer server = SqlServer.start(Map.of("bootstrap.servers", "localhost:9092"))) {
 *     System.out.println(server.uri());
 * }
 * }</pre>
 *
 * <p>Its threads keep the JVM alive until it is closed. Thread-safe.
 */
public final class SqlServer implements AutoCloseable {
    private static final int PLANNING_THREADS = 8;
    private static final int BLOCKING_THREADS = 16;
    private static final int QUEUED_FOR_EACH = 500;

    /** The last opened is on top. */
    private final Deque<Runnable> closers = new ArrayDeque<>();

    private final URI uri;

    private SqlServer(ServerConfig config) {
        try {
            uri = open(config);
        } catch (RuntimeException e) {
            close();
            throw e instanceof Refusal ? new FluxStreamsException(String.valueOf(e.getMessage()), e) : e;
        }
    }

    /**
     * Starts a server, and blocks until it has read the catalog and answers. Its queries may still be restoring then.
     *
     * @param properties as in ksqlDB's {@code server.properties}
     * @throws IllegalArgumentException if a property is wrong, or would leave the server open to other machines
     * @throws FluxStreamsException if the port, the directory, the brokers, the catalog or the queries file fail it
     */
    public static SqlServer start(Map<String, String> properties) {
        return new SqlServer(new ServerConfig(properties));
    }

    /** Its address, without a final slash, such as {@code http://127.0.0.1:8088}. */
    public URI uri() {
        return uri;
    }

    /** The port that it listens on. */
    public int port() {
        return uri.getPort();
    }

    /** Ends the clients' queries, hands the persistent ones to the other servers, and blocks until all is released. */
    @Override
    public synchronized void close() {
        while (!closers.isEmpty()) {
            try {
                closers.pop().run();
            } catch (RuntimeException e) {
                ServerConfig.LOG.warn("A part of the server did not close", e);
            }
        }
    }

    private URI open(ServerConfig config) {
        MeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        closers.push(meters::close);
        Planning planning = new Planning(config, meters);
        HttpPort port = new HttpPort(config);
        closers.push(port::close);
        Applications applications = new Applications(config, meters, port.port());
        closers.push(applications::close);
        Brokers brokers = new Brokers(config.settings());
        closers.push(brokers::close);
        CatalogLog log = new CatalogLog(brokers, planning, config.prefix() + "catalog");
        closers.push(log::close);
        Supervisor supervisor = new Supervisor(config, log, applications);
        closers.push(supervisor::close);
        Janitor janitor = new Janitor(brokers, log, applications, supervisor);
        closers.push(janitor::close);
        Scheduler planner = scheduler("flux-sql-planning", PLANNING_THREADS);
        Scheduler blocking = scheduler("flux-sql-statement", BLOCKING_THREADS);

        CatalogChanges changes = new CatalogChanges(config, brokers, planning, log, applications, janitor);
        TableAccess tables = new TableAccess(config, brokers, log, changes, supervisor, blocking);
        QueryService queries =
                new QueryService(config, brokers, log, planning, changes, tables, applications, janitor, meters);
        closers.push(queries::close);
        String file = config.get(ServerConfig.QUERIES_FILE);
        if (file != null) {
            QueriesFile.run(Path.of(file), log, changes);
        }
        StatementService statements = new StatementService(log, changes, supervisor, queries);
        port.serve(new SqlRouter(
                config,
                config.advertised(port.port()),
                new SqlRouter.Services(
                        brokers, log, supervisor, statements, queries, tables, meters, planner, blocking)));
        closers.push(port::close);
        closers.push(queries::endAll);
        return new Listener(config.listener().tls(), config.listener().host(), port.port()).uri();
    }

    private Scheduler scheduler(String name, int threads) {
        Scheduler scheduler = Schedulers.newBoundedElastic(threads, QUEUED_FOR_EACH, name, 10);
        closers.push(scheduler::dispose);
        return scheduler;
    }
}
