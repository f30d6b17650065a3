package io.fluxstreams.internal.plan;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.record.Topic;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** One operator of the graph. Changed only while the topology is being built. Parents have lower ids than children. */
public final class Node {
    private final int id;
    private final String kind;
    private final List<Node> parents;
    private final List<Node> children = new ArrayList<>();
    private final List<Node> reads = new ArrayList<>();
    private final List<Node> readers = new ArrayList<>();
    private final List<StoreSpec<?>> stores = new ArrayList<>();
    private final List<String> outputs = new ArrayList<>();
    private Operator.Factory factory = context -> context.downstream()::forward;
    private @Nullable String name;
    private @Nullable String label;
    private @Nullable ErrorPolicy policy;
    private Node principal = this;
    private boolean stream;
    private @Nullable Serde<?> keySerde;
    private @Nullable Serde<?> valueSerde;
    private @Nullable TableRows<?> rows;
    private int revision;
    private Supplier<String> definition = () -> "";
    private @Nullable Migration<?> migration;
    private boolean fromStart;
    private boolean wholeTopic;
    private boolean repeatsCalls;
    private @Nullable TableRows<?> deletions;
    private @Nullable String sweepObstacle;
    private Predicate<byte[]> keptThroughFills = key -> false;
    private @Nullable Topic<?, ?> source;
    private @Nullable Repartition repartition;
    private @Nullable StoreSpec<long[]> timeStore;
    private boolean table;
    private Node leadingRead = this;
    private boolean keyed;
    private boolean changesKeys;
    private boolean addressed;
    private boolean seesEveryUpdate;
    private boolean acceptsNullKeys;
    private boolean needsOrder;
    private boolean inOrder;
    private boolean passesLookups;
    private boolean setsTimestamps;
    private boolean unordered;
    private boolean delaysRecords;
    private boolean needsOwnOffsets;
    private boolean bundled;

    Node(int id, String kind, List<Node> parents) {
        this.id = id;
        this.kind = kind;
        this.parents = List.copyOf(parents);
        this.inOrder = parents.stream().anyMatch(parent -> parent.inOrder);
        this.bundled = parents.stream().anyMatch(parent -> parent.bundled);
        parents.stream().distinct().forEach(parent -> parent.children.add(this));
    }

    /** Sets the factory of its operator. Without one, it passes records on unchanged. */
    public Node runs(Operator.Factory factory) {
        this.factory = factory;
        return this;
    }

    /** Gives it the name that errors and descriptions use. */
    public Node named(String name) {
        Objects.requireNonNull(name, "name");
        this.name = name;
        return this;
    }

    /** Declares that it only hands on the results of an earlier node, which users take for the operator. */
    public Node standsFor(Node operator) {
        principal = operator;
        return this;
    }

    /** Declares that its results are a stream, and their serdes as far as they are known. */
    public void givesStream(@Nullable Serde<?> keys, @Nullable Serde<?> values) {
        stream = true;
        keySerde = keys != null ? keys : keySerde;
        valueSerde = values != null ? values : valueSerde;
    }

    /** Declares that its results are the changes of a table, and how to read that. */
    public <K> void givesTable(TableRows<K> table) {
        rows = table;
    }

    /** Sets the revision of its table, and how rows of the one before are brought to it. */
    public void setRevision(int number, @Nullable Migration<?> fromPrevious) {
        revision = number;
        migration = fromPrevious;
    }

    /**
     * Gives the arguments that its stored rows depend on. When the text changes, its table is filled again,
     * or refused if it is made from a stream.
     */
    public Node definedBy(Supplier<String> text) {
        definition = text;
        return this;
    }

    public String definition() {
        return definition.get();
    }

    public int revision() {
        return revision;
    }

    public @Nullable Migration<?> migration() {
        return migration;
    }

    /** Makes its table, if that is new, take in what its topic already holds. */
    public void fillFromStart(boolean repeatingCalls) {
        principal.fromStart = true;
        principal.repeatsCalls |= repeatingCalls;
    }

    /** Makes the fills of its table reach the topics that the table is written to, given the change that deletes a key's row. */
    public <K> void writeFills(TableRows<K> deletions) {
        principal.deletions = deletions;
    }

