package io.fluxstreams.parity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.TopologyConfig;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;
import reactor.test.scheduler.VirtualTimeScheduler;

/**
 * Feeds one input to a topology of ours and to Kafka Streams or a model, and compares everything that each writes to
 * {@link #OUT}: keys, values and timestamps, in order. Our side runs twice, the second time with crashes.
 *
 * <pre>{@code
 * Parity.of(ours -> ours.stream(topic("a")).to(OUT))
 *         .matchesKafka(theirs -> theirs.stream("a").to("out"), Inputs.on("a"));
 * }</pre>
 *
 * <p>All topics hold strings, which are also Kafka Streams' default serdes here. Its cache is off, its stores are in
 * memory, and it emits final results and non-matches without delay. Our wall clock stands still.
 */
public final class Parity {
    public static final Serde<String> STRINGS = Serdes.String();
    public static final Topic<String, String> OUT = topic("out");

    private final Consumer<Topology.Builder> ours;
    private int seeds = 3;
    private int held = 6;
    private UnaryOperator<TestDriver.Builder> options = UnaryOperator.identity();
    private UnaryOperator<List<StreamRecord<String, String>>> difference = UnaryOperator.identity();
    private UnaryOperator<List<StreamRecord<String, String>>> normal = UnaryOperator.identity();

    private Parity(Consumer<Topology.Builder> ours) {
        this.ours = ours;
    }

    /** Our side. The function is called anew for each run. */
    public static Parity of(Consumer<Topology.Builder> ours) {
        return new Parity(ours);
    }

    public static Topic<String, String> topic(String name) {
        return Topic.of(name, STRINGS, STRINGS);
    }

    /** The number of inputs to try. */
    public Parity seeds(int count) {
        seeds = count;
        return this;
    }

    /**
     * The most records in a held commit. They are always of one topic, since a replay reads several in timestamp order.
     * Use 1 where results depend on commits: a table sink, or two ways of unequal length to one operator.
     */
    public Parity holdingAtMost(int records) {
        held = records;
        return this;
    }

    /** Options of our driver, such as partitions and settings. */
    public Parity driver(UnaryOperator<TestDriver.Builder> change) {
        options = change;
        return this;
    }

    /** A deliberate difference: turns the other side's output into what ours should be. */
    public Parity except(UnaryOperator<List<StreamRecord<String, String>>> change) {
        difference = change;
        return this;
    }

    /** Applied to both outputs before they are compared, for instance to sort by key when there are partitions. */
    public Parity normalized(UnaryOperator<List<StreamRecord<String, String>>> change) {
        normal = change;
        return this;
    }

    public void matchesKafka(Consumer<StreamsBuilder> theirs, LongFunction<List<Input>> inputs) {
        matchesModel(input -> kafka(theirs, input), inputs);
    }

    public void matchesModel(
            Function<List<Input>, List<StreamRecord<String, String>>> model, LongFunction<List<Input>> inputs) {
        int compared = 0;
        for (long seed = 1; seed <= seeds; seed++) {
            List<Input> input = inputs.apply(seed);
            List<StreamRecord<String, String>> expected = normal.apply(difference.apply(model.apply(input)));
            compare("Seed " + seed, input, expected, normal.apply(run(input)));
            compare("Seed " + seed + ", with crashes", input, expected, normal.apply(runWithCrashes(input, seed)));
            compared += expected.size();
        }
        assertThat(compared).as("records compared").isPositive();
    }

    /** Our output, with a commit after each record. */
    public List<StreamRecord<String, String>> run(List<Input> input) {
        try (TestDriver driver = start()) {
            input.forEach(record -> send(driver, record));
            return driver.records(OUT);
        }
    }

    /** Our output, with crashes, restores and held commits between the records. */
    public List<StreamRecord<String, String>> runWithCrashes(List<Input> input, long seed) {
        Random random = new Random(~seed);
        try (TestDriver driver = start()) {
            for (int next = 0; next < input.size(); ) {
                boolean hold = random.nextBoolean();
                if (hold) {
                    driver.holdCommits();
                }
                String topic = input.get(next).topic();
                int end = Math.min(input.size(), next + (hold ? 1 + random.nextInt(held) : 1));
                while (next < end && input.get(next).topic().equals(topic)) {
                    send(driver, input.get(next++));
                }
                switch (random.nextInt(6)) {
                    case 0 -> driver.crash();
                    case 1 -> driver.crashAndRestore();
                    default -> {}
                }
                driver.releaseCommits();
            }
            return driver.records(OUT);
        }
    }

    /** Kafka Streams' output. */
    public static List<StreamRecord<String, String>> kafka(Consumer<StreamsBuilder> theirs, List<Input> input) {
        try {
            Path directory = Files.createTempDirectory("parity");
            try {
                return kafka(theirs, input, properties(directory));
            } finally {
                Utils.delete(directory.toFile());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static List<StreamRecord<String, String>> kafka(
            Consumer<StreamsBuilder> theirs, List<Input> input, Properties properties) {
        StreamsBuilder builder = new StreamsBuilder(new TopologyConfig(new StreamsConfig(properties)));
        theirs.accept(builder);
        try (TopologyTestDriver driver = new TopologyTestDriver(builder.build(), properties)) {
            for (Input record : input) {
                driver.createInputTopic(record.topic(), STRINGS.serializer(), STRINGS.serializer())
                        .pipeInput(record.key(), record.value(), record.timestamp());
            }
            return driver
                    .createOutputTopic(OUT.name(), STRINGS.deserializer(), STRINGS.deserializer())
                    .readRecordsToList()
                    .stream()
                    .map(record -> StreamRecord.of(record.key(), record.value(), record.timestamp()))
                    .toList();
        }
    }

    private static Properties properties(Path directory) {
        Map<String, Object> values = new HashMap<>();
        values.put("application.id", "parity");
        // Kafka Streams' driver connects to nothing.
        values.put("bootstrap.servers", "127.0.0.1:1");
        values.put("state.dir", directory.toString());
        values.put("statestore.cache.max.bytes", 0);
        values.put("default.key.serde", Serdes.StringSerde.class);
        values.put("default.value.serde", Serdes.StringSerde.class);
        values.put("dsl.store.suppliers.class", BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers.class);
        values.put("__emit.interval.ms.kstreams.outer.join.spurious.results.fix__", 0L);
        values.put("__emit.interval.ms.kstreams.windowed.aggregation__", 0L);
        Properties properties = new Properties();
        properties.putAll(values);
        return properties;
    }

    private TestDriver start() {
        Topology.Builder builder = Topology.builder();
        ours.accept(builder);
        return options.apply(TestDriver.builder(builder.build()).scheduler(VirtualTimeScheduler.create()))
                .create();
    }

    private static void send(TestDriver driver, Input record) {
        driver.input(topic(record.topic())).send(record.key(), record.value(), record.timestamp());
    }

    private static void compare(String run, List<Input> input, List<?> expected, List<?> actual) {
        int at = 0;
        while (at < expected.size() && at < actual.size() && expected.get(at).equals(actual.get(at))) {
            at++;
        }
        if (at < expected.size() || at < actual.size()) {
            fail(
                    "%s: the outputs, of %d and %d records, differ at %d, after %s%nexpected: %s%n but was: %s%ninput: %s",
                    run,
                    expected.size(),
                    actual.size(),
                    at,
                    expected.subList(Math.max(0, at - 4), at),
                    expected.subList(at, Math.min(expected.size(), at + 5)),
                    actual.subList(at, Math.min(actual.size(), at + 5)),
                    input);
        }
    }
}
