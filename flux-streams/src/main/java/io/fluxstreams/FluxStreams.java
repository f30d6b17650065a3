package io.fluxstreams;

import io.fluxstreams.config.Settings;
import io.fluxstreams.error.DeadLetter;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.engine.Engine;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.TopicEncoder;
import io.fluxstreams.internal.resources.ResourcePool;
import io.fluxstreams.internal.runtime.KafkaEngine;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.store.ViewSpec;
import io.fluxstreams.internal.task.Tracing;
import io.fluxstreams.internal.topics.ClusterAdmin;
import io.fluxstreams.internal.topics.UserTopics;
import io.fluxstreams.internal.view.QueryAccess;
import io.fluxstreams.internal.view.TableViews;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.record.TopicDefinition;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.Instance;
import io.fluxstreams.status.State;
import io.fluxstreams.view.TableView;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * One instance of an application. To scale, run more with the same topology and {@code application.id}.
 *
 * <p>No method blocks, and all are thread-safe. An instance runs once: after it has stopped or failed, create another.
 */
public final class FluxStreams {
    static {
        QueryAccess.registerAccessor(FluxStreams.class, app -> new QueryAccess(app.views, app.topology.graph.views()));
    }

    private final Topology topology;
    private final Settings settings;
    private final Engine engine;
    private final MeterRegistry meters;
    private final TableViews views;
    private final @Nullable Tracing tracing;

    FluxStreams(Topology topology, Settings settings, Engine engine, MeterRegistry meters) {
        this.meters = meters;
        this.topology = topology;
        this.settings = settings;
        this.engine = engine;
        this.tracing = EngineConfig.of(settings).tracing();
        this.views = new TableViews(engine.tables());
        topology.fluxBridges.forEach(outlet -> outlet.open());
        engine.terminated().subscribe(null, this::ended, () -> ended(null));
    }

    /** Creates an instance. It touches neither brokers nor disk until it is started. */
    public static FluxStreams create(Topology topology, Settings settings) {
        return onKafka(topology, settings, null);
    }

    /** Creates an instance that takes its threads, memory budgets and some clients from resources that others share. */
    public static FluxStreams create(Topology topology, Settings settings, SharedResources resources) {
        return onKafka(topology, settings, Objects.requireNonNull(resources, "resources").pool);
    }

    private static FluxStreams onKafka(Topology topology, Settings settings, @Nullable ResourcePool shared) {
        Objects.requireNonNull(topology, "topology");
        Objects.requireNonNull(settings, "settings");
        KafkaEngine engine = new KafkaEngine(topology.graph, settings, shared);
        return new FluxStreams(topology, settings, engine, engine.meters());
    }

    /**
     * Checks, on subscription, that the brokers can be reached and can run an application with these settings. It fails
     * with the explanation that {@link #start} would give, and changes nothing. Use it before work that has to precede
     * the start, such as creating topics.
     */
    public static Mono<Void> checkBrokers(Settings settings) {
        EngineConfig config = EngineConfig.of(settings);
        return Mono.<Void>fromRunnable(() -> ClusterAdmin.connect(config).close())
                .subscribeOn(Schedulers.boundedElastic());
    }

    /** Creates, on subscription, those of the topics that are missing. One that exists is left as it is. */
    public static Mono<Void> createTopics(Settings settings, List<TopicDefinition> topics) {
        EngineConfig config = EngineConfig.of(settings);
        List<TopicDefinition> copy = List.copyOf(topics);
        return Mono.<Void>fromRunnable(() -> UserTopics.create(config, copy)).subscribeOn(Schedulers.boundedElastic());
    }

    /** Starts on subscription. Completes when the instance is first running, or fails with what prevented that. */
    public Mono<Void> start() {
        return engine.start();
    }

    /** Stops on subscription: commits, hands over, and completes when everything is released. */
    public Mono<Void> stop() {
        return engine.stop();
    }

    /** Completes when the instance has stopped, or fails with the error that ended it. */
    public Mono<Void> terminated() {
        return engine.terminated();
    }

    /** The current state and every later one. */
    public Flux<State> states() {
        return engine.states();
    }

    /** This instance's condition now. */
    public Health health() {
        return engine.health();
    }

    /** Every instance of the application as of the last rebalance, this one included. */
    public List<Instance> instances() {
        return engine.tables().instances();
    }

    /**
     * Gives the {@code host:port} that other instances reach this one at, in place of {@code application.server}. It is
     * for a server that learns its port only after the instance has been created.
     *
     * @throws IllegalStateException if the instance has started
     */
    public void advertise(String address) {
        Settings checked = settings.toBuilder().applicationServer(address).build();
        engine.advertise(Objects.requireNonNull(checked.applicationServer(), "address"));
    }

