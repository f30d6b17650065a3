package io.fluxstreams;

import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.operator.RunningAggregate;
import io.fluxstreams.internal.operator.window.TrailingAggregate;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.window.Windows;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** Adds the operators that attach an aggregate of its key to each record. */
final class AttachNodes {
    private static final String KIND = "attach";

    private AttachNodes() {}

    static <K, V, A, R, O> KStream<K, O> running(
            KStream<K, V> stream,
            String name,
            Aggregator<V, A, R> aggregator,
            BiFunction<? super V, ? super R, ? extends O> joiner) {
        Objects.requireNonNull(joiner, "joiner");
        Graph graph = stream.builder.graph;
        Serde<K> keys = graph.require(stream.keySerde, "key", "attach '" + name + "'");
        TableSpec<K, A, R> table = new TableSpec<>(
                graph.store(name, aggregator.serde()), TableSpec.Kind.PLAIN, keys, aggregator::finish, null);
        graph.expose(table);
        Node node = add(stream, name, table.store())
                .definedBy(aggregator::definition)
                .runs(context -> new RunningAggregate<>(context, table, aggregator, joiner));
        return new KStream<>(stream.builder, node, keys, null, false);
    }

    static <K, V, R, O> KStream<K, O> trailing(
            KStream<K, V> stream,
            String name,
            Windows windows,
            Aggregator<V, ?, R> aggregator,
            BiFunction<? super V, ? super R, ? extends O> joiner,
            @Nullable Consumer<KStream<K, V>> routeLate) {
        Objects.requireNonNull(joiner, "joiner");
        Graph graph = stream.builder.graph;
        String operator = "attach '" + name + "'";
        if (windows.kind() == Windows.Kind.HOPPING
                || windows.kind() == Windows.Kind.SESSION
                || windows.givesFinalResults()) {
            graph.addError(operator + " cannot have " + windows
                    + ". Give it sliding, tumbling or calendar windows, without final results.");
        }
        TrailingAggregate.Spec<K, V, R> spec = new TrailingAggregate.Spec<>(
                graph.store(name, ValueFormat.TIMELINE.serde()),
                windows,
                graph.require(stream.keySerde, "key", operator),
                graph.require(stream.valueSerde, "value", operator),
                aggregator);
        Node node = add(stream, name, spec.store()).usesTime(graph.timeStore(name));
        Node results = graph.add("results", node).standsFor(node);
        Node late = routeLate == null ? null : graph.add("late", node);
        node.runs(context -> new TrailingAggregate<K, V, R, O>(
                context, spec, joiner, context.downstream(results), late == null ? null : context.downstream(late)));
        if (routeLate != null && late != null) {
            routeLate.accept(new KStream<>(stream.builder, late, spec.keys(), spec.values(), false));
        }
        return new KStream<>(stream.builder, results, spec.keys(), null, false);
    }

    static void fillFromStart(Graph graph, Node node, boolean repeatingCalls) {
        graph.requireOpen();
        Node operator = node.kind().equals("results") ? node.parents().get(0) : node;
        if (operator.kind().equals(KIND)) {
            operator.fillFromStart(repeatingCalls);
        } else {
            graph.addError("fromStart needs the stream that attach gives, but this is that of " + node + ".");
        }
    }

    private static Node add(KStream<?, ?> stream, String name, StoreSpec<?> store) {
        return stream.builder
                .graph
                .add(KIND, stream.partitioned(name))
                .named(name)
                .keyed()
                .needsOrder()
                .seesEveryUpdate()
                .uses(store);
    }
}
