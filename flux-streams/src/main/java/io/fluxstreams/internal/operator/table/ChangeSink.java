package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.TopicEncoder;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.Phase;
import io.fluxstreams.internal.store.ByteMap;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Writes a table's changes to a topic, keeping only the last of each key in an epoch. */
public final class ChangeSink<K, V> implements Operator<K, RowChange<V>> {
    private static final int ENTRY_BYTES = 192;

    private static final class Latest extends ByteMap.Entry {
        OutputRecord output;
        StreamRecord<?, ?> cause;
        int retained;

        Latest(byte[] key, OutputRecord output, StreamRecord<?, ?> cause) {
            super(key);
            this.output = output;
            this.cause = cause;
        }
    }

    private final OperatorContext context;
    private final TopicEncoder<K, V> encoder;
    private final ByteMap<Latest> byKey = new ByteMap<>();
    private final List<Latest> changes = new ArrayList<>();

    public ChangeSink(OperatorContext context, Topic<K, V> topic) {
        this.context = context;
        this.encoder = new TopicEncoder<>(topic, context::partitionCount);
    }

    @Override
    public void accept(StreamRecord<K, RowChange<V>> record) {
        OutputRecord output = encoder.encode(
                record.withValue(Objects.requireNonNull(record.value()).after()));
        byte[] key = output.key();
        if (key == null) {
            context.write(output);
            return;
        }
        StreamRecord<?, ?> cause = record.with(null, null);
        Latest latest = byKey.get(key);
        if (latest == null) {
            latest = new Latest(key, output, cause);
            byKey.add(latest);
            changes.add(latest);
        } else {
            latest.output = output;
            latest.cause = cause;
        }
        int growth = ENTRY_BYTES + output.size() - latest.retained;
        if (growth > 0) {
            latest.retained += growth;
            context.retain(growth);
        }
    }

    @Override
    public void flush() {
        for (Latest change : changes) {
            try {
                context.write(change.output);
            } catch (RuntimeException e) {
                context.fail(change.cause, Phase.WRITING, e);
            }
        }
        changes.clear();
        byKey.clear();
    }
}
