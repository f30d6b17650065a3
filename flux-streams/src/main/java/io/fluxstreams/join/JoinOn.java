package io.fluxstreams.join;

import java.util.Objects;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * Which rows of two tables match: those for which two functions give keys with equal bytes. A null key matches nothing.
 * The functions are also applied to old values, so they must give equal results for equal arguments. Immutable.
 *
 * <pre>{@code
 * JoinOn.of((id, rider) -> rider.city(), (id, driver) -> driver.city(), Serdes.String())
 * }</pre>
 *
 * @param <K> the type of the left table's keys
 * @param <V> the type of the left table's values
 * @param <K2> the type of the right table's keys
 * @param <V2> the type of the right table's values
 */
public final class JoinOn<K, V, K2, V2> {
    private final BiFunction<? super K, ? super V, ?> left;
    private final BiFunction<? super K2, ? super V2, ?> right;
    private final Serde<?> serde;

    private JoinOn(
            BiFunction<? super K, ? super V, ?> left, BiFunction<? super K2, ? super V2, ?> right, Serde<?> serde) {
        this.left = Objects.requireNonNull(left, "left");
        this.right = Objects.requireNonNull(right, "right");
        this.serde = Objects.requireNonNull(serde, "serde");
    }

    /** Matches the rows that have the same join key. For several columns, let that be a record. */
    public static <K, V, K2, V2, J> JoinOn<K, V, K2, V2> of(
            BiFunction<? super K, ? super V, ? extends @Nullable J> left,
            BiFunction<? super K2, ? super V2, ? extends @Nullable J> right,
            Serde<J> serde) {
        return new JoinOn<>(left, right, serde);
    }

    /** Returns what gives a left row's join key. */
    public BiFunction<? super K, ? super V, ?> left() {
        return left;
    }

    /** Returns what gives a right row's join key. */
    public BiFunction<? super K2, ? super V2, ?> right() {
        return right;
    }

    /** Returns the serde of the join keys. */
    public Serde<?> serde() {
        return serde;
    }
}
