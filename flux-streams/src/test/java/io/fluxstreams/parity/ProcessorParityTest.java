package io.fluxstreams.parity;

import static io.fluxstreams.parity.Parity.OUT;
import static io.fluxstreams.parity.Parity.STRINGS;
import static io.fluxstreams.parity.Parity.topic;
import static java.time.Duration.ofMillis;

import io.fluxstreams.processor.KeyValueStore;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.ProcessorContext;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Both processors keep each key's values, and a timer on stream time sends all rows on and deletes the long ones. */
class ProcessorParityTest {
    private static final Store<String, String> ROWS = Store.of("rows", STRINGS, STRINGS);

    @ParameterizedTest
    @ValueSource(ints = {1, 10, 100})
    void storesAndStreamTimeTimers(int interval) {
        Parity.of(ours -> ours.stream(topic("a"))
                        .process("p", () -> new Ours(interval), ROWS)
                        .to(OUT))
                .seeds(2)
                .matchesKafka(
                        theirs -> theirs
                                .addStateStore(Stores.keyValueStoreBuilder(
                                        Stores.inMemoryKeyValueStore("rows"), STRINGS, STRINGS))
                                .<String, String>stream("a")
                                .process(() -> new Theirs(interval), "rows")
                                .to("out"),
                        Inputs.on("a").step(12));
    }

    private record Ours(int interval) implements Processor<String, String, String, String> {
        @Override
        public void init(ProcessorContext<String, String> context) {
            context.schedule(ofMillis(interval), TimeDomain.STREAM_TIME, now -> {
                for (KeyValue<String, String> row : context.store(ROWS).all()) {
                    context.forward(StreamRecord.of(row.key(), row.value(), now));
                    if (row.value().length() > 8) {
                        context.store(ROWS).delete(row.key());
                    }
                }
            });
        }

        @Override
        public void process(StreamRecord<String, String> record, ProcessorContext<String, String> context) {
            KeyValueStore<String, String> rows = context.store(ROWS);
            String key = String.valueOf(record.key());
            rows.put(key, record.value() == null ? null : rows.get(key) + record.value());
            context.forward(record.withValue("offset " + record.origin().offset() + " at " + context.streamTime()));
        }
    }

    private static final class Theirs extends ContextualProcessor<String, String, String, String> {
        private final int interval;
        private org.apache.kafka.streams.state.KeyValueStore<String, String> rows;

        Theirs(int interval) {
            this.interval = interval;
        }

        @Override
        public void init(org.apache.kafka.streams.processor.api.ProcessorContext<String, String> context) {
            super.init(context);
            rows = context.getStateStore("rows");
            context.schedule(ofMillis(interval), PunctuationType.STREAM_TIME, now -> {
                try (var all = rows.all()) {
                    all.forEachRemaining(row -> {
                        context.forward(new Record<>(row.key, row.value, now));
                        if (row.value.length() > 8) {
                            rows.delete(row.key);
                        }
                    });
                }
            });
        }

        @Override
        public void process(Record<String, String> record) {
            String key = String.valueOf(record.key());
            rows.put(key, record.value() == null ? null : rows.get(key) + record.value());
            long offset = context().recordMetadata().orElseThrow().offset();
            context()
                    .forward(record.withValue(
                            "offset " + offset + " at " + context().currentStreamTimeMs()));
        }
    }
}