    /** Stops taking input. The instance keeps its tasks and answers queries. */
    public void pause() {
        engine.setPaused(true);
    }

    /** Takes input again. */
    public void resume() {
        engine.setPaused(false);
    }

    /**
     * A stored table's committed rows and changes. Those of a windowed table include the windows that are still open.
     *
     * @throws IllegalArgumentException if the table is derived, or belongs to another topology
     */
    public <K, V> TableView<K, V> view(Viewable<K, V> table) {
        Objects.requireNonNull(table, "table");
        if (table instanceof KTable<?, ?> plain) {
            return view(plain.viewed());
        }
        if (table instanceof TableIndex<?, ?, ?> index) {
            return view(index.viewed());
        }
        return view(table instanceof GlobalKTable<?, ?> global ? global.spec : ((WindowedTable<?, ?>) table).viewed());
    }

    /**
     * The table or queryable store of this name. The types are not checked.
     *
     * @throws IllegalArgumentException if there is none
     */
    public <K, V> TableView<K, V> view(String name) {
        List<ViewSpec> shown = topology.graph.views();
        return views.view(Stream.concat(
                        shown.stream(), topology.graph.tables().stream().map(ViewSpec::of))
                .filter(view -> view.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("The topology has no table '" + name + "'. It has "
                        + shown.stream().map(ViewSpec::name).toList())));
    }

    /**
     * Writes records to a topic, which must exist, and gives a receipt for each, in order, once the brokers have it. The
     * writes are idempotent but part of no transaction. The first failure ends the {@code Flux}.
     */
    public <K, V> Flux<Receipt> send(Topic<K, V> topic, Publisher<StreamRecord<K, V>> records) {
        Mono<Integer> partitions = !TopicEncoder.choosesPartitions(topic)
                ? Mono.just(0)
                : engine.requireTopic(topic.name())
                        .then(engine.tables().describe(topic.name()))
                        .map(info -> info.endOffsets().size());
        return partitions
                .flatMapMany(count ->
                        write(topic.name(), Flux.from(records).map(new TopicEncoder<>(topic, name -> count)::encode)))
                .map(written -> new Receipt(
                        written.partition().topic(), written.partition().partition(), written.offset()));
    }

    /** Writes one record, stamped with the wall clock, as {@link #send(Topic, Publisher)} does. */
    public <K, V> Mono<Receipt> send(Topic<K, V> topic, @Nullable K key, @Nullable V value) {
        return send(topic, Mono.fromSupplier(() -> StreamRecord.of(key, value, engine.now())))
                .single();
    }

    /**
     * This application's letters in a dead-letter topic, up to its present end, in order within each partition. The
     * instance need not be running.
     */
    public Flux<DeadLetter> deadLetters(String topic) {
        return engine.deadLetters(Objects.requireNonNull(topic, "topic"), null);
    }

    /**
     * Asks the application to process the chosen dead letters, and emits each of them with its status. Any running
     * instance takes them up within seconds; {@link #deadLetters} shows when it has.
     *
     * <p>A letter resumes at the operator that failed, and is processed once, however often it is chosen. One that
     * cannot be replayed is {@linkplain DeadLetter#reason refused}. While 32 MiB of requests are unanswered, further
     * letters keep their status, and need another call.
     */
    public Flux<DeadLetter> replay(String topic, Predicate<? super DeadLetter> chosen) {
        return engine.deadLetters(Objects.requireNonNull(topic, "topic"), Objects.requireNonNull(chosen, "chosen"));
    }

    /** What this instance runs. */
    public Topology topology() {
        return topology;
    }

    /** What this instance was created with. */
    public Settings settings() {
        return settings;
    }

    /** Where this instance's metrics are. */
    public MeterRegistry meterRegistry() {
        return meters;
    }

    private Flux<Engine.Written> write(String topic, Flux<OutputRecord> records) {
        return tracing == null ? engine.send(records) : tracing.send(topic, records, engine::send);
    }

    private <K, V> TableView<K, V> view(TableSpec<?, ?, ?> table) {
        if (!topology.graph.tables().contains(table)) {
            throw new IllegalArgumentException("Table '" + table.name() + "' belongs to another topology.");
        }
        return views.view(table);
    }

    private void ended(@Nullable Throwable error) {
        if (error == null) {
            views.close();
        } else {
            views.fail(error);
        }
        topology.fluxBridges.forEach(outlet -> outlet.terminate(error));
    }
}
