package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.plan.Analytic;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.serde.BinaryRows;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.table.Change;
import io.fluxstreams.table.SortOrder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * Translates OVER where it gives a table. Each partition's rows, or its first ones, are kept in order as one list, and each
 * change of a list becomes the updates of the rows that differ. For a table's rows, the list has their keys too.
 */
final class Rankings {
    private final Step.Over step;
    private final KeySerdes keys;
    private final OrderedPartition order;
    private final StructType inputType;

    Rankings(Step.Over step, KeySerdes keys) {
        this.step = step;
        this.keys = keys;
        this.order = new OrderedPartition(step);
        this.inputType = step.input().row();
    }

    /** Of a stream's rows that are equal in the order, the one that came first stays first. */
    KTable<Object, Row> of(KStream<Object, Row> input) {
        StructType type = Rows.listType(inputType);
        Aggregation<Row, Row, Row> first = Aggregation.<Row, Row>of(
                () -> Row.of(type, List.of()), (list, row) -> with(list, List.of(row)), BinaryRows.serde(type));
        if (!step.order().isEmpty()) {
            first = first.withCommutativeMerge((earlier, later) -> with(earlier, Rows.elements(later)));
        }
        return rows(input.groupBy((key, row) -> row == null ? null : partition(key, row), keys.of(step.groups()))
                .aggregate(step.store(), first)
                .mapValues((key, list) -> Rows.elements(list)));
    }

    KTable<Object, Row> of(KTable<Object, Row> input) {
        StructType keyed =
                Step.extended(inputType, Rows.types(step.input().key().type()));
        Serde<Object> groups = keys.of(step.groups());
        Step.Top top = step.top();
        if (top == null || top.rank() == Analytic.Rank.DENSE_RANK) {
            return rows(input.mapValues((key, row) -> Rows.withKey(keyed, row, key))
                    .withValueSerde(BinaryRows.serde(keyed))
                    .groupBy(this::partition, groups)
                    .aggregate(
                            step.store(),
                            Rows.listing(keyed, order.thenComparing(Rows.byColumnsFrom(inputType.size()))))
                    .mapValues((key, list) -> Rows.elements(list)));
        }
        // A tuple needs an element, and the DSL ranks the greatest first.
        SortOrder<List<?>> scores = SortOrder.tuples(Stream.concat(
                                step.order().stream()
                                        .map(item -> SortOrders.of(
                                                item.value().type(), item.descending(), item.nullsFirst())),
                                Stream.of(SortOrder.booleans()))
                        .toArray(SortOrder<?>[]::new))
                .reversed();
        KTable<Object, List<KeyValue<Object, Row>>> first = top.rank() == Analytic.Rank.RANK
                ? input.topPerGroupWithTies(step.store(), top.most(), this::partition, groups, this::score, scores)
                : input.topPerGroup(step.store(), top.most(), this::partition, groups, this::score, scores);
        return rows(first.mapValues((key, list) -> list.stream()
                .map(row -> Rows.withKey(keyed, Objects.requireNonNull(row.value()), row.key()))
                .toList()));
    }

    private Object partition(@Nullable Object key, Row row) {
        return Rows.key(step.groups().type(), Compiled.evaluateAll(step.partition(), Frame.ofRow(key, row)));
    }

    private List<?> score(Object key, Row row) {
        List<@Nullable Object> score = new ArrayList<>();
        step.order().forEach(item -> score.add(SortOrders.sortable(item.value().evaluate(Frame.ofRow(key, row)))));
        score.add(null);
        return score;
    }

    private Row with(Row list, List<Row> more) {
        List<Row> rows = new ArrayList<>(Rows.elements(list));
        for (Row row : more) {
            int at = rows.size();
            while (at > 0 && order.compare(rows.get(at - 1), row) > 0) {
                at--;
            }
            rows.add(at, row);
        }
        return Row.of(list.type(), List.copyOf(rows.subList(0, order.within(rows))));
    }

    private KTable<Object, Row> rows(KTable<Object, List<Row>> lists) {
        if (step.identity() == Step.Identity.PARTITION) {
            return lists.mapValues((key, list) -> order.results(list).get(0));
        }
        String store = step.store() + "-rows";
        KStream<Object, Change<List<Row>>> changes = lists.changes();
        if (step.identity() == Step.Identity.POSITION) {
            return keys.toTable(changes.flatMap(this::differences), step, store);
        }
        return byRowKey(changes, store);
    }

    /**
     * A row that moves to another partition leaves one list and enters another, and those two updates can overtake each
     * other. So what is stored under its key is its result in each partition that has it, which soon is only one.
     */
    private KTable<Object, Row> byRowKey(KStream<Object, Change<List<Row>>> changes, String store) {
        StructType placed = Step.rowOf(List.of(step.groups().type(), step.row()));
        StructType type = Rows.listType(placed);
        Aggregation<Row, Row, Row> places = Aggregation.<Row, Row>of(
                () -> Row.of(type, List.of()),
                (list, update) -> {
                    List<Row> rows = new ArrayList<>(Rows.elements(list));
                    rows.removeIf(row -> Objects.equals(row.get(0), update.get(0)));
                    if (update.get(1) != null) {
                        rows.add(0, update);
                    }
                    return rows.isEmpty() ? null : Row.of(type, rows);
                },
                BinaryRows.serde(type));
        return changes.<Object, Row>flatMap((partition, change) -> differences(partition, change).stream()
                        .map(update -> new KeyValue<>(update.key(), Row.of(placed, partition, update.value())))
                        .toList())
                .withKeySerde(keys.of(step.key()))
                .withValueSerde(BinaryRows.serde(placed))
                .groupByKey()
                .aggregate(store, places)
                .mapValues((key, list) -> (Row) Rows.elements(list).get(0).get(1));
    }

    /** The deletions, and then the rows that are new or have changed. */
    private List<KeyValue<Object, Row>> differences(Object partition, Change<List<Row>> change) {
        if (Objects.equals(change.before(), change.after())) {
            return List.of();
        }
        Map<Object, Row> before = results(partition, change.before());
        Map<Object, Row> after = results(partition, change.after());
        List<KeyValue<Object, Row>> updates = new ArrayList<>();
        before.keySet().stream()
                .filter(key -> !after.containsKey(key))
                .forEach(key -> updates.add(new KeyValue<>(key, null)));
        after.forEach((key, row) -> {
            if (!row.equals(before.get(key))) {
                updates.add(new KeyValue<>(key, row));
            }
        });
        return updates;
    }

    private Map<Object, Row> results(Object partition, @Nullable List<Row> list) {
        if (list == null) {
            return Map.of();
        }
        Map<Object, Row> byKey = new LinkedHashMap<>();
        StructType type = step.key().type();
        List<Row> results = order.results(list);
        for (int i = 0; i < results.size(); i++) {
            Row key;
            if (step.identity() == Step.Identity.ROW) {
                key = Row.of(
                        type,
                        Rows.slice(list.get(i), inputType.size(), list.get(i).size()));
            } else {
                key = type.size() == 1 ? Row.of(type, i + 1L) : Rows.extended(type, (Row) partition, i + 1L);
            }
            byKey.put(key, results.get(i));
        }
        return byKey;
    }
}
