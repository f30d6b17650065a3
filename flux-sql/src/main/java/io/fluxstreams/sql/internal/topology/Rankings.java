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
import io.fluxstreams.table.SortOrder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * Translates OVER where it gives a table. Each partition's rows, or its first ones, are kept in order as one list, from
 * which the results are made. Where those keep the keys of the input, the list has these too.
 */
final class Rankings {
    private final Step.Over step;
    private final KeySerdes keys;
    private final OrderedPartition order;
    private final StructType inputType;
    private final Result result;

    /** The step whose rows are stored, which is this one or follows it, and the function that gives those from this one's. */
    record Result(Step step, String store, BiFunction<Object, Row, @Nullable Row> function) {}

    Rankings(Step.Over step, KeySerdes keys, Result result) {
        this.result = result;
        this.step = step;
        this.keys = keys;
        this.order = new OrderedPartition(step);
        this.inputType = step.input().row();
    }

    /** Whether the step's store has a list of one input row under each of the step's keys. */
    static boolean storesOneRow(Step.Over step) {
        return step.identity() == Step.Identity.PARTITION && !step.input().isTable();
    }

    KTable<Object, Row> of(KStream<Object, Row> input) {
        return rows(lists(input).mapValues((key, list) -> Rows.elements(list)));
    }

    /** Of a stream's rows that are equal in the order, the one that came first stays first. */
    KTable<Object, Row> lists(KStream<Object, Row> input) {
        boolean hasKeys = step.identity() == Step.Identity.ROW;
        StructType element = hasKeys ? keyedType() : inputType;
        StructType type = Rows.listType(element);
        KStream<Object, Row> ranked = hasKeys
                ? input.mapValues((key, row) -> row == null ? null : Rows.withKey(element, row, key))
                        .withValueSerde(BinaryRows.serde(element))
                : input;
        Aggregation<Row, Row, Row> first = Aggregation.<Row, Row>of(
                () -> Row.of(type, List.of()), (list, row) -> with(list, List.of(row)), BinaryRows.serde(type));
        if (!step.order().isEmpty()) {
            first = first.withCommutativeMerge((earlier, later) -> with(earlier, Rows.elements(later)));
        }
        return ranked.groupBy((key, row) -> row == null ? null : partition(key, row), keys.of(step.groups()))
                .aggregate(step.store(), first);
    }

    KTable<Object, Row> of(KTable<Object, Row> input) {
        StructType keyed = keyedType();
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

    private StructType keyedType() {
        return Step.extended(inputType, Rows.types(step.input().key().type()));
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

    /** The further rows are in order too. */
    private Row with(Row list, List<Row> more) {
        if (!more.isEmpty() && order.shutsOut(Rows.elements(list), more.get(0))) {
            return list;
        }
        List<Row> rows = new ArrayList<>(Rows.elements(list).size() + more.size());
        rows.addAll(Rows.elements(list));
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
        return step.identity() == Step.Identity.PARTITION
                ? lists.mapValues((key, list) -> order.results(list).get(0))
                : keys.flatMap(lists, this::results, result.step, result.store);
    }

    private Map<Object, Row> results(Object partition, List<Row> list) {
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
            Row row = result.function.apply(key, results.get(i));
            if (row != null) {
                byKey.put(key, row);
            }
        }
        return byKey;
    }
}
