package io.fluxstreams;

import io.fluxstreams.internal.operator.FluxBridge;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.record.SchemaSerde;
import io.fluxstreams.record.Topic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;

/** What an application does: its sources, operators and sinks. Immutable. */
public final class Topology {
    final Graph graph;
    final List<FluxBridge<?, ?>> fluxBridges;

    private Topology(Builder builder) {
        this.graph = builder.graph;
        this.fluxBridges = List.copyOf(builder.fluxBridges);
    }

    /** Starts a topology. */
    public static Builder builder() {
        return new Builder();
    }

    /** The stages, operators, stores and topics, as they are when all partition counts agree. */
    public TopologyDescription describe() {
        return TopologyDescription.of(graph);
    }

    @Override
    public String toString() {
        return describe().toString();
    }

    /**
     * Collects the operators of a topology. Not thread-safe.
     *
     * <p>The names of tables, stores and repartitions become those of topics and directories. Keep them from one
     * version of an application to the next, and the state is kept too.
     */
    public static final class Builder {
        final Graph graph = new Graph();
        final List<FluxBridge<?, ?>> fluxBridges = new ArrayList<>();
        final ProcessorNodes processors = new ProcessorNodes(graph);
        final LateRoutes lateRoutes = new LateRoutes();
        private final Wiring wiring = new Wiring(this);

        private Builder() {}

        /**
         * The records of a topic, or of all that match a {@linkplain Topic#matching pattern}.
         *
         * <p>A topic can be read any number of times, as streams and tables, each with its own serdes, timestamps and
         * error policy. A record goes to the tables first, and then to the streams in the order that they were added.
         */
        public <K, V> KStream<K, V> stream(Topic<K, V> topic) {
            return read(topic, false);
        }

        /** A schema's id is hashed with the key, so a producer moves a key to another partition when the id changes. */
        private <K, V> KStream<K, V> read(Topic<K, V> topic, boolean asTable) {
            boolean rekeyed = topic.keySerde() instanceof SchemaSerde;
            return new KStream<>(this, graph.source(topic, asTable), topic.keySerde(), topic.valueSerde(), rekeyed);
        }

        /** The records of several topics, in timestamp order. */
        public <K, V> KStream<K, V> stream(Collection<Topic<K, V>> topics) {
            return topics.stream()
                    .map(this::stream)
                    .reduce(KStream::merge)
                    .orElseThrow(() -> new IllegalArgumentException("A stream needs at least one topic"));
        }

        /** The last value of each key in a topic. A null value deletes the row; a null key is dropped. */
        public <K, V> KTable<K, V> table(String name, Topic<K, V> topic) {
            if (topic.keySerde() instanceof SchemaSerde) {
                KTable<K, V> table = read(topic, true).toTable(name);
                table.node.holdsWholeTopic();
                return table;
            }
            return KTable.latest(this, name, graph.source(topic, true), topic.keySerde(), topic.valueSerde());
        }

        /**
         * The last value of each key in a topic, held whole by every instance. It is loaded before any task starts and
         * then follows the topic on its own, outside transactions and timestamp order.
         */
        public <K, V> GlobalKTable<K, V> globalTable(String name, Topic<K, V> topic) {
            graph.registerSourceTopic(topic, true);
            TableSpec<K, V, V> spec = new TableSpec<>(
                    graph.store(name, topic.valueSerde()),
                    TableSpec.Kind.GLOBAL,
                    topic.keySerde(),
                    Function.identity(),
                    topic.name());
            graph.expose(spec);
            return new GlobalKTable<>(this, spec);
        }

        /**
         * The operator that was added last. It is how one that gives no stream, such as {@code to} or {@code
         * foreachAsync}, gets a name or an error policy.
         */
        public OperatorHandle lastOperator() {
            return new OperatorHandle(graph, graph.last());
        }

        /** Connects sources, processors and sinks by name, alongside whatever the DSL adds. */
        public Wiring wiring() {
            return wiring;
        }

        /**
         * Finishes the topology.
         *
         * @throws io.fluxstreams.error.FluxStreamsException listing every mistake, such as a missing serde or a name that is used twice
         */
        public Topology build() {
            lateRoutes.check(graph);
            graph.build();
            return new Topology(this);
        }
    }
}
