package io.fluxstreams.sql.server.internal.run;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.SharedResources;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.config.MemoryLimits;
import io.fluxstreams.internal.view.QueryAccess;
import io.fluxstreams.query.QueryHandler;
import io.fluxstreams.query.QueryOptions;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.server.internal.catalog.Deployment;
import io.fluxstreams.sql.server.internal.config.Listener;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.config.ServerLimit;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** Creates the applications of one server, on its shared resources and in its directory. Thread-safe. */
public final class Applications implements AutoCloseable {
    private static final long MIB = 1 << 20;

    private final ServerConfig config;
    private final MeterRegistry meters;
    private final Listener advertised;
    private final SharedResources resources;
    private final Path directory;
    private final FileChannel lock;

    public Applications(ServerConfig config, MeterRegistry meters, int port) {
        this.config = config;
        this.meters = meters;
        this.advertised = config.advertised(port);
        Map<String, Object> given = config.settings().asMap();
        MemoryLimits memory = MemoryLimits.of(given);
        // A replaced query's successor can start while that one stops.
        this.resources = SharedResources.builder(config.limit(ServerLimit.PERSISTENT_QUERIES)
                        + config.limit(ServerLimit.STORED_TABLES)
                        + config.limit(ServerLimit.TRANSIENT_APPLICATIONS)
                        + 4)
                .cacheBytes(memory.cacheBytes())
                .bufferBytes(memory.bufferBytes())
                .rocksDbBytes(memory.rocksDbBytes())
                .rocksDbOptions(memory.rocksDbOptions())
                .build();
        this.directory = given.containsKey("state.dir")
                ? EngineConfig.of(config.settings()).stateDir()
                : Path.of(System.getProperty("java.io.tmpdir"), "flux-sql-" + config.serviceId() + "-" + port);
        this.lock = lock(directory.resolve(config.prefix() + "lock"));
    }

    /** The path under which an application's tables are served, to clients and to the other servers. */
    public static String basePath(String application) {
        return "/queries/" + application;
    }

    /** A new id for the application of a persistent query. */
    public String idFor(String query) {
        String name = query.replaceAll("[^A-Za-z0-9_]", "_");
        return config.prefix() + name.substring(0, Math.min(name.length(), 32)) + "-" + random();
    }

    /** A new id for the application of a push query, which tells when it was made. */
    public String transientId() {
        return transientPrefix() + System.currentTimeMillis() / 1000 + "-" + random();
    }

    String transientPrefix() {
        return config.prefix() + "transient-";
    }

    public Settings settings(String application, boolean failsOnBadRecord) {
        Settings.Builder settings = config.settings().toBuilder()
                .set("application.id", application)
                .stateDir(directory)
                .applicationServer(advertised.hostAndPort())
                .meterRegistry(meters);
        if (failsOnBadRecord) {
            settings.errorPolicy(ErrorPolicy.fail());
        } else if (!config.hasErrorPolicy()) {
            settings.errorPolicy(ErrorPolicy.fail()
                    .when(Phase.READING, ErrorPolicy.skip())
                    .when(Phase.TIMESTAMP, ErrorPolicy.skip()));
        }
        return settings.build();
    }

    public FluxStreams create(Topology topology, String application, boolean failsOnBadRecord) {
        return FluxStreams.create(topology, settings(application, failsOnBadRecord), resources);
    }

    FluxStreams create(Deployment query) {
        Settings settings = settings(query.application(), query.plan().failsOnBadRecord()).toBuilder()
                .set("client.id", query.clientPrefix() + random())
                .build();
        return FluxStreams.create(query.query().topology(), settings, resources);
    }

    /** Serves an application's table, and paces its subscribers. The caller has been authenticated by then. */
    QueryHandler serve(FluxStreams app, Source sink) {
        long memory = Math.max(4 * MIB, Math.min(Runtime.getRuntime().maxMemory() / 128, 64 * MIB));
        QueryOptions options = QueryOptions.defaults()
                .withBasePath(basePath(app.settings().applicationId()))
                .withMaxSubscribers(config.limit(ServerLimit.PUSH_QUERIES))
                .withSubscriptionMemory(memory)
                .withScanMemory(memory);
        if (QueryAccess.of(app).tables().stream().anyMatch(view -> view.name().equals(sink.name()))) {
            options = options.expose(sink.name());
        }
        String secret = config.get(ServerConfig.PEER_SECRET);
        if (secret != null) {
            options = options.withPeerSecret(secret);
        }
        if (advertised.tls()) {
            String trusted = config.get(ServerConfig.TRUSTED);
            options = options.withPeerTls(trusted == null ? null : Path.of(trusted));
        }
        QueryAccess.of(app).views().paceSubscriptions();
        return QueryHandler.create(app, options);
    }

    /** The applications that have a directory here. */
    List<String> onDisk() {
        try (Stream<Path> children = Files.list(directory)) {
            return children.filter(Files::isDirectory)
                    .map(child -> child.getFileName().toString())
                    .filter(name -> name.startsWith(config.prefix()))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Deletes the local state of an application that has stopped. */
    void deleteState(String application) {
        Path root = directory.resolve(application);
        if (!Files.exists(root)) {
            return;
        }
        try (Stream<Path> tree = Files.walk(root)) {
            for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(path);
            }
        } catch (IOException | UncheckedIOException e) {
            ServerConfig.LOG.warn(
                    "The directory {} is no longer needed, but cannot be deleted: {}", root, e.toString());
        }
    }

    @Override
    public void close() {
        try {
            lock.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String random() {
        return UUID.randomUUID().toString().substring(0, 8);
    }

    private FileChannel lock(Path file) {
        String inUse = "Another server uses the directory " + directory + ". Give each its own ksql.streams.state.dir.";
        try {
            Files.createDirectories(directory);
            FileChannel channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            try {
                if (channel.tryLock() == null) {
                    throw new OverlappingFileLockException();
                }
                return channel;
            } catch (OverlappingFileLockException e) {
                channel.close();
                throw new FluxStreamsException(inUse, e);
            }
        } catch (IOException e) {
            throw new FluxStreamsException(
                    "The directory " + directory + " cannot be written (" + e
                            + "). Give another ksql.streams.state.dir.",
                    e);
        }
    }
}
