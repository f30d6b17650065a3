package io.fluxstreams.benchmarks;

import io.fluxstreams.Topology;
import io.fluxstreams.record.Topic;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.common.serialization.Serdes;
import tools.jackson.databind.node.ObjectNode;

/**
 * Memory is bounded: with default settings and a heap of 256 MiB, a backlog of ten times the heap goes into a table of
 * twice the heap. Each row holds its key's latest value, headed by a checksum of all its values in order.
 */
final class Backlog implements Workload, Job {
    private static final int HEAP_MIB = 256;
    private static final int VALUE_BYTES = 1024;
    private static final int KEYS = 2 * (HEAP_MIB << 20) / VALUE_BYTES;
    private static final long RECORDS = 10L * (HEAP_MIB << 20) / VALUE_BYTES;

    @Override
    public String name() {
        return "backlog";
    }

    @Override
    public void run(Bench bench) throws Exception {
        Long fixed = bench.options().records;
        long records = fixed == null ? RECORDS : fixed;
        Input input = new Input(bench, name(), this);
        for (Guarantee guarantee : bench.options().guarantees) {
            Map<String, String> settings = new HashMap<>(bench.options().fluxSettings);
            settings.put("processing.guarantee", guarantee.toString());
            Run.Result result = new Run(bench, input, Side.FLUX)
                    .measure(records, List.of("-Xmx" + HEAP_MIB + "m", "-XX:+ExitOnOutOfMemoryError"), settings);
            ObjectNode line = Bench.line(name(), guarantee)
                    .put("heap_mib", HEAP_MIB)
                    .put("backlog_mib", (records * VALUE_BYTES) >> 20)
                    .put("flux_per_s", Math.round(result.perSecond()));
            Race.describe(line, Side.FLUX, List.of(result));
            bench.report(line, result.correct());
        }
        input.delete();
    }

    @Override
    public Event event(long index) {
        return Event.at(index, Integer.toString(Dice.uniform(index, KEYS)), Dice.letters(index, VALUE_BYTES));
    }

    @Override
    public boolean writesTable() {
        return true;
    }

    @Override
    public Consumer<Event> model(Tally expected) {
        long[] checksums = new long[KEYS];
        return event -> {
            int key = Integer.parseInt(Event.text(event.keyOrEmpty()));
            byte[] row = chain(checksums[key], event.value());
            checksums[key] = head(row);
            expected.set(event.keyOrEmpty(), row);
        };
    }

    @Override
    public Topology flux(Topics topics) {
        Topology.Builder builder = Topology.builder();
        builder.stream(Topic.of(topics.input(), Serdes.String(), Serdes.ByteArray()))
                .groupByKey()
                .reduce("latest", (row, value) -> chain(head(row), value))
                .to(Topic.of(topics.output(), Serdes.String(), Serdes.ByteArray()));
        return builder.build();
    }

    /** After a checksum of 0, a value is its own row, as it is in a reduction. */
    private static byte[] chain(long checksum, byte[] value) {
        return ByteBuffer.wrap(value.clone())
                .putLong(0, checksum * 31 + head(value))
                .array();
    }

    private static long head(byte[] value) {
        return ByteBuffer.wrap(value).getLong();
    }
}