    /** Gives a text that changes with what its table writes to its topics. */
    public void defineOutput(String text) {
        principal.stores.stream().findFirst().ifPresent(store -> store.defineOutput(text));
    }

    public @Nullable String outputDefinition() {
        return stores.isEmpty() ? null : stores.get(0).outputDefinition();
    }

    public boolean writesFills() {
        return deletions != null;
    }

    /** Null unless it {@link #writesFills}. */
    public @Nullable TableRows<?> deletions() {
        return deletions;
    }

    /** Whether the calls on the way to its table may be made again for records that the table has missed. */
    public boolean repeatsCalls() {
        return repeatsCalls;
    }

    /** Says why no table can be filled from its rows, and the remedy, as the end of a sentence. */
    public Node cannotBeSwept(String reason) {
        sweepObstacle = reason;
        return this;
    }

    public @Nullable String sweepObstacle() {
        return sweepObstacle;
    }

    /** Names the keys of its stores that stay when a fill empties them. */
    public Node keepsThroughFills(Predicate<byte[]> keys) {
        keptThroughFills = keys;
        return this;
    }

    public boolean isKeptThroughFills(byte[] key) {
        return keptThroughFills.test(key);
    }

    public boolean fillsFromStart() {
        return fromStart || wholeTopic;
    }

    /** Declares that it is the table of a topic, and so fills from the start, though a repartition lies between. */
    public void holdsWholeTopic() {
        wholeTopic = true;
    }

    /** Whether it fills from the start though the user has not called {@code fromStart}. */
    public boolean fillsUnasked() {
        return wholeTopic && !fromStart;
    }

    /** Null unless its results are the changes of a table. */
    public @Nullable TableRows<?> rows() {
        return rows;
    }

    void setLabel(String label) {
        this.label = label;
    }

    void setPolicy(ErrorPolicy policy) {
        this.policy = policy;
    }

    /** Gives it a store. Nodes that share a store run in one task. */
    public Node uses(StoreSpec<?> store) {
        stores.add(store);
        return this;
    }

    /**
     * Runs it in the same task as an earlier node whose state it reads. It gets none of that node's records or time.
     */
    public Node reads(Node other) {
        reads.add(other);
        other.readers.add(this);
        return this;
    }

    /** Requires all its inputs to be co-partitioned, including the nodes whose state it reads. */
    public Node keyed() {
        keyed = true;
        return this;
    }

    /** Gives it an {@link EventClock}, which is kept in the given store, from {@link Graph#timeStore}. */
    public Node usesTime(StoreSpec<long[]> store) {
        timeStore = store;
        return this;
    }

    /** Turns off pre-aggregation upstream, which would make this node's results depend on when commits happen. */
    public Node seesEveryUpdate() {
        seesEveryUpdate = true;
        return this;
    }

    /**
     * Has its inputs put in order across every repartition upstream. If it also {@linkplain #seesEveryUpdate sees every
     * update}, the order decides its results and not only their sequence, and holds across feedback edges too.
     */
    public Node needsOrder() {
        needsOrder = true;
        return this;
    }

    /** Declares that order decides the results of this node, and of every node that is later added downstream of it. */
    public Node inOrder() {
        inOrder = true;
        return this;
    }

    /** Declares that a lookup in this table reads its parent's rows as well as its first store, which has these keys. */
    public Node passesLookups(Serde<?> keys) {
        passesLookups = true;
        keySerde = keys;
        return this;
    }

    /** Exempts a repartition from ordering, because it is one leg of an operator's own round trip. */
    public Node unordered() {
        unordered = true;
        return this;
    }

    /** Declares that it can give records earlier timestamps than those of its input. */
    public Node setsTimestamps() {
        setsTimestamps = true;
        return this;
    }

    /** Declares that it passes on what a record does only when some time has passed, perhaps never. */
    public Node delaysRecords() {
        delaysRecords = true;
        return this;
    }

    public boolean isDelaying() {
        return delaysRecords;
    }

    /** Keeps the repartitions upstream from bundling, since programs written for 0.1.0 may tell its records apart by offset. */
    public Node needsOwnOffsets() {
        needsOwnOffsets = true;
        return this;
    }

