package io.fluxstreams;

import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.operator.processor.Attachments;
import io.fluxstreams.internal.operator.processor.KeyedDeadlines;
import io.fluxstreams.internal.operator.processor.ProcessorOperator;
import io.fluxstreams.internal.operator.table.GlobalLookup;
import io.fluxstreams.internal.operator.table.TableLookup;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.processor.Attachment;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.processor.Timeline;
import io.fluxstreams.processor.Timers;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.serialization.Serde;

/** Adds processors to a graph, and declares what is given to them. */
final class ProcessorNodes {
    private final Graph graph;
    private final Map<Store<?, ?>, StoreSpec<?>> declared = new HashMap<>();

    /** What has deadlines follows one processor's clock, and so cannot be shared. */
    private final Map<Attachment, Node> owners = new HashMap<>();

    ProcessorNodes(Graph graph) {
        this.graph = graph;
    }

    /** The node by which a stream enters a processor: repartitioned, if need be, like the state that it is given. */
    @SuppressWarnings("unchecked")
    static <K> Node entry(KStream<K, ?> stream, String name, List<? extends Attachment> given) {
        for (Attachment attachment : given) {
            if (attachment instanceof KTable<?, ?> table) {
                return StreamJoins.side(stream, (Serde<K>) table.keySerde, name, true);
            }
        }
        return given.stream().allMatch(GlobalKTable.class::isInstance) ? stream.node : stream.partitioned(name);
    }

    Node add(
            String name,
            Supplier<? extends Processor<?, ?, ?, ?>> supplier,
            List<? extends Attachment> given,
            Node... parents) {
        Objects.requireNonNull(supplier, "supplier");
        Node node = graph.add("process", parents)
                .needsOwnOffsets()
                .named(name)
                .usesTime(graph.timeStore(name))
                .acceptsNullKeys();
        Attachments attachments = new Attachments();
        // A node's state is known by its first store, which must stay the same when timers are added before it.
        given.stream()
                .distinct()
                .sorted(Comparator.comparing(attachment -> !(attachment instanceof Store)))
                .forEach(attachment -> attach(attachment, node, attachments));
        return node.runs(context -> new ProcessorOperator<>(context, node, supplier.get(), attachments));
    }

    private void attach(Attachment attachment, Node node, Attachments attachments) {
        if (attachment instanceof Store<?, ?> store) {
            attachStore(store, node, attachments);
        } else if (attachment instanceof Timers<?> timers) {
            if (claim(timers, "The set of timers '" + timers.name() + "'", node)) {
                attachments.add(timers, storeOf(node, timers.name(), KeyedDeadlines.SERDE));
            }
            if (timers.domain() == TimeDomain.STREAM_TIME) {
                // A record fires its key's timer, and so must not overtake the record that cancels it.
                node.needsOrder().seesEveryUpdate();
            }
        } else if (attachment instanceof Timeline<?, ?> timeline) {
            if (claim(timeline, "Timeline '" + timeline.name() + "'", node)) {
                attachments.add(timeline, storeOf(node, timeline.name(), ValueFormat.TIMELINE.serde()));
            }
        } else if (attachment instanceof KTable<?, ?> table && table.builder.graph == graph) {
            node.reads(table.node).keyed().needsOrder().seesEveryUpdate();
            attachments.add(table, context -> untyped(table.lookup.openForStream(context)), false);
        } else if (attachment instanceof GlobalKTable<?, ?> table && table.builder.graph == graph) {
            attachments.add(table, context -> untyped(new GlobalLookup<>(context, table.spec)), true);
        } else {
            throw new IllegalArgumentException(node + " was given a table of another builder, or an attachment that is"
                    + " not one of Flux Streams' own.");
        }
    }

    @SuppressWarnings("unchecked")
    private <K, V> void attachStore(Store<K, V> store, Node node, Attachments attachments) {
        StoreSpec<V> rows = (StoreSpec<V>) declared.computeIfAbsent(store, this::declare);
        node.uses(rows).keyed();
        StoreSpec<Long> deadlines = null;
        if (store.timeToLive() != null && claim(store, "Store '" + store.name() + "', whose rows expire,", node)) {
            deadlines = storeOf(node, store.name() + "-expiry", KeyedDeadlines.SERDE);
            if (store.isInMemory()) {
                deadlines.keepInMemory();
            }
        }
        attachments.add(store, rows, deadlines);
    }

    private boolean claim(Attachment attachment, String what, Node node) {
        Node owner = owners.putIfAbsent(attachment, node);
        if (owner != null) {
            graph.addError(what + " is given to both " + owner + " and " + node
                    + ", but follows one processor's clock. Give each its own.");
        }
        return owner == null;
    }

    private <S> StoreSpec<S> storeOf(Node node, String name, Serde<S> serde) {
        StoreSpec<S> spec = graph.store(name, serde);
        node.uses(spec).keyed();
        return spec;
    }

    private <K, V> StoreSpec<V> declare(Store<K, V> store) {
        StoreSpec<V> spec = graph.store(store.name(), store.valueSerde());
        if (store.isInMemory()) {
            spec.keepInMemory();
        }
        if (store.isQueryable()) {
            graph.expose(new TableSpec<>(spec, TableSpec.Kind.PLAIN, store.keySerde(), Function.identity(), null));
        }
        return spec;
    }

    @SuppressWarnings("unchecked")
    private static <K, V> Attachments.Lookup untyped(TableLookup<K, V> rows) {
        return (key, timestamp) -> {
            TableLookup.Found<V> row = rows.asOf((K) key, timestamp);
            return row == null ? null : row.value();
        };
    }
}
