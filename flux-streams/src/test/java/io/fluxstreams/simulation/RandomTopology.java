package io.fluxstreams.simulation;

import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.join.JoinWindow;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.Topic;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.kafka.common.serialization.Serdes;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/**
 * A random topology and its input, together with what it must give. The model treats a stream as a list in timestamp
 * order, and a table as the list of its updates.
 */
final class RandomTopology {
    static final String OUTPUT = "out";

    private static final int KEYS = 7;
    private static final int RECORDS = 60;

    /** Each source has a remainder of its own, so that no two streams have a timestamp in common. */
    private static final int TICK = 100;

    private static final int TICKS = 300;
    static final long SPAN = (long) TICK * TICKS;
    private static final long WINDOW = 700;

    /** A null value is a tombstone. */
    record Event(String key, String value, long time) {
        Event withValue(String other) {
            return new Event(key, other, time);
        }

        @Override
        public String toString() {
            return key + "=" + value + "@" + time;
        }
    }

    private record Stream(KStream<String, String> dsl, List<Event> events) {}

    private record Table(KTable<String, String> dsl, List<Event> updates) {
        String at(String key, long time) {
            String value = null;
            for (Event update : updates) {
                value = update.time() <= time && update.key().equals(key) ? update.value() : value;
            }
            return value;
        }
    }

    final Map<String, Integer> partitions = new LinkedHashMap<>();
    final Map<String, List<Event>> input = new LinkedHashMap<>();
    final Topology topology;

    /** The results that must come, and those that may: windows that a filtered-out record can close. */
    final List<Event> required = new ArrayList<>();

    final List<Event> optional = new ArrayList<>();

    private final Topology.Builder builder = Topology.builder();
    private final Random random;
    private final Scheduler clock;
    private final boolean live;
    private final int tablePartitions;
    private int names;

    /** On live input only lateness is exact, so those topologies look nothing up in tables. */
    RandomTopology(Random random, Scheduler clock, boolean live) {
        this.random = random;
        this.clock = clock;
        this.live = live;
        this.tablePartitions = 1 + random.nextInt(4);
        switch (random.nextInt(live ? 2 : 5)) {
            case 0 -> window(stream(2));
            case 1 -> joinStreams();
            case 2 -> joinTables();
            default -> write(lookUp(stream(2), table(1)));
        }
        topology = builder.build();
    }

    private Stream stream(int depth) {
        Topic<String, String> topic = source(1 + random.nextInt(4), names + 1);
        Stream stream = new Stream(builder.stream(topic), input.get(topic.name()));
        for (int i = random.nextInt(4); i > 0; i--) {
            stream = switch (random.nextInt(depth == 0 ? 5 : live ? 6 : 9)) {
                case 0 -> filter(stream, 2 + random.nextInt(5), random.nextBoolean());
                case 1, 2 -> rekey(stream);
                case 3 -> repartition(stream);
                case 4 -> call(stream);
                case 5 -> merge(stream, stream(depth - 1));
                case 6 -> lookUp(stream, table(depth - 1));
                case 7 -> lookUpTwice(stream, table(0));
                default -> diamond(stream);
            };
        }
        return stream;
    }

    private Table table(int depth) {
        int kind = random.nextInt(5);
        if (kind < 2) {
            Topic<String, String> topic = source(tablePartitions, names + 1);
            KTable<String, String> table = builder.table(name(), topic);
            return new Table(kind == 0 ? table : table.versioned(Duration.ofMillis(WINDOW)), input.get(topic.name()));
        }
        return tableOf(stream(depth));
    }

    private Table tableOf(Stream stream) {
        Map<String, Long> counts = new HashMap<>();
        Map<String, String> reduced = new HashMap<>();
        return switch (random.nextInt(3)) {
            case 0 -> new Table(stream.dsl().toTable(name()), stream.events());
            case 1 ->
                new Table(
                        stream.dsl().groupByKey().count(name()).mapValues((key, count) -> "#" + count),
                        map(stream.events(), event -> event.withValue("#" + counts.merge(event.key(), 1L, Long::sum))));
            default ->
                new Table(
                        stream.dsl().groupByKey().reduce(name(), RandomTopology::digest),
                        map(
                                stream.events(),
                                event -> event.withValue(
                                        reduced.merge(event.key(), event.value(), RandomTopology::digest))));
        };
    }

    /** Keys are skewed, and come in bursts, so that partitions are very unequal and fall quiet. */
    private Topic<String, String> source(int count, int remainder) {
        String name = name();
        List<Event> events = new ArrayList<>();
        int skew = 1 + random.nextInt(KEYS);
        int key = 0;
        for (int tick : random.ints(0, TICKS)
                .distinct()
                .limit(1 + random.nextInt(2 * RECORDS))
                .sorted()
                .toArray()) {
            key = random.nextInt(6) == 0 ? random.nextInt(KEYS) : random.nextInt(4) == 0 ? random.nextInt(skew) : key;
            events.add(new Event("k" + key, name + "." + tick, (long) TICK * tick + remainder));
        }
        partitions.put(name, count);
        input.put(name, events);
        return Topic.of(name, Serdes.String(), Serdes.String());
    }

