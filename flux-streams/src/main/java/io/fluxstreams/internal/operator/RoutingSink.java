package io.fluxstreams.internal.operator;

import io.fluxstreams.internal.format.TopicEncoder;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.util.Objects;
import java.util.function.Function;

/** Writes each record to a topic that is chosen for it. */
public final class RoutingSink<K, V> implements Operator<K, V> {
    private final OperatorContext context;
    private final Function<StreamRecord<K, V>, Topic<K, V>> router;

    public RoutingSink(OperatorContext context, Function<StreamRecord<K, V>, Topic<K, V>> router) {
        this.context = context;
        this.router = router;
    }

    @Override
    public void accept(StreamRecord<K, V> record) {
        Topic<K, V> topic = Objects.requireNonNull(router.apply(record), "The function gave no topic");
        // A missing topic must fail this record now, and not the whole commit later.
        context.partitionCount(topic.name());
        context.write(new TopicEncoder<>(topic, context::partitionCount).encode(record));
    }
}
