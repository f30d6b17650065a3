package io.fluxstreams;

import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.memory.MemoryEngine;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.task.TaskSettings;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.TableView;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * Runs a topology without a broker: the production tasks, on topics and stores in memory, on the calling thread.
 *
 * <pre>{@code
 * try (TestDriver driver = TestDriver.create(topology)) {
 *     driver.input(lines).send(null, "to be or not to be");
 *     StepVerifier.create(driver.view(counts).get("be")).expectNext(2L).verifyComplete();
 * }
 * }</pre>
 *
 * <p>Topics are created as they are needed and read from their start. Work is committed as soon as it is done. For
 * virtual time, create the driver inside the supplier of {@code StepVerifier.withVirtualTime}, or give it a scheduler.
 */
public final class TestDriver implements AutoCloseable {
    private final MemoryEngine engine;
    private final Scheduler clock;
    private volatile FluxStreams app;

    private TestDriver(Builder builder) {
        Settings settings = builder.settings.build();
        EngineConfig config = EngineConfig.of(settings);
        TaskSettings prompt = config.taskSettings().withoutDelays();
        Map<String, Integer> counts = Map.copyOf(builder.partitionsByTopic);
        int partitions = builder.partitions;
        clock = builder.scheduler == null ? Schedulers.parallel() : builder.scheduler;
        engine = new MemoryEngine(
                builder.topology.graph,
                new MemoryEngine.Setup(
                        config.applicationId(),
                        prompt,
                        config.cacheBytes(),
                        config.bufferBytes(),
                        clock,
                        config.meters(),
                        topic -> counts.getOrDefault(topic, partitions)));
        counts.keySet().forEach(engine::partitions);
        app = new FluxStreams(builder.topology, settings, engine, config.meters());
        engine.start().onErrorComplete().subscribe();
        engine.requireAlive();
    }

    /** Starts a topology with one partition per topic and the default settings. */
    public static TestDriver create(Topology topology) {
        return builder(topology).create();
    }

    /** Prepares a driver with other partition counts, settings or clock. */
    public static Builder builder(Topology topology) {
        return new Builder(topology);
    }

    /**
     * A topic to write to.
     *
     * @throws IllegalArgumentException if the topology reads neither this topic nor any pattern
     */
    public <K, V> TestInput<K, V> input(Topic<K, V> topic) {
        Graph graph = app.topology().graph;
        if (graph.sourcePatterns().isEmpty() && !graph.sourceTopics().contains(topic.name())) {
            throw new IllegalArgumentException(
                    "The topology does not read topic '" + topic + "'. It reads " + graph.sourceTopics() + ".");
        }
        return new TestInput<>(engine, topic, clock);
    }

    /**
     * A topic's committed records from its start, in the order that they were written. {@link StreamRecord#origin}
     * tells where each is. It completes when the driver is closed, and fails when the application does.
     */
    public <K, V> Flux<StreamRecord<K, V>> output(Topic<K, V> topic) {
        return engine.follow(topic.name()).map(decoder(topic));
    }

    /** The records that {@link #output} has for a topic so far. */
    public <K, V> List<StreamRecord<K, V>> records(Topic<K, V> topic) {
        return engine.records(topic.name()).stream().map(decoder(topic)).toList();
    }

    /** As {@link FluxStreams#view(Viewable)}. */
    public <K, V> TableView<K, V> view(Viewable<K, V> table) {
        return app.view(table);
    }

    /** As {@link FluxStreams#view(String)}. */
    public <K, V> TableView<K, V> view(String name) {
        return app.view(name);
    }

    /** The running application, for its health and metrics, or to hand to the code under test. */
    public FluxStreams app() {
        return app;
    }

    /** From now on commits only in {@link #commit}. Uncommitted work shows in no topic or view, and a crash loses it. */
    public void holdCommits() {
        engine.holdCommits(true);
    }

    /** Commits what is held back, and goes back to committing at once. */
    public void releaseCommits() {
        engine.holdCommits(false);
        engine.requireAlive();
    }

    /** Commits what is held back, and what the next stages make of it. */
    public void commit() {
        engine.commit();
        engine.requireAlive();
    }

    /** Loses caches, calls in flight and all uncommitted work, then goes on from the last commit. */
    public void crash() {
        engine.crash(false);
    }

    /** As {@link #crash}, but loses the stores too, and restores them from their changelogs. */
    public void crashAndRestore() {
        engine.crash(true);
    }

    /**
     * Commits what is done, and goes on with another topology over the same topics and state, as a deployment would.
     * Tables that it adds are filled before this returns, unless commits are held. Ask for views and {@link #app} again
     * afterwards.
     *
     * @throws io.fluxstreams.error.FluxStreamsException if a table would not be whole. The earlier topology then runs on
     */
    public void redeploy(Topology topology) {
        engine.commit();
        engine.redeploy(topology.graph);
        app = new FluxStreams(topology, app.settings(), engine, app.meterRegistry());
        engine.requireAlive();
    }

    /** Commits what is done and stops the application. */
    @Override
    public void close() {
        engine.stop().subscribe();
    }

    private static <K, V> Function<InputRecord, StreamRecord<K, V>> decoder(Topic<K, V> topic) {
        TopicCodec<K> keys = TopicCodec.forUserKeys(topic.keySerde(), topic.name());
        TopicCodec<V> values = TopicCodec.forUserValues(topic.valueSerde(), topic.name());
        return record -> {
            Headers headers = record.headers() == null
                    ? new RecordHeaders()
                    : new RecordHeaders(record.headers().toArray());
            return StreamRecord.of(
                            keys.read(record.key(), headers), values.read(record.value(), headers), record.timestamp())
                    .withHeaders(headers)
                    .withOrigin(record);
        };
    }

    /** The options of a driver. */
    public static final class Builder {
        private final Topology topology;
        private final Map<String, Integer> partitionsByTopic = new HashMap<>();
        private Settings.Builder settings = Settings.builder("test", "localhost:9092");
        private int partitions = 1;
        private @Nullable Scheduler scheduler;

        private Builder(Topology topology) {
            this.topology = topology;
        }

        /** Sets the partition count of every topic that has none of its own. */
        public Builder partitions(int count) {
            partitions = checked(count);
            return this;
        }

        /** Creates a topic with its own partition count. */
        public Builder partitions(String topic, int count) {
            partitionsByTopic.put(topic, checked(count));
            return this;
        }

        /** Changes settings, such as the error policy. Those of brokers, disks and pacing have no effect. */
        public Builder settings(UnaryOperator<Settings.Builder> change) {
            settings = change.apply(settings);
            return this;
        }

        /** Sets the wall clock and the source of timers, such as a {@code VirtualTimeScheduler}. */
        public Builder scheduler(Scheduler clock) {
            scheduler = clock;
            return this;
        }

        /** Creates the driver, whose topology runs at once. */
        public TestDriver create() {
            return new TestDriver(this);
        }

        private static int checked(int count) {
            if (count < 1) {
                throw new IllegalArgumentException("A topic needs 1 partition or more, not " + count);
            }
            return count;
        }
    }
}
