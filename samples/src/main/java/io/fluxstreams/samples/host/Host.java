package io.fluxstreams.samples.host;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.Topology;
import io.fluxstreams.broker.BrokerOptions;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.query.QueryOptions;
import io.fluxstreams.query.QueryServer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.errors.TopicExistsException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;

/**
 * What surrounds a sample's application: its brokers, settings, topics and port. Every method blocks. All that is
 * started here stops when the {@link Workspace} closes.
 */
public final class Host {
    private static final Logger LOG = LoggerFactory.getLogger(Host.class);
    private static final String BOOTSTRAP_SERVERS = "bootstrap.servers";
    private static final String CONSUMER = "consumer.";
    private static final int PARTITIONS = 4;

    private final Workspace workspace;
    private final int port;
    private final boolean ownBroker;
    private final Settings settings;
    private final Admin admin;

    /** Checks the flags, and starts a broker or reaches the ones given. */
    public Host(SampleOptions options, String applicationId, Workspace workspace) {
        this.workspace = workspace;
        this.port = port(options);

        Map<String, Object> given = new HashMap<>();
        given.put("application.id", applicationId);
        given.put("state.dir", workspace.dir().resolve("state"));
        given.put("application.server", "127.0.0.1:" + port);
        if (options.bootstrapServers != null) {
            given.put(BOOTSTRAP_SERVERS, options.bootstrapServers);
        }
        given.putAll(options.settings);
        this.ownBroker = !given.containsKey(BOOTSTRAP_SERVERS);

        if (ownBroker) {
            // A wrong setting is refused before the seconds that a broker takes to start.
            given.put(BOOTSTRAP_SERVERS, "127.0.0.1:9092");
            Settings.Builder checked = Settings.from(given).toBuilder();
            LocalBroker broker = workspace.startBroker(BrokerOptions.defaults());
            this.settings =
                    checked.set(BOOTSTRAP_SERVERS, broker.bootstrapServers()).build();
        } else {
            this.settings = Settings.from(given);
            LOG.info("Connecting to {}", settings.bootstrapServers());
            FluxStreams.checkBrokers(settings).block();
        }
        Admin client = Admin.create(settings.adminProperties());
        workspace.own(() -> client.close(Duration.ZERO));
        this.admin = client;
    }

    /** The application's settings. */
    public Settings settings() {
        return settings;
    }

    /** The HTTP port. It is never 0. */
    public int port() {
        return port;
    }

    /** Whether the broker runs in this process, so that nobody else is likely to supply input. */
    public boolean ownsBroker() {
        return ownBroker;
    }

    /** How a plain consumer reaches the brokers. */
    public Map<String, Object> connection() {
        Map<String, Object> connection = settings.adminProperties();
        settings.asMap().forEach((name, value) -> {
            if (name.startsWith(CONSUMER)) {
                connection.put(name.substring(CONSUMER.length()), value);
            }
        });
        connection.put("allow.auto.create.topics", false);
        return connection;
    }

    /** Creates a topic of events with four partitions, unless it exists. */
    public void createTopic(String name) throws InterruptedException {
        create(name, Map.of());
    }

    /** Creates a compacted topic with four partitions, unless it exists. */
    public void createTableTopic(String name) throws InterruptedException {
        create(name, Map.of("cleanup.policy", "compact"));
    }

    /** Starts an application, and returns once it is running. */
    public FluxStreams start(Topology topology) {
        FluxStreams app = create(
                topology, settings.toBuilder().set("application.server", null).build());
        app.start().block();
        return app;
    }

    /** Starts an application behind a query server that exposes some tables, and logs a line to try for the first. */
    public FluxStreams serve(Topology topology, String... tables) {
        FluxStreams app = create(topology, settings);
        QueryOptions options = QueryOptions.defaults().withPort(port).expose(tables);
        QueryServer server =
                Objects.requireNonNull(QueryServer.start(app, options).block());
        workspace.own(() -> server.stop().block());
        app.start().block();
        LOG.info("Running. Try: curl -N {}/tables/{}/changes", server.uri(), tables[0]);
        return app;
    }

    /** Waits for some work, or until the application ends; throws the error of whichever fails. */
    public static void await(FluxStreams app, Mono<?> work) {
        // When both fail, the application's error is the cause and the other an effect.
        Mono<Void> explained = work.then()
                .onErrorResume(error -> app.health().ready()
                        ? Mono.error(error)
                        : app.stop().then(app.terminated()).then(Mono.error(error)));
        app.terminated().or(explained).block();
    }

    /** Waits until the application has committed the results of all the input that there is. */
    public void awaitDrained(FluxStreams app) throws InterruptedException {
        try (GroupProgress progress = new GroupProgress(admin, connection(), settings.applicationId())) {
            progress.awaitDrained(Duration.ofMinutes(5), () -> {
                if (!app.health().live()) {
                    app.terminated().block();
                }
            });
        }
    }

    private FluxStreams create(Topology topology, Settings settings) {
        FluxStreams app = FluxStreams.create(topology, settings);
        workspace.own(() -> app.stop().block());
        return app;
    }

    private void create(String name, Map<String, String> config) throws InterruptedException {
        try {
            // Asking first spares a user who may read the topic, but not create any.
            if (!admin.listTopics().names().get().contains(name)) {
                NewTopic topic = new NewTopic(name, Optional.of(PARTITIONS), Optional.empty()).configs(config);
                admin.createTopics(List.of(topic)).all().get();
                LOG.info("Created the topic {}", name);
                awaitListed(name);
            }
        } catch (ExecutionException e) {
            if (!(e.getCause() instanceof TopicExistsException)) {
                throw new FluxStreamsException(
                        "Cannot create the topic " + name + " (" + e.getCause() + "). Check its name, or create it"
                                + " yourself.",
                        e);
            }
            awaitListed(name);
        }
    }

    /** Brokers learn of a topic a moment after the controller has made it. If they never do, the start says so. */
    private void awaitListed(String name) throws InterruptedException {
        for (int attempt = 0; attempt < 200; attempt++) {
            try {
                admin.describeTopics(List.of(name)).allTopicNames().get();
                return;
            } catch (ExecutionException e) {
                Thread.sleep(50);
            }
        }
    }

    private static int port(SampleOptions options) {
        int port = Objects.requireNonNullElse(options.port, 8080);
        if (port < 0 || port > 65_535) {
            throw new FluxStreamsException("--port is " + port + ". Give 1 to 65535, or 0 for any free port.");
        }
        return port == 0 ? LocalBroker.freePorts(1).get(0) : port;
    }
}
