package io.fluxstreams;

import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.internal.operator.AsyncCalls.WhenEmpty;
import io.fluxstreams.internal.operator.FluxBridge;
import io.fluxstreams.internal.operator.RepartitionWriter;
import io.fluxstreams.internal.operator.Transform;
import io.fluxstreams.internal.operator.join.JoinKind;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.Repartition;
import io.fluxstreams.join.Grace;
import io.fluxstreams.join.JoinWindow;
import io.fluxstreams.processor.Attachment;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.Store;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A stream of records. Each operator gives a new stream, and a stream may feed any number of operators.
 *
 * <p>Functions run on the task's thread and must not block. They are given null keys and values as they come, and what
 * they throw goes to the {@link ErrorPolicy}. Timestamps and headers travel with the records, and order within a
 * partition is kept.
 *
 * <p>A stream knows its serdes until an operator changes the keys or values. Where one is needed and unknown,
 * {@link Topology.Builder#build} says so. After a change of keys, records are repartitioned by the first operator that
 * needs it, once, through a topic that is named after that operator.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class KStream<K, V> {
    final Topology.Builder builder;
    final Node node;
    final @Nullable Serde<K> keySerde;
    final @Nullable Serde<V> valueSerde;

    /** Whether a record may be in another partition than that of its key. */
    final boolean rekeyed;

    private @Nullable Node repartitioned;

    KStream(
            Topology.Builder builder,
            Node node,
            @Nullable Serde<K> keySerde,
            @Nullable Serde<V> valueSerde,
            boolean rekeyed) {
        this.builder = builder;
        this.node = node;
        this.keySerde = keySerde;
        this.valueSerde = valueSerde;
        this.rekeyed = rekeyed;
        node.givesStream(keySerde, valueSerde);
        if (rekeyed) {
            node.mayChangeKeys();
        }
    }

    /** This stream, with a serde for its keys. */
    public KStream<K, V> withKeySerde(Serde<K> serde) {
        Objects.requireNonNull(serde, "serde");
        return new KStream<>(builder, node, serde, valueSerde, rekeyed);
    }

    /** This stream, with a serde for its values. */
    public KStream<K, V> withValueSerde(Serde<V> serde) {
        Objects.requireNonNull(serde, "serde");
        return new KStream<>(builder, node, keySerde, serde, rekeyed);
    }

    /** This stream, on your word that every record is in the partition of its key and needs no repartition. */
    public KStream<K, V> assumePartitioned() {
        return new KStream<>(builder, node, keySerde, valueSerde, false);
    }

    /**
     * Names the operator that gives this stream, for errors, dead letters, metrics and the topology's description. No
     * store or topic is renamed. For an operator that gives no stream, see {@link Topology.Builder#lastOperator}.
     */
    public KStream<K, V> named(String name) {
        builder.graph.label(node, name);
        return this;
    }

    /** Gives the operator that gives this stream an error policy in place of the application's. */
    public KStream<K, V> onError(ErrorPolicy policy) {
        builder.graph.setPolicy(node, policy);
        return this;
    }

    /**
     * As {@link KTable#fromStart}, for the stream that {@link GroupedStream#attach} or {@link WindowedStream#attach} gives.
     * The earlier records count towards the aggregates, but are not passed on again.
     */
    public KStream<K, V> fromStart() {
        AttachNodes.fillFromStart(builder.graph, node, false);
        return this;
    }

    /** As {@link KTable#fromStartRepeatingCalls}, for the stream that {@code attach} gives. */
    public KStream<K, V> fromStartRepeatingCalls() {
        AttachNodes.fillFromStart(builder.graph, node, true);
        return this;
    }

    /** The records that meet a condition. */
    public KStream<K, V> filter(BiPredicate<? super K, ? super V> condition) {
        Objects.requireNonNull(condition, "condition");
        return continueAt(this.<K, V>stateless("filter", next -> record -> {
            if (condition.test(record.key(), record.value())) {
                next.forward(record);
            }
        }));
    }

    /** The records that do not meet a condition. */
    public KStream<K, V> filterNot(BiPredicate<? super K, ? super V> condition) {
        return filter(condition.negate());
    }

    /** Gives each record a new key and value. */
    public <K2, V2> KStream<K2, V2> map(BiFunction<? super K, ? super V, KeyValue<K2, V2>> mapper) {
        Objects.requireNonNull(mapper, "mapper");
        return withNewKeys(this.<K2, V2>stateless("map", next -> record -> {
            KeyValue<K2, V2> result = mapper.apply(record.key(), record.value());
            next.forward(record.with(result.key(), result.value()));
        }));
    }

    /** Gives each record a new value. */
    public <R> KStream<K, R> mapValues(BiFunction<? super K, ? super V, ? extends R> mapper) {
        Objects.requireNonNull(mapper, "mapper");
        return withNewValues(this.<K, R>stateless(
                "mapValues",
                next -> record -> next.forward(record.withValue(mapper.apply(record.key(), record.value())))));
    }

    /** Replaces each record by any number of records. */
    public <K2, V2> KStream<K2, V2> flatMap(
            BiFunction<? super K, ? super V, ? extends Iterable<KeyValue<K2, V2>>> mapper) {
        Objects.requireNonNull(mapper, "mapper");
        return withNewKeys(this.<K2, V2>stateless("flatMap", next -> record -> {
            for (KeyValue<K2, V2> result : mapper.apply(record.key(), record.value())) {
                next.forward(record.with(result.key(), result.value()));
            }
        }));
    }

    /** Replaces each record by any number of records with its key. */
    public <R> KStream<K, R> flatMapValues(BiFunction<? super K, ? super V, ? extends Iterable<? extends R>> mapper) {
        Objects.requireNonNull(mapper, "mapper");
        return withNewValues(this.<K, R>stateless("flatMapValues", next -> record -> {
            for (R result : mapper.apply(record.key(), record.value())) {
                next.forward(record.withValue(result));
            }
        }));
    }

    /** Gives each record a new key. */
    public <K2> KStream<K2, V> selectKey(BiFunction<? super K, ? super V, ? extends K2> selector, Serde<K2> serde) {
        Objects.requireNonNull(serde, "serde");
        Objects.requireNonNull(selector, "selector");
        Node selected = this.<K2, V>stateless(
                "selectKey",
                next -> record -> next.forward(record.withKey(selector.apply(record.key(), record.value()))));
        return new KStream<>(builder, selected, serde, valueSerde, true);
    }

    /**
     * Makes each value the whole record, so that any operator that follows can see its headers, timestamp and origin.
     *
     * <pre>{@code
     * orders.asRecords().mapAsync((id, record) -> prices.quote(record.value(), record.headers()));
     * }</pre>
     */
    public KStream<K, StreamRecord<K, V>> asRecords() {
        return withNewValues(this.<K, StreamRecord<K, V>>stateless(
                "mapValues", next -> record -> next.forward(record.withValue(record))));
    }

    /** As {@link #filter}, with a condition on the whole record. */
    public KStream<K, V> filterRecords(Predicate<? super StreamRecord<K, V>> condition) {
        Objects.requireNonNull(condition, "condition");
        return continueAt(this.<K, V>stateless("filter", next -> record -> {
            if (condition.test(record)) {
                next.forward(record);
            }
        }));
    }

    /**
     * Replaces each record by one with any key, value, headers and timestamp. Its origin stays. If the keys do not change,
     * follow it with {@link #assumePartitioned}.
     */
    public <K2, V2> KStream<K2, V2> mapRecords(Function<? super StreamRecord<K, V>, StreamRecord<K2, V2>> mapper) {
        Objects.requireNonNull(mapper, "mapper");
        Node mapped = this.<K2, V2>stateless("map", next -> record -> {
            StreamRecord<K2, V2> result = Objects.requireNonNull(
                    mapper.apply(record), "The function returned null. To drop a record, use filterRecords");
            if (result.timestamp() < 0) {
                throw new IllegalArgumentException("The timestamp " + result.timestamp() + " is negative");
            }
            next.forward(result.withOrigin(record.origin()));
        });
        return withNewKeys(mapped.setsTimestamps());
    }

    /** Runs an action for each record and passes it on. After a failure the action can run again for a record. */
    public KStream<K, V> peek(BiConsumer<? super K, ? super V> action) {
        Objects.requireNonNull(action, "action");
        return continueAt(this.<K, V>stateless("peek", next -> record -> {
            action.accept(record.key(), record.value());
            next.forward(record);
        }));
    }

    /** Runs an action for each record. After a failure the action can run again for a record. */
    public void foreach(BiConsumer<? super K, ? super V> action) {
        Objects.requireNonNull(action, "action");
        stateless("foreach", next -> record -> action.accept(record.key(), record.value()));
    }

    /** Prints each record to standard output, on one line, for debugging. */
    public void print(String label) {
        Objects.requireNonNull(label, "label");
        stateless(
                "print",
                next -> record -> System.out.println(("[" + label + "] " + record).replaceAll("\\p{Cc}", "?")));
    }

    /** The records of both streams. Each keeps its order; those of different topics meet in timestamp order. */
    public KStream<K, V> merge(KStream<K, V> other) {
        return new KStream<>(
                builder,
                builder.graph.add("merge", node, other.node),
                keySerde != null ? keySerde : other.keySerde,
                valueSerde != null ? valueSerde : other.valueSerde,
                rekeyed || other.rekeyed);
    }

    /**
     * Drops, and counts, each record whose key and id are those of one that passed less than a period ago in stream
     * time. Records with a null id always pass, and those with a null key are compared within their partition. To
     * compare ids across keys, make the id the key first.
     */
    public <I> KStream<K, V> deduplicate(
            String name, BiFunction<? super K, ? super V, ? extends I> id, Serde<I> idSerde, Duration period) {
        return ExpiryNodes.deduplicate(this, name, id, idSerde, period);
    }

    /**
     * Makes every operator that follows get its records in timestamp order while catching up, across all repartitions
     * before and after this call. Joins do that by themselves. Call it before a {@code toTable}, {@code reduce},
     * {@code deduplicate} or processor whose result depends on order.
     *
     * <p>Live records flow as they arrive, and disorder within a source partition stays. {@link #inOrder(Grace)} sorts
     * those too.
     */
    public KStream<K, V> inOrder() {
        return continueAt(builder.graph.add("inOrder", node).inOrder());
    }

    /**
     * As {@link #inOrder()}, and also sorts each key's records by timestamp, on live input too. Each waits in a store
     * until stream time is the grace period past it. One that is further behind than that, or has a null key, passes at
     * once. Call it after the last change of keys: the stream is first repartitioned if need be, under the grace's name.
     */
    public KStream<K, V> inOrder(Grace grace) {
        return StreamJoins.sorted(this, grace);
    }

    /**
     * Lets the repartitions that are added after this call pack several records into one Kafka record, which costs the
     * clients and brokers far less and delays none. Tumbling, hopping and calendar windows are then pre-aggregated too. It
     * is not the default because release 0.1.0 cannot read such a topic. Records that go on to {@code process}, {@code
     * transform}, {@code toFlux} or a choice of topics are not packed.
     */
    public KStream<K, V> bundled() {
        builder.graph.requireOpen();
        node.bundled();
        return this;
    }

    /** Splits the stream by conditions. */
    public Branches<K, V> branch() {
        return new Branches<>(this);
    }

    /** As {@link #mapAsync(BiFunction, AsyncOptions)}, with the default options. */
    public <R> KStream<K, R> mapAsync(BiFunction<? super K, ? super V, ? extends Mono<? extends R>> call) {
        return mapAsync(call, AsyncOptions.defaults());
    }

    /**
     * Gives each record the value of a call, or drops and counts it if the call is empty.
     *
     * <p>Calls overlap, except for one key, and results come in input order. A record is committed only after its call,
     * and calls can repeat after a failure. An error or a timeout goes to the error policy.
     */
    public <R> KStream<K, R> mapAsync(
            BiFunction<? super K, ? super V, ? extends Mono<? extends R>> call, AsyncOptions options) {
        return withNewValues(AsyncNodes.add(this, "mapAsync", call, options, WhenEmpty.DROPPED));
    }

    /** As {@link #flatMapAsync(BiFunction, AsyncOptions)}, with the default options. */
    public <R> KStream<K, R> flatMapAsync(BiFunction<? super K, ? super V, ? extends Publisher<? extends R>> call) {
        return flatMapAsync(call, AsyncOptions.defaults());
    }

    /** As {@link #mapAsync(BiFunction, AsyncOptions)}, with up to 100,000 values a call. A call that fails gives none. */
    public <R> KStream<K, R> flatMapAsync(
            BiFunction<? super K, ? super V, ? extends Publisher<? extends R>> call, AsyncOptions options) {
        return withNewValues(AsyncNodes.add(this, "flatMapAsync", call, options, WhenEmpty.EXPECTED));
    }

    /** As {@link #filterAsync(BiFunction, AsyncOptions)}, with the default options. */
    public KStream<K, V> filterAsync(BiFunction<? super K, ? super V, ? extends Mono<Boolean>> call) {
        return filterAsync(call, AsyncOptions.defaults());
    }

    /** The records for which a call gives true. Calls are made as in {@link #mapAsync(BiFunction, AsyncOptions)}. */
    public KStream<K, V> filterAsync(
            BiFunction<? super K, ? super V, ? extends Mono<Boolean>> call, AsyncOptions options) {
        return AsyncNodes.filter(this, call, options);
    }

    /** As {@link #foreachAsync(BiFunction, AsyncOptions)}, with the default options. */
    public void foreachAsync(BiFunction<? super K, ? super V, ? extends Publisher<?>> call) {
        foreachAsync(call, AsyncOptions.defaults());
    }

    /** Makes a call for each record, at least once, as in {@link #mapAsync(BiFunction, AsyncOptions)}. */
    public void foreachAsync(BiFunction<? super K, ? super V, ? extends Publisher<?>> call, AsyncOptions options) {
        AsyncNodes.foreach(this, call, options);
    }

    /** As {@link #transform(Function, Duration)}, with a timeout of 30 seconds. */
    public <K2, V2> KStream<K2, V2> transform(
            Function<Flux<StreamRecord<K, V>>, ? extends Publisher<StreamRecord<K2, V2>>> operators) {
        return transform(operators, AsyncOptions.defaults().timeout());
    }

    /**
     * Applies any Reactor operators to a partition's records. Their demand paces the partition, and their order is the
     * order of the results.
     *
     * <p>The function is called for one <em>run</em> of records after another. The run's {@code Flux} completes at a
     * commit boundary, when the input has no more for now, or after 4,096 records; its results, at most a million, then
     * go downstream and commit with their input. So {@code buffer} gives its last, short list at that point, and
     * {@code scan}, {@code distinct} and {@code take} start afresh with every run. Subscribe to it once.
     *
     * <p>If a run fails, or goes on for longer than the timeout after its input has ended, its results are discarded
     * and its records are tried again one by one. A record that fails alone goes to the error policy.
     */
    public <K2, V2> KStream<K2, V2> transform(
            Function<Flux<StreamRecord<K, V>>, ? extends Publisher<StreamRecord<K2, V2>>> operators, Duration timeout) {
        Objects.requireNonNull(operators, "operators");
        Duration checked = AsyncOptions.defaults().withTimeout(timeout).timeout();
        return withNewKeys(builder.graph
                .add("transform", node)
                .needsOwnOffsets()
                .setsTimestamps()
                .runs(context -> new Transform<>(context, operators, checked)));
    }

    /**
     * The records of this instance's partitions, for one subscriber at a time, whose demand paces them.
     *
     * <p>With no demand or no subscriber the partitions wait, and nothing is lost: after a cancel the next subscriber
     * goes on with the next record. A record is committed after it is delivered, so after a failure it can come again.
     * Records arrive on the tasks' threads, which must not be blocked. The {@code Flux} ends with the application.
     */
    public Flux<StreamRecord<K, V>> toFlux() {
        FluxBridge<K, V> bridge = new FluxBridge<>();
        builder.graph.add("toFlux", node).needsOwnOffsets().runs(bridge::taskSink);
        builder.fluxBridges.add(bridge);
        return bridge.flux();
    }

    /**
     * Runs a processor of your own. The supplier makes a new one for each task. If it has stores, records whose keys
     * have changed are repartitioned first.
     */
    public <K2, V2> KStream<K2, V2> process(
            String name, Supplier<? extends Processor<K, V, K2, V2>> supplier, Store<?, ?>... stores) {
        return process(name, supplier, (Attachment[]) stores);
    }

    /**
     * Runs a processor of your own, with any stores, timers, timelines and tables. With a table that is not global, the
     * stream is partitioned like that table, and a backlog is read in timestamp order, as for a join.
     */
    public <K2, V2> KStream<K2, V2> process(
            String name, Supplier<? extends Processor<K, V, K2, V2>> supplier, Attachment... attachments) {
        List<Attachment> given = List.of(attachments);
        return withNewKeys(builder.processors.add(name, supplier, given, ProcessorNodes.entry(this, name, given)));
    }

    /** Groups the records by their key. */
    public GroupedStream<K, V> groupByKey() {
        return new GroupedStream<>(this);
    }

    /** Groups the records by a new key. */
    public <G> GroupedStream<G, V> groupBy(BiFunction<? super K, ? super V, ? extends G> selector, Serde<G> serde) {
        return this.<G>selectKey(selector, serde).groupByKey();
    }

    /**
     * Joins each record to the table's row of its key, and leaves it out if there is none. Changes of the table give no
     * results. Records with a null key or value are dropped and counted; a result has its record's timestamp.
     *
     * <p>A {@linkplain KTable#versioned versioned} table gives the row as it was at the record's time. If need be, the
     * stream is repartitioned like the table, under the table's name and {@code -join}.
     */
    public <T, R> KStream<K, R> join(KTable<K, T> table, BiFunction<? super V, ? super T, ? extends R> joiner) {
        return StreamJoins.toTable(JoinKind.INNER, this, table, joiner);
    }

    /** As {@link #join(KTable, BiFunction)}, with a versioned table, after each record has waited a grace period. */
    public <T, R> KStream<K, R> join(
            KTable<K, T> table, BiFunction<? super V, ? super T, ? extends R> joiner, Grace grace) {
        return StreamJoins.toTable(JoinKind.INNER, this, table, joiner, grace);
    }

    /**
     * Joins each record to every record of another stream, or of this one, that has its key and is within a window of
     * it. A result has the greater timestamp of its pair. Records with a null key or value are dropped and counted, and
     * so are {@linkplain #onLate late} ones. Both sides are kept in stores, and repartitioned if need be, under the name.
     */
    public <T, R> KStream<K, R> join(
            String name, KStream<K, T> other, BiFunction<? super V, ? super T, ? extends R> joiner, JoinWindow window) {
        return StreamJoins.toStream(JoinKind.INNER, name, this, other, joiner, window);
    }

    /** As {@link #join(KTable, BiFunction)}, with the row of a key that a function picks, and never a repartition. */
    public <G, T, R> KStream<K, R> join(
            GlobalKTable<G, T> table,
            BiFunction<? super K, ? super V, ? extends @Nullable G> rowKey,
            BiFunction<? super V, ? super T, ? extends R> joiner) {
        return StreamJoins.toGlobalTable(JoinKind.INNER, this, table, rowKey, joiner);
    }

    /** As {@link #join(KTable, BiFunction)}, but a record with no row, or with a null key, is joined to null. */
    public <T, R> KStream<K, R> leftJoin(
            KTable<K, T> table, BiFunction<? super V, ? super @Nullable T, ? extends R> joiner) {
        return StreamJoins.toTable(JoinKind.LEFT, this, table, joiner);
    }

    /** As {@link #leftJoin(KTable, BiFunction)}, with a versioned table, after each record has waited a grace period. */
    public <T, R> KStream<K, R> leftJoin(
            KTable<K, T> table, BiFunction<? super V, ? super @Nullable T, ? extends R> joiner, Grace grace) {
        return StreamJoins.toTable(JoinKind.LEFT, this, table, joiner, grace);
    }

    /**
     * As {@link #join(String, KStream, BiFunction, JoinWindow)}, but a record of this stream that has no match when its
     * window closes is then joined to null. One with a null key is joined to null at once.
     */
    public <T, R> KStream<K, R> leftJoin(
            String name,
            KStream<K, T> other,
            BiFunction<? super V, ? super @Nullable T, ? extends R> joiner,
            JoinWindow window) {
        return StreamJoins.toStream(JoinKind.LEFT, name, this, other, joiner, window);
    }

    /** As {@link #join(GlobalKTable, BiFunction, BiFunction)}, but a record with no row is joined to null. */
    public <G, T, R> KStream<K, R> leftJoin(
            GlobalKTable<G, T> table,
            BiFunction<? super K, ? super V, ? extends @Nullable G> rowKey,
            BiFunction<? super V, ? super @Nullable T, ? extends R> joiner) {
        return StreamJoins.toGlobalTable(JoinKind.LEFT, this, table, rowKey, joiner);
    }

    /** As {@link #leftJoin(String, KStream, BiFunction, JoinWindow)}, for the records of both streams. */
    public <T, R> KStream<K, R> outerJoin(
            String name,
            KStream<K, T> other,
            BiFunction<? super @Nullable V, ? super @Nullable T, ? extends R> joiner,
            JoinWindow window) {
        return StreamJoins.toStream(JoinKind.OUTER, name, this, other, joiner, window);
    }

    /**
     * This stream as a side of a stream-stream join, with a route for the records that come after their window has
     * closed. The function is called as the join is added. Windows have {@link WindowedStream#onLate}.
     *
     * <pre>{@code
     * orders.leftJoin("paid", payments.onLate(late -> late.to(latePayments)), joiner, window);
     * }</pre>
     */
    public KStream<K, V> onLate(Consumer<KStream<K, V>> route) {
        return builder.lateRoutes.add(this, route);
    }

    /** The last value of each key. A null value deletes the row; a null key is dropped. */
    public KTable<K, V> toTable(String name) {
        String operator = "toTable '" + name + "'";
        return KTable.latest(
                builder,
                name,
                partitioned(name),
                builder.graph.require(keySerde, "key", operator),
                builder.graph.require(valueSerde, "value", operator));
    }

    /** Moves each record to the partition of its key, through an internal topic. Null keys are dropped. */
    public KStream<K, V> repartition(String name) {
        return new KStream<>(builder, shuffle(name, 0, false), keySerde, valueSerde, false);
    }

    /** As {@link #repartition(String)}, into a given number of partitions. */
    public KStream<K, V> repartition(String name, int partitions) {
        if (partitions < 1) {
            builder.graph.addError("repartition '" + name + "' needs 1 partition or more, not " + partitions + ".");
        }
        return new KStream<>(builder, shuffle(name, partitions, false), keySerde, valueSerde, false);
    }

    /** Writes the records to a topic of yours, which must exist, and reads them back. */
    public KStream<K, V> through(Topic<K, V> topic) {
        to(topic);
        return builder.stream(topic);
    }

    /** Writes the records to a topic, which must exist. */
    public void to(Topic<K, V> topic) {
        SinkNodes.add(builder.graph, topic, node);
    }

    /** Writes each record to the topic that a function chooses for it. A missing topic goes to the error policy. */
    public void to(Function<StreamRecord<K, V>, Topic<K, V>> router) {
        Objects.requireNonNull(router, "router");
        SinkNodes.addRouting(builder.graph, router, node);
    }

    /**
     * A node after which every record is in the partition of its key. The operator with this name must be its child,
     * and {@linkplain Node#keyed keyed}. If the keys have not changed, the planner repartitions only when partition
     * counts differ.
     */
    Node partitioned(String name) {
        if (!rekeyed) {
            return shuffle(name, 0, true);
        }
        if (repartitioned == null) {
            repartitioned = shuffle(name, 0, false);
        }
        return repartitioned;
    }

    /** The stream of a node that keeps keys and values as they are. */
    KStream<K, V> continueAt(Node next) {
        return new KStream<>(builder, next, keySerde, valueSerde, rekeyed);
    }

    private Node shuffle(String name, int partitions, boolean optional) {
        return shuffle(new Repartition(name, keySerde, valueSerde, partitions, optional, false));
    }

    /** The node that takes this stream through a repartition topic. */
    Node shuffle(Repartition topic) {
        Node shuffle = builder.graph.repartition(node, topic);
        return shuffle.runs(context -> new RepartitionWriter<>(
                context,
                Objects.requireNonNull(keySerde),
                Objects.requireNonNull(valueSerde),
                shuffle.hasNullKeyConsumer(),
                shuffle.isAddressed()));
    }

    private <K2, V2> Node stateless(String kind, Function<Downstream<K2, V2>, Operator<K, V>> operator) {
        return builder.graph.add(kind, node).runs(context -> operator.apply(context.downstream()));
    }

    <R> KStream<K, R> withNewValues(Node next) {
        return new KStream<>(builder, next, keySerde, null, rekeyed);
    }

    private <K2, V2> KStream<K2, V2> withNewKeys(Node next) {
        return new KStream<>(builder, next, null, null, true);
    }
}
