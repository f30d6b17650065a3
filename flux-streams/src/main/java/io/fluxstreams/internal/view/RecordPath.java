package io.fluxstreams.internal.view;

import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.TableSpec;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The topics through which a record of one source topic can change a table: repartitions, and the user's topics that the
 * topology both writes and reads. A loop through the latter is followed once.
 *
 * @param hops each after all that lead to it. The first reads the source topic
 */
record RecordPath(List<Hop> hops) {
    /**
     * One reading of a topic.
     *
     * @param written whether the application writes the record's effects there, rather than the sender the record
     * @param last whether the table's own task reads it. For a global table, that is every instance
     * @param timed whether time must follow the record there, for the sake of an operator that has a clock
     */
    record Hop(String topic, int partitions, boolean written, boolean last, boolean timed) {}

    /**
     * Throws a {@link ReceiptException} if the topic's records do not reach the table.
     *
     * @param mayBeHeld whether to accept a path on which an operator holds records back until time has passed. Time
     *     is then followed as well
     */
    static RecordPath of(Plan plan, String topic, TableSpec<?, ?, ?> table, boolean mayBeHeld) {
        if (topic.equals(table.globalTopic())) {
            return new RecordPath(List.of(new Hop(topic, Integer.MAX_VALUE, false, true, false)));
        }
        Walk walk = new Walk(plan, table);
        List<Stage.Input> sources = walk.readersOf(topic);
        sources.forEach(source -> walk.leadsToTable(source.source()));
        if (walk.downstreamFirst.isEmpty()) {
            throw new ReceiptException("The receipt is of topic '" + topic + "', whose records do not change table '"
                    + table.name() + "'. Pass the receipt of a topic that feeds the table.");
        }
        Stage home = plan.stageOf(table.store());
        List<Hop> hops = new ArrayList<>();
        boolean timed = false;
        for (Node node : walk.downstreamFirst) {
            boolean own = node.stores().contains(table.store());
            // A windowed table shows its open windows too, so its own clock changes no row.
            timed |= mayBeHeld && node.hasClock() && !(own && table.kind() == TableSpec.Kind.WINDOWED);
            if (node.isDelaying() && !own && !mayBeHeld) {
                throw new ReceiptException("Table '" + table.name() + "' cannot wait for a receipt of topic '" + topic
                        + "', because " + node + " holds records back until time has passed. Read a table before that"
                        + " operator, or subscribe to this one.");
            }
            for (Stage.Input input : walk.inputsOf(node)) {
                boolean written = walk.entered.contains(input);
                if (written || sources.contains(input)) {
                    boolean last = home != null && home.inputs().contains(input);
                    hops.add(new Hop(input.topic(), input.partitions(), !sources.contains(input), last, timed));
                }
            }
        }
        Collections.reverse(hops);
        if (table.globalTopic() != null) {
            hops.add(new Hop(table.globalTopic(), Integer.MAX_VALUE, true, true, false));
        }
        return new RecordPath(List.copyOf(hops));
    }

    /** A depth-first search for the nodes that lead to the table. */
    private static final class Walk {
        final List<Node> downstreamFirst = new ArrayList<>();

        /** The inputs that a node of the walk writes. */
        final Set<Stage.Input> entered = new HashSet<>();

        private final List<Stage.Input> inputs;
        private final TableSpec<?, ?, ?> table;
        private final Map<Node, Boolean> leads = new HashMap<>();

        Walk(Plan plan, TableSpec<?, ?, ?> table) {
            this.table = table;
            this.inputs = plan.stages().stream()
                    .flatMap(stage -> stage.inputs().stream())
                    .toList();
        }

        List<Stage.Input> readersOf(String topic) {
            return inputs.stream()
                    .filter(input -> !input.repartition() && input.topic().equals(topic))
                    .toList();
        }

        List<Stage.Input> inputsOf(Node node) {
            return inputs.stream().filter(input -> input.source().equals(node)).toList();
        }

        boolean leadsToTable(Node node) {
            Boolean known = leads.putIfAbsent(node, false);
            if (known != null) {
                return known;
            }
            List<Node> next = new ArrayList<>(node.children());
            // A sink that writes a stored table takes the rows from its store.
            node.readers().stream().filter(sink -> !sink.outputs().isEmpty()).forEach(next::add);
            inputsOf(node).stream().filter(Stage.Input::repartition).forEach(entered::add);
            boolean found = node.stores().contains(table.store());
            for (String output : node.outputs()) {
                found |= output.equals(table.globalTopic());
                for (Stage.Input reader : readersOf(output)) {
                    entered.add(reader);
                    next.add(reader.source());
                }
            }
            for (Node each : next) {
                found |= leadsToTable(each);
            }
            if (found) {
                leads.put(node, true);
                downstreamFirst.add(node);
            }
            return found;
        }
    }
}
