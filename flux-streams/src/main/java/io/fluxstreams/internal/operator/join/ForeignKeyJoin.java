package io.fluxstreams.internal.operator.join;

import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.SecondKeyTopic;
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
        String name,
        StoreSpec<byte[]> subscriptions,
        BiFunction<? super K, ? super L, ? extends F> foreignKey,
        Serde<K> leftKeys,
        Serde<F> rightKeys,
        Serde<R> rightValues) {

    /** Each serde is bound to one topic name for all three operators, so that equal keys give equal bytes. */
    TopicCodec<F> rightKeyCodec(OperatorContext context) {
        return TopicCodec.forKeys(rightKeys, changelog(context));
    }

    TopicCodec<R> rightValueCodec(OperatorContext context) {
        return new TopicCodec<>(rightValues, changelog(context));
    }

    /** Whether left keys need a {@link SecondKeyTopic}. */
    boolean keysMayClash() {
        return SecondKeyTopic.isNeeded(leftKeys, rightKeys);
    }

    /** For the left keys in requests. Their second name is that of the topic of responses, whose keys they are. */
    TopicCodec<K> leftKeyCodec(OperatorContext context) {
        return keysMayClash() ? TopicCodec.forKeys(leftKeys, responseTopic(context)) : sharedLeftKeyCodec(context);
    }

    /** For left keys under the same topic name as the right keys. */
    TopicCodec<K> sharedLeftKeyCodec(OperatorContext context) {
        return TopicCodec.forKeys(leftKeys, changelog(context));
    }

    String responseTopic(OperatorContext context) {
        return context.applicationId() + "-" + name + "-response-repartition";
    }

    private String changelog(OperatorContext context) {
        return subscriptions.changelog(context.applicationId());
    }
}