    private static Stream filter(Stream stream, int modulus, boolean most) {
        Predicate<String> keep = value -> (hash(value, modulus) % modulus == 0) != most;
        return new Stream(
                stream.dsl().filter((key, value) -> keep.test(value)),
                stream.events().stream()
                        .filter(event -> keep.test(event.value()))
                        .toList());
    }

    private Stream rekey(Stream stream) {
        int salt = random.nextInt();
        return new Stream(
                stream.dsl().selectKey((key, value) -> "k" + hash(value, salt) % KEYS, Serdes.String()),
                map(
                        stream.events(),
                        event -> new Event("k" + hash(event.value(), salt) % KEYS, event.value(), event.time())));
    }

    private Stream repartition(Stream stream) {
        return new Stream(stream.dsl().repartition(name(), 1 + random.nextInt(4)), stream.events());
    }

    private Stream call(Stream stream) {
        return new Stream(
                stream.dsl()
                        .mapAsync((key, value) ->
                                Mono.just(value).delayElement(Duration.ofMillis(hash(value, 0) % 40), clock))
                        .withValueSerde(Serdes.String()),
                stream.events());
    }

    private static Stream merge(Stream one, Stream other) {
        List<Event> events = new ArrayList<>(one.events());
        events.addAll(other.events());
        events.sort(Comparator.comparingLong(Event::time));
        return new Stream(one.dsl().merge(other.dsl()), events);
    }

    private static Stream lookUp(Stream stream, Table table) {
        return new Stream(
                stream.dsl().leftJoin(table.dsl(), RandomTopology::pair).withValueSerde(Serdes.String()),
                map(
                        stream.events(),
                        event -> event.withValue(pair(event.value(), table.at(event.key(), event.time())))));
    }

    /** A feedback edge: the stage that holds the table writes a repartition topic, and reads it. */
    private Stream lookUpTwice(Stream stream, Table table) {
        Stream rekeyed = rekey(lookUp(stream, table));
        return lookUp(new Stream(rekeyed.dsl().repartition(name()), rekeyed.events()), table);
    }

    /** Half of a stream's records make the table that the other half look up. */
    private Stream diamond(Stream stream) {
        Stream rows = filter(stream, 2, true);
        Stream lookups = filter(stream, 2, false);
        return lookUp(
                random.nextBoolean() ? rekey(lookups) : lookups, tableOf(random.nextBoolean() ? rekey(rows) : rows));
    }

    private void window(Stream before) {
        Stream stream = rekey(before);
        stream.dsl()
                .groupByKey()
                .windowedBy(Windows.tumbling(Duration.ofMillis(WINDOW)).finalResults())
                .count(name())
                .toStream()
                .map((window, count) -> new KeyValue<>(window.key(), "#" + count))
                .to(output());
        long last = stream.events().stream().mapToLong(Event::time).max().orElse(0);
        stream.events().stream()
                .collect(Collectors.groupingBy(event -> event.key() + "/" + event.time() / WINDOW))
                .forEach((window, events) -> {
                    Event latest = events.get(events.size() - 1);
                    (latest.time() / WINDOW < last / WINDOW ? required : optional)
                            .add(latest.withValue("#" + events.size()));
                });
    }

    private void joinStreams() {
        Stream left = stream(1);
        Stream right = random.nextInt(3) == 0 ? rekey(left) : stream(1);
        left.dsl()
                .join(name(), right.dsl(), RandomTopology::pair, JoinWindow.of(Duration.ofMillis(WINDOW)))
                .to(output());
        for (Event one : left.events()) {
            for (Event other : right.events()) {
                if (one.key().equals(other.key()) && Math.abs(one.time() - other.time()) <= WINDOW) {
                    required.add(
                            new Event(one.key(), pair(one.value(), other.value()), Math.max(one.time(), other.time())));
                }
            }
        }
    }

    private void joinTables() {
        Table left = table(1);
        Table right = table(1);
        left.dsl().join(right.dsl(), RandomTopology::pair).toStream().to(output());
        for (Table side : List.of(left, right)) {
            for (Event update : side.updates()) {
                String one = left.at(update.key(), update.time());
                String other = right.at(update.key(), update.time());
                if (one != null && other != null) {
                    required.add(update.withValue(pair(one, other)));
                }
            }
        }
    }

    private void write(Stream stream) {
        stream.dsl().to(output());
        required.addAll(stream.events());
    }

    private static Topic<String, String> output() {
        return Topic.of(OUTPUT, Serdes.String(), Serdes.String());
    }

    private String name() {
        return "n" + ++names;
    }

    private static List<Event> map(List<Event> events, UnaryOperator<Event> function) {
        return events.stream().map(function).toList();
    }

    private static String pair(String left, String right) {
        return "(" + left + " " + right + ")";
    }

    /** Depends on the order of the values. */
    private static String digest(String sum, String value) {
        return "d" + hash(sum + value, 1);
    }

    private static int hash(String value, int salt) {
        return new SplittableRandom(31L * value.hashCode() + salt).nextInt(Integer.MAX_VALUE);
    }
}
