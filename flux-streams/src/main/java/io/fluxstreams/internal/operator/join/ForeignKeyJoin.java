package io.fluxstreams.internal.operator.join;

import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serde;

/**
 * What the three operators of a foreign-key join share: the {@link ForeignKeySubscriber} and the {@link ForeignKeyResponseJoiner} in the left
 * table's tasks, and the {@link ForeignKeySubscriptions} in the right table's.
 *
 * @param foreignKey gives the right key that a left row refers to, or null
 */
public record ForeignKeyJoin<K, L, F, R>(
        JoinKind kind,
        StoreSpec<byte[]> subscriptions,
        BiFunction<? super K, ? super L, ? extends F> foreignKey,
        Serde<K> leftKeys,
        Serde<F> rightKeys,
        Serde<R> rightValues) {

    /** Binds a serde to one topic name for all three operators, so that equal keys give equal bytes. */
    <T> TopicCodec<T> codec(OperatorContext context, Serde<T> serde) {
        return new TopicCodec<>(serde, subscriptions.changelog(context.applicationId()));
    }
}