    /** Lets every repartition that is later added downstream of it bundle its records, as ordered ones do anyway. */
    public Node bundled() {
        bundled = true;
        return this;
    }

    public boolean isBundled() {
        return bundled;
    }

    /** Whether the records that it passes on may share an offset. */
    public boolean mayShareOffsets() {
        return !anyDescendant(node -> node.needsOwnOffsets);
    }

    /** Makes a repartition just before it keep records with null keys. */
    public Node acceptsNullKeys() {
        acceptsNullKeys = true;
        return this;
    }

    /** Says that its results may have other keys than its inputs, so that nothing relies on where those were. */
    public Node mayChangeKeys() {
        changesKeys = true;
        return this;
    }

    /** Makes a repartition one whose records say which partition they are for, and so need not be placed by key. */
    public Node addressed() {
        addressed = true;
        return this;
    }

    /** Declares one of the user's topics that it writes to. */
    public Node writes(String topic) {
        outputs.add(topic);
        return this;
    }

    void readsTopic(Topic<?, ?> topic, boolean asTable) {
        source = topic;
        table = asTable;
    }

    void setLeadingRead(Node read) {
        leadingRead = read;
    }

    void repartitions(Repartition spec) {
        repartition = spec;
    }

    public int id() {
        return id;
    }

    public String kind() {
        return kind;
    }

    public @Nullable String name() {
        return name;
    }

    /** The name that the user gave it for errors and descriptions. Nothing that is stored depends on it. */
    public @Nullable String label() {
        return label;
    }

    /** Its label, or else its name. */
    public @Nullable String displayName() {
        return label != null ? label : name;
    }

    boolean isStream() {
        return stream;
    }

    public @Nullable Serde<?> keySerde() {
        return keySerde;
    }

    public @Nullable Serde<?> valueSerde() {
        return valueSerde;
    }

    /** The node that gets a label or policy which is given to this one's stream or table. */
    Node principal() {
        return principal;
    }

    /** Its error policy. A node that the DSL adds on behalf of an operator has that operator's. */
    public ErrorPolicy policyOr(ErrorPolicy ofApplication) {
        return Objects.requireNonNullElse(ownPolicy(), ofApplication);
    }

