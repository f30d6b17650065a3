package io.fluxstreams.simulation;

import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.join.Grace;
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
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.kafka.common.serialization.Serde;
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

    /** Each source has a remainder of its own, so that only a table and a stream can have a timestamp in common. */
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

    /** @param certainBefore later events come only if a record that was filtered out closes their window */
    private record Stream(KStream<String, String> dsl, List<Event> events, long certainBefore) {
        Stream(KStream<String, String> dsl, List<Event> events) {
            this(dsl, events, Long.MAX_VALUE);
        }

        boolean isCertain(Event event) {
            return event.time() < certainBefore;
        }

        /** How far time is sure to come after a repartition. */
        long last() {
            return events.stream()
                    .filter(this::isCertain)
                    .mapToLong(Event::time)
                    .max()
                    .orElse(0);
        }
    }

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
    private final Map<Event, Integer> delays = new HashMap<>();
    private final boolean flaky;
    private final Map<String, Integer> attempts = new HashMap<>();
    private int names;
    private boolean finalRowsOnly;

    /**
     * On live input only lateness is exact, so those topologies look nothing up in tables.
     *
     * @param flaky whether serdes, functions and calls fail at first for some values
     */
    RandomTopology(Random random, Scheduler clock, boolean live, boolean flaky) {
        this.flaky = flaky;
        this.random = random;
        this.clock = clock;
        this.live = live;
        this.tablePartitions = 1 + random.nextInt(4);
        switch (random.nextInt(live ? 4 : 12)) {
            case 0 -> write(window(stream(2), WINDOW));
            case 1 -> joinStreams(stream(1));
            case 2 -> afterWindow(window(stream(1), WINDOW));
            case 3 -> sortDisorder();
            case 4 -> joinTables();
            case 5 -> joinByForeignKey();
            case 6 -> joinAfterGrace(stream(1));
            case 7 -> aggregateInOrder(stream(2));
            default -> write(lookUp(stream(2), 1));
        }
        topology = builder.build();
    }

    /** When a live producer writes an event. */
    long writtenAt(Event event) {
        return event.time() + delays.getOrDefault(event, 0);
    }

    /** The part of the output that the model predicts. */
    List<Event> results(List<Event> output) {
        if (!finalRowsOnly) {
            return output;
        }
        Map<String, String> rows = new HashMap<>();
        output.forEach(event -> rows.compute(event.key(), (key, old) -> event.value()));
        return rows.entrySet().stream()
                .map(row -> new Event(row.getKey(), row.getValue(), 0))
                .toList();
    }

    private Stream stream(int depth) {
        return stream(depth, names + 1);
    }

    private Stream stream(int depth, int remainder) {
        Topic<String, String> topic = source(1 + random.nextInt(4), remainder);
        KStream<String, String> read = builder.stream(topic);
        Stream stream =
                new Stream(input.get(topic.name()).size() % 3 == 0 ? read.bundled() : read, input.get(topic.name()));
        for (int i = random.nextInt(4); i > 0; i--) {
            stream = switch (random.nextInt(depth == 0 ? 5 : live ? 6 : 9)) {
                case 0 -> filter(stream, 2 + random.nextInt(5), random.nextBoolean());
                case 1, 2 -> rekey(stream);
                case 3 -> repartition(stream);
                case 4 -> call(stream);
                case 5 -> merge(stream, stream(depth - 1));
                case 6 -> lookUp(stream, depth - 1);
                case 7 -> lookUpTwice(stream, tableFor(stream, 0));
                default -> diamond(stream);
            };
        }
        return stream;
    }

    private Table table(int depth) {
        return table(depth, names + 1);
    }

    /** Half of the tables that are no join's result have timestamps in common with their stream. */
    private Table tableFor(Stream stream, int depth) {
        return random.nextBoolean() || stream.events().isEmpty()
                ? table(depth)
                : table(0, (int) (stream.events().get(0).time() % TICK));
    }

    private Table table(int depth, int remainder) {
        return switch (random.nextInt(7)) {
            case 0 -> sourceTable(remainder);
            case 1 -> versioned(sourceTable(remainder), WINDOW);
            case 2 -> outerJoin(sourceTable(remainder), sourceTable(names + 1));
            default -> tableOf(stream(depth, remainder));
        };
    }

    private Table sourceTable(int remainder) {
        Topic<String, String> topic = source(tablePartitions, remainder);
        input.put(topic.name(), map(input.get(topic.name()), event -> event.withValue(orTombstone(event.value()))));
        return new Table(builder.table(name(), topic), input.get(topic.name()));
    }

    private static Table versioned(Table table, long history) {
        return new Table(table.dsl().versioned(Duration.ofMillis(history)), table.updates());
    }

    private static Table outerJoin(Table left, Table right) {
        return new Table(
                left.dsl().outerJoin(right.dsl(), RandomTopology::pair),
                map(inTimeOrder(left.updates(), right.updates()), update -> {
                    String one = left.at(update.key(), update.time());
                    String other = right.at(update.key(), update.time());
                    return update.withValue(one == null && other == null ? null : pair(one, other));
                }));
    }

    private Table tableOf(Stream stream) {
        Map<String, Long> counts = new HashMap<>();
        Map<String, String> reduced = new HashMap<>();
        return switch (random.nextInt(3)) {
            case 0 ->
                new Table(
                        stream.dsl()
                                .mapValues((key, value) -> orTombstone(value))
                                .withValueSerde(Serdes.String())
                                .toTable(name()),
                        map(stream.events(), event -> event.withValue(orTombstone(event.value()))));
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
        return Topic.of(name, Serdes.String(), values());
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
                stream.dsl().selectKey((key, value) -> "k" + hash(attempt(salt, value), salt) % KEYS, Serdes.String()),
                map(
                        stream.events(),
                        event -> new Event("k" + hash(event.value(), salt) % KEYS, event.value(), event.time())),
                stream.certainBefore());
    }

    private Stream repartition(Stream stream) {
        return new Stream(stream.dsl().repartition(name(), 1 + random.nextInt(4)), stream.events());
    }

    private Stream call(Stream stream) {
        Object place = stream.events().size();
        return new Stream(
                stream.dsl()
                        .mapAsync((key, value) -> Mono.just(value)
                                .delayElement(Duration.ofMillis(hash(value, 0) % 40), clock)
                                .map(result -> attempt(place, result)))
                        .withValueSerde(Serdes.String()),
                stream.events(),
                stream.certainBefore());
    }

    private static Stream merge(Stream one, Stream other) {
        return new Stream(one.dsl().merge(other.dsl()), inTimeOrder(one.events(), other.events()));
    }

    private Stream lookUp(Stream stream, int depth) {
        return lookUp(stream, tableFor(stream, depth));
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

    /** A stream looks up its own table. Or half of its records make the table that the other half look up. */
    private Stream diamond(Stream stream) {
        if (random.nextInt(4) == 0) {
            return lookUp(rekey(stream), tableOf(stream));
        }
        Stream rows = filter(stream, 2, true);
        Stream lookups = filter(stream, 2, false);
        return lookUp(
                random.nextBoolean() ? rekey(lookups) : lookups, tableOf(random.nextBoolean() ? rekey(rows) : rows));
    }

    private Stream window(Stream before, long size) {
        Stream stream = rekey(before);
        KStream<String, String> counts = stream.dsl()
                .groupByKey()
                .windowedBy(Windows.tumbling(Duration.ofMillis(size)).finalResults())
                .count(name())
                .toStream()
                .map((window, count) -> new KeyValue<>(window.key(), window.key() + "#" + count))
                .withKeySerde(Serdes.String())
                .withValueSerde(Serdes.String());
        List<Event> results = stream.events().stream()
                .collect(Collectors.groupingBy(event -> event.key() + "/" + event.time() / size))
                .values()
                .stream()
                .map(events ->
                        events.get(events.size() - 1).withValue(events.get(0).key() + "#" + events.size()))
                .toList();
        return new Stream(counts, inTimeOrder(results, List.of()), stream.last() / size * size);
    }

    private void afterWindow(Stream counts) {
        if (random.nextBoolean()) {
            write(window(counts, 3 * WINDOW));
        } else {
            joinStreams(counts);
        }
    }

    private void joinStreams(Stream left) {
        boolean keepsLeft = random.nextBoolean();
        boolean keepsRight = keepsLeft && random.nextBoolean();
        Stream other = random.nextInt(3) == 0 ? rekey(left) : stream(1);
        // Without a repartition, each task's time would come only as far as its own partitions.
        Stream right = keepsLeft ? rekey(other) : other;
        JoinWindow window = JoinWindow.of(Duration.ofMillis(WINDOW));
        (keepsRight
                        ? left.dsl().outerJoin(name(), right.dsl(), RandomTopology::pair, window)
                        : keepsLeft
                                ? left.dsl().leftJoin(name(), right.dsl(), RandomTopology::pair, window)
                                : left.dsl().join(name(), right.dsl(), RandomTopology::pair, window))
                .to(output());
        // Time waits for a window upstream that has not closed.
        long end = Math.min(right.last(), left.certainBefore() == Long.MAX_VALUE ? Long.MAX_VALUE : left.last());
        for (Event one : left.events()) {
            List<Event> matches = matches(one, right);
            for (Event match : matches) {
                expect(
                        new Event(one.key(), pair(one.value(), match.value()), Math.max(one.time(), match.time())),
                        left.isCertain(one) && right.isCertain(match));
            }
            if (keepsLeft && matches.isEmpty()) {
                expect(one.withValue(pair(one.value(), null)), one.time() + WINDOW < end);
            }
        }
        for (Event one : right.events()) {
            if (keepsRight && matches(one, left).isEmpty()) {
                expect(one.withValue(pair(null, one.value())), one.time() + WINDOW < end);
            }
        }
    }

    private static List<Event> matches(Event one, Stream side) {
        return side.events().stream()
                .filter(other -> one.key().equals(other.key()) && Math.abs(one.time() - other.time()) <= WINDOW)
                .toList();
    }

    /** Half of the time the stream has met the table before, which makes its repartition a feedback edge. */
    private void joinAfterGrace(Stream before) {
        Table table = versioned(sourceTable(names + 1), SPAN);
        Stream stream = rekey(random.nextBoolean() ? before : lookUp(before, table));
        stream.dsl()
                .leftJoin(table.dsl(), RandomTopology::pair, Grace.of(name(), Duration.ofMillis(WINDOW)))
                .to(output());
        long last = stream.last();
        for (Event event : stream.events()) {
            expect(
                    event.withValue(pair(event.value(), table.at(event.key(), event.time()))),
                    event.time() + WINDOW <= last);
        }
    }

    private void aggregateInOrder(Stream before) {
        Stream stream = random.nextBoolean() ? before : rekey(before);
        Stream ordered = new Stream(stream.dsl().inOrder(), stream.events());
        writeUpdates(tableOf(random.nextBoolean() ? ordered : rekey(ordered)), Long.MAX_VALUE);
    }

    /** Each record is written late, by up to the grace period. */
    private void sortDisorder() {
        Topic<String, String> topic = source(1 + random.nextInt(4), names + 1);
        List<Event> events = input.get(topic.name());
        events.forEach(event -> delays.put(event, random.nextInt((int) WINDOW)));
        input.put(
                topic.name(),
                events.stream()
                        .sorted(Comparator.comparingLong(this::writtenAt))
                        .toList());
        Stream stream = rekey(new Stream(builder.stream(topic), events));
        Stream sorted = new Stream(stream.dsl().inOrder(Grace.of(name(), Duration.ofMillis(WINDOW))), stream.events());
        writeUpdates(tableOf(sorted), stream.last() - WINDOW);
    }

    private void joinByForeignKey() {
        Table left = table(1);
        Table right = random.nextInt(4) == 0 ? left : table(1);
        KTable<String, String> rows = right.dsl().withValueSerde(Serdes.String());
        BiFunction<String, String, String> foreignKey = (key, value) -> "k" + hash(value, 2) % KEYS;
        boolean keepsLeft = random.nextBoolean();
        (keepsLeft
                        ? left.dsl().leftJoin(name(), rows, foreignKey, RandomTopology::pair, Serdes.String())
                        : left.dsl().join(name(), rows, foreignKey, RandomTopology::pair, Serdes.String()))
                .to(output());
        finalRowsOnly = true;
        for (int i = 0; i < KEYS; i++) {
            String key = "k" + i;
            String one = left.at(key, SPAN);
            String other = one == null ? null : right.at(foreignKey.apply(key, one), SPAN);
            if (one != null && (other != null || keepsLeft)) {
                required.add(new Event(key, pair(one, other), 0));
            }
        }
    }

    private void joinTables() {
        Table left = table(1);
        Table right = table(1);
        left.dsl()
                .join(right.dsl(), RandomTopology::pair)
                .toStream()
                .filter((key, value) -> value != null)
                .to(output());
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
        (flaky && stream.certainBefore() != Long.MAX_VALUE ? withLastCall(stream.dsl()) : stream.dsl()).to(output());
        stream.events().forEach(event -> expect(event, stream.isCertain(event)));
    }

    private void writeUpdates(Table table, long certainBefore) {
        write(new Stream(table.dsl().toStream(), table.updates(), certainBefore));
    }

    private void expect(Event event, boolean certain) {
        (certain ? required : optional).add(event);
    }

    private static List<Event> inTimeOrder(List<Event> some, List<Event> others) {
        List<Event> events = new ArrayList<>(some);
        events.addAll(others);
        events.sort(Comparator.comparingLong(Event::time));
        return events;
    }

    private static String orTombstone(String value) {
        return hash(value, 3) % 6 == 0 ? null : value;
    }

    private Topic<String, String> output() {
        return Topic.of(OUTPUT, Serdes.String(), values());
    }

    /** A call that leaves the stream as it is, tombstones included. */
    private KStream<String, String> withLastCall(KStream<String, String> stream) {
        return stream.mapAsync((key, value) -> Mono.fromCallable(() -> Optional.ofNullable(attempt("last", value))))
                .mapValues((key, result) -> result.orElse(null));
    }

    private Serde<String> values() {
        Serde<String> plain = Serdes.String();
        return !flaky
                ? plain
                : Serdes.serdeFrom(
                        (topic, value) -> plain.serializer().serialize(topic, attempt("to " + topic, value)),
                        (topic, bytes) -> attempt(topic, plain.deserializer().deserialize(topic, bytes)));
    }

    /** The value, unless it is one of those that fail a few times in this place. */
    private String attempt(Object place, String value) {
        if (flaky && value != null) {
            String what = place + " " + value;
            if (hash(what, 4) % 25 == 0 && attempts.merge(what, 1, Integer::sum) <= 1 + hash(what, 5) % 4) {
                throw new IllegalStateException("An outage at " + what);
            }
        }
        return value;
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
