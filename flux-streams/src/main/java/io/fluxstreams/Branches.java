package io.fluxstreams;

import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiPredicate;

/**
 * Splits a stream. Each record goes to the first branch whose condition it meets, or else to {@link #otherwise}; without
 * that it is dropped and counted.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class Branches<K, V> {
    private final KStream<K, V> stream;
    private final Node node;
    private final List<BiPredicate<? super K, ? super V>> conditions = new ArrayList<>();
    private boolean hasDefault;

    Branches(KStream<K, V> stream) {
        this.stream = stream;
        this.node = stream.builder.graph.add("branch", stream.node).runs(this::operator);
    }

    /** The records that meet this condition and none before it. */
    public KStream<K, V> when(BiPredicate<? super K, ? super V> condition) {
        Objects.requireNonNull(condition, "condition");
        return add("when", condition);
    }

    /** The records that meet no condition. It comes last. */
    public KStream<K, V> otherwise() {
        KStream<K, V> rest = add("otherwise", (key, value) -> true);
        hasDefault = true;
        return rest;
    }

    private KStream<K, V> add(String kind, BiPredicate<? super K, ? super V> condition) {
        if (hasDefault) {
            stream.builder.graph.addError(node + " has a branch after otherwise(), which no record can reach.");
        }
        conditions.add(condition);
        return stream.continueAt(stream.builder.graph.add(kind, node));
    }

    private Operator<K, V> operator(OperatorContext context) {
        List<Downstream<K, V>> branches =
                node.children().stream().map(context::<K, V>downstream).toList();
        return record -> {
            for (int i = 0; i < branches.size(); i++) {
                if (conditions.get(i).test(record.key(), record.value())) {
                    branches.get(i).forward(record);
                    return;
                }
            }
            context.drop("no-branch");
        };
    }
}