    private @Nullable ErrorPolicy ownPolicy() {
        return policy != null
                ? policy
                : children.stream()
                        .filter(this::worksFor)
                        .map(Node::ownPolicy)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null);
    }

    private boolean worksFor(Node child) {
        return ((table || repartition != null) && child.keyed)
                || Set.of("branch", "grace", "subscribe", "subscriptions", "indexRows", "joinSide", "pairs")
                        .contains(kind);
    }

    public List<Node> parents() {
        return parents;
    }

    public List<Node> children() {
        return children;
    }

    /** Its parents, and the nodes that it reads. */
    public List<Node> inputs() {
        return Stream.concat(parents.stream(), reads.stream()).toList();
    }

    public List<StoreSpec<?>> stores() {
        return stores;
    }

    public List<String> outputs() {
        return outputs;
    }

    public Operator.Factory factory() {
        return factory;
    }

    public @Nullable Topic<?, ?> source() {
        return source;
    }

    /** Whether it is the first read of a topic, which stands for the topic among a stage's inputs. */
    boolean isInput() {
        return source != null && parents.isEmpty();
    }

    /** Whether it is a further read of the topic that its parent reads. It gets the topic's bytes, not that one's records. */
    public boolean isReread() {
        return source != null && !parents.isEmpty();
    }

    /** For an input, the read whose timestamps give the records their positions. */
    public Node leadingRead() {
        return leadingRead;
    }

    /** The children that get its results. */
    public List<Node> receivers() {
        return children.stream().filter(child -> !child.isReread()).toList();
    }

    /** Whether it is the source of a table. */
    public boolean isTable() {
        return table;
    }

    public @Nullable Repartition repartition() {
        return repartition;
    }

    /** The store of its clock. For a repartition, the store of the upstream tasks' watermarks. */
    public @Nullable StoreSpec<long[]> timeStore() {
        return timeStore;
    }

    /** The nearest topic that its records have come through. */
    public String topicUpstream(String applicationId) {
        if (repartition != null && !repartition.optional()) {
            return repartition.topic(applicationId);
        }
        return source != null ? source.name() : inputs().get(0).topicUpstream(applicationId);
    }

    public boolean changesKeys() {
        return changesKeys;
    }

    public boolean isAddressed() {
        return addressed;
    }

    boolean isKeyed() {
        return keyed;
    }

    public boolean hasNullKeyConsumer() {
        return acceptsNullKeys || children.stream().anyMatch(child -> child.acceptsNullKeys);
    }

    /** Whether anything downstream, in any stage, depends on seeing every update. */
    public boolean downstreamSeesEveryUpdate() {
        return dependents().stream().anyMatch(node -> node.seesEveryUpdate || node.hasClock());
    }

    /** As {@link #downstreamSeesEveryUpdate}, for the results of this node alone. */
    public boolean consumersSeeEveryUpdate() {
        return consumers().stream().anyMatch(Node::downstreamSeesEveryUpdate);
    }

    /** Whether it is an operator with an {@link EventClock}. */
    public boolean hasClock() {
        return timeStore != null && repartition == null;
    }

    /** Whether it emits no timestamp before that of the record that it is given. */
    public boolean keepsTimestamps() {
        return !setsTimestamps && !hasClock();
    }

    /** Whether it is a repartition whose records an operator needs in order. Conflated accumulators have none. */
    boolean carriesOrder() {
        return repartition != null
                && !unordered
                && (!repartition.accumulators() || downstreamSeesEveryUpdate())
                && orderMatters();
    }

    /** Whether this node, or one that depends on it, needs its input in order. */
    boolean orderMatters() {
        return dependents().stream().anyMatch(Node::wantsOrder);
    }

    /** Whether this node itself needs its input in order. */
    boolean wantsOrder() {
        return inOrder || needsOrder;
    }

    /** Whether order decides the results of this node or one that depends on it. */
    boolean orderDecidesResults() {
        return dependents().stream().anyMatch(node -> node.inOrder || (node.needsOrder && node.seesEveryUpdate));
    }

    /** The nodes whose state it reads. */
    List<Node> reads() {
        return reads;
    }

    /** Whether it is a table whose own store answers a lookup. */
    public boolean hasRows() {
        return !stores.isEmpty() && !passesLookups;
    }

    /** The nodes that look up its rows. */
    public List<Node> readers() {
        return readers;
    }

    /** Whether another node looks up its rows. */
    boolean hasReaders() {
        return !readers.isEmpty();
    }

    /** Its children, and the nodes that read its state. */
    List<Node> consumers() {
        return Stream.concat(children.stream(), readers.stream()).toList();
    }

    /** This node, and all whose results its records can affect, in any stage. */
    Set<Node> dependents() {
        return reachable(List.of(this), Node::consumers);
    }

    /** The stores that its records can change, in any stage. Time stores are left out. */
    public List<StoreSpec<?>> storesDownstream() {
        return descendants().stream().flatMap(node -> node.stores.stream()).toList();
    }

    /** Whether this node or any after it, in any stage, passes the test. */
    public boolean anyDescendant(Predicate<Node> test) {
        return descendants().stream().anyMatch(test);
    }

    private Set<Node> descendants() {
        return reachable(List.of(this), Node::children);
    }

    /** What lies upstream of this node. The walk includes a node that passes the test, but goes no further up. */
    public Set<Node> ancestors(Predicate<Node> stopAt) {
        return reachable(parents, node -> stopAt.test(node) ? List.of() : node.parents);
    }

    /** The given nodes and all that the edges lead to, breadth first. */
    public static Set<Node> reachable(Collection<Node> from, Function<Node, List<Node>> edges) {
        Set<Node> seen = new LinkedHashSet<>(from);
        Deque<Node> open = new ArrayDeque<>(seen);
        for (Node node = open.poll(); node != null; node = open.poll()) {
            edges.apply(node).stream().filter(seen::add).forEach(open::add);
        }
        return seen;
    }

    @Override
    public String toString() {
        return displayName() == null ? kind + "#" + id : kind + " '" + displayName() + "'";
    }
}
