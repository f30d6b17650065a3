package io.fluxstreams.table;

import static io.fluxstreams.table.Models.LEFT;
import static io.fluxstreams.table.OrderedTablesTest.topology;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableView;
import io.fluxstreams.view.Watch;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Subscription;

@Tag("slow")
class TableIndexTest {
    private static final SortOrder<List<?>> GROUP_THEN_GREATEST =
            SortOrder.tuples(SortOrder.strings(), SortOrder.longs().reversed().nullsLast());

    private final Map<String, String> rows = new HashMap<>();

    private static void indexes(Topology.Builder builder) {
        KTable<String, String> table = builder.table("t", LEFT);
        table.index("by-number", (key, row) -> Models.number(row), SortOrder.longs());
        table.index(
                "by-both",
                (key, row) -> Models.group(row) == null ? null : Arrays.asList(Models.group(row), Models.number(row)),
                GROUP_THEN_GREATEST);
    }

    @Test
    void scansGiveTheRowsOfTheModelInOrderThroughAFillAndCrashes() {
        Random random = new Random(1);
        try (TestDriver driver = TestDriver.builder(topology(builder -> builder.table("t", LEFT)))
                .partitions(3)
                .create()) {
            send(driver, random, 40);
            driver.redeploy(topology(TableIndexTest::indexes));
            for (int round = 0; round < 40; round++) {
                long from = random.nextInt(9) - 2L;
                long to = from + random.nextInt(5);
                assertThat(keys(driver, "by-number", Selection.range(from, to)))
                        .isEqualTo(byNumber(number -> number >= from && number < to));
                assertThat(keys(driver, "by-number", Selection.keys(List.of(to, from, to))))
                        .isEqualTo(byNumber(number -> number == from || number == to));
                assertThat(keys(driver, "by-number", Selection.all())).isEqualTo(byNumber(number -> true));
                // The second term lies within the first.
                assertThat(keys(driver, "by-both", Selection.keys(List.of(List.of("x"), List.of("x", from)))))
                        .isEqualTo(greatestOfX(number -> true));
                assertThat(keys(driver, "by-both", Selection.range(List.of("x", to), List.of("x", from))))
                        .isEqualTo(greatestOfX(number -> number != null && number <= to && number > from));

                driver.holdCommits();
                send(driver, random, 5);
                switch (random.nextInt(5)) {
                    case 0 -> driver.crash();
                    case 1 -> driver.crashAndRestore();
                    default -> {}
                }
                driver.releaseCommits();
            }
        }
    }

    @Test
    void aSubscriberOfARangeHasItsRowsAndNoOthers() {
        Random random = new Random(2);
        Map<Indexed<Long, String>, String> copy = new ConcurrentHashMap<>();
        try (TestDriver driver = TestDriver.builder(topology(TableIndexTest::indexes))
                .partitions(2)
                .create()) {
            send(driver, random, 20);
            driver.<Indexed<Long, String>, String>view("by-number")
                    .subscribe(Watch.of(Selection.range(1L, 5L).inIndex()))
                    .subscribe(event -> apply(event, copy));
            for (int round = 0; round < 20; round++) {
                driver.holdCommits();
                send(driver, random, 12);
                driver.releaseCommits();
                Map<Indexed<Long, String>, String> expected = byNumber(number -> number >= 1 && number < 5).stream()
                        .collect(Collectors.toMap(key -> new Indexed<>(Models.number(rows.get(key)), key), rows::get));
                await().pollInterval(Duration.ofMillis(2))
                        .untilAsserted(() -> assertThat(copy).isEqualTo(expected));
            }
        }
    }

    @Test
    void aSubscriberOfOneWholeKeyGetsItsChanges() {
        Indexed<Long, String> key = new Indexed<>(1L, "a");
        List<TableEvent<Indexed<Long, String>, String>> events = new CopyOnWriteArrayList<>();
        try (TestDriver driver = TestDriver.create(topology(TableIndexTest::indexes))) {
            driver.<Indexed<Long, String>, String>view("by-number")
                    .subscribe(Watch.of(Selection.key(key)))
                    .subscribe(events::add);
            await().until(() -> events.stream().anyMatch(TableEvent.Ready.class::isInstance));
            for (String row : List.of("x1", "x2", "y1", "z1")) {
                driver.input(LEFT).send("a", row);
                await().pollInterval(Duration.ofMillis(2)).untilAsserted(() -> {
                    Map<Indexed<Long, String>, String> copy = new HashMap<>();
                    events.forEach(event -> apply(event, copy));
                    assertThat(copy).isEqualTo(row.endsWith("1") ? Map.of(key, row) : Map.of());
                });
            }
        }
    }

    @Test
    void aSubscriberEndsRightThoughRowsMoveBetweenThePagesOfItsSnapshot() {
        Random random = new Random(3);
        String padding = " ".repeat(40_000);
        Topology topology = topology(builder -> builder.table("t", LEFT)
                .index("by-number", (key, row) -> Long.valueOf(row.strip()), SortOrder.longs()));
        BlockingQueue<TableEvent<Indexed<Long, String>, String>> events = new LinkedBlockingQueue<>();
        Map<Indexed<Long, String>, String> copy = new HashMap<>();
        Map<String, Long> numbers = new HashMap<>();
        try (TestDriver driver = TestDriver.builder(topology).partitions(2).create()) {
            Consumer<String> move = key -> {
                numbers.put(key, (long) random.nextInt(100));
                driver.input(LEFT).send(key, numbers.get(key) + padding);
            };
            IntStream.range(0, 60).forEach(i -> move.accept("k" + i));
            AtomicReference<Subscription> demand = new AtomicReference<>();
            driver.<Indexed<Long, String>, String>view("by-number")
                    .subscribe(Watch.of(Selection.range(10L, 90L).inIndex()))
                    .subscribe(events::add, null, null, demand::set);
            for (int i = 0; i < 60; i++) {
                demand.get().request(1);
                await().pollInterval(Duration.ofMillis(1)).until(() -> !events.isEmpty());
                apply(events.remove(), copy);
                move.accept("k" + random.nextInt(60));
            }
            demand.get().request(Long.MAX_VALUE);

            numbers.values().removeIf(number -> number < 10 || number >= 90);
            await().untilAsserted(() -> {
                while (!events.isEmpty()) {
                    apply(events.remove(), copy);
                }
                assertThat(copy.keySet())
                        .map(key -> Map.entry(key.key(), key.index()))
                        .containsExactlyInAnyOrderElementsOf(numbers.entrySet());
            });
        }
    }

    @Test
    void aValueThatItsOrderCannotReadBackDoesNotKeepTheNextOneOut() {
        SortOrder<Long> positive = SortOrder.longs().as(Long.class, number -> number, number -> {
            if (number < 0) {
                throw new IllegalArgumentException("Negative");
            }
            return number;
        });
        Topology topology = topology(builder -> builder.table("t", LEFT)
                .index("by-number", (key, row) -> Models.number(row), positive)
                .onError(ErrorPolicy.skip()));
        try (TestDriver driver = TestDriver.create(topology)) {
            driver.input(LEFT).send("a", "x-1").send("a", "x1").send("b", "x2").send("b", "x-2");
            assertThat(keys(driver, "by-number", Selection.all())).containsExactly("a");
        }
    }

    @Test
    void textHasPrefixesInEitherOrderAndAnotherOrderFillsTheIndexAgain() {
        Function<SortOrder<String>, Topology> indexed =
                order -> topology(builder -> builder.table("t", LEFT).index("by-text", (key, row) -> row, order));
        try (TestDriver driver = TestDriver.create(indexed.apply(SortOrder.strings()))) {
            driver.input(LEFT).send("1", "ab").send("2", "a").send("3", "b").send("4", "a\0");
            assertThat(keys(driver, "by-text", Selection.prefix("a"))).containsExactly("2", "4", "1");
            assertThat(keys(driver, "by-text", Selection.key("a"))).containsExactly("2");

            driver.redeploy(indexed.apply(SortOrder.strings().reversed()));
            assertThat(keys(driver, "by-text", Selection.prefix("a"))).containsExactly("1", "4", "2");
            assertThat(keys(driver, "by-text", Selection.key("a"))).containsExactly("2");
        }
    }

    @Test
    void aRowIsFoundByItsWholeKeyWhereItsTableHasIt() {
        Topology topology = topology(builder -> builder.stream(LEFT)
                .groupBy((key, row) -> row, Serdes.String())
                .count("counts")
                .index("by-count", (key, count) -> count, SortOrder.longs()));
        try (TestDriver driver = TestDriver.builder(topology).partitions(5).create()) {
            TableView<Object, Long> index = driver.view("by-count");
            for (String word : List.of("a", "b", "c", "d", "e")) {
                driver.input(LEFT).send("1", word).send("2", word);
                assertThat(index.get(new Indexed<>(2L, word)).block()).isEqualTo(2);
                assertThat(index.get(new Indexed<>(1L, word)).block()).isNull();
            }
            assertThatThrownBy(() -> index.get(2L).block()).hasMessageContaining("Selection.key(value).inIndex()");
        }
    }

    @Test
    void rowsThatExpireOrOnWhichTheFunctionFailsLeaveTheIndex() {
        Topology topology = topology(builder -> builder.table("t", LEFT)
                .expireAfter(Duration.ofMillis(100), TimeDomain.STREAM_TIME)
                .index("by-number", (key, row) -> Models.number(row), SortOrder.longs())
                .onError(ErrorPolicy.skip()));
        try (TestDriver driver = TestDriver.create(topology)) {
            driver.input(LEFT).send("a", "x1", 1).send("b", "x2", 90).send("b", "xbad", 91);
            assertThat(keys(driver, "by-number", Selection.all())).containsExactly("a");
            driver.input(LEFT).send("b", "x3", 150);
            assertThat(keys(driver, "by-number", Selection.all())).containsExactly("b");
        }
    }

    @Test
    void aDerivedTableIsRefused() {
        assertThatThrownBy(() -> topology(builder -> builder.table("t", LEFT)
                        .filter((key, row) -> true)
                        .index("i", (key, row) -> row, SortOrder.strings())))
                .hasMessageContaining("Call materialize(name) on it");
    }

    private static <K> void apply(TableEvent<K, String> event, Map<K, String> copy) {
        if (event instanceof TableEvent.Upsert<K, String> upsert) {
            copy.put(upsert.key(), upsert.value());
        } else if (event instanceof TableEvent.Delete<K, String> delete) {
            copy.remove(delete.key());
        } else if (event instanceof TableEvent.Reset) {
            copy.clear();
        }
    }

    private static <I> List<String> keys(TestDriver driver, String index, Selection<I> selection) {
        return driver.<Indexed<I, String>, String>view(index)
                .scan(selection.inIndex())
                .map(row -> row.key().key())
                .collectList()
                .block();
    }

    private List<String> byNumber(Predicate<Long> wanted) {
        return rows.keySet().stream()
                .filter(key -> numberOf(key) != null && wanted.test(numberOf(key)))
                .sorted(Comparator.comparing(this::numberOf).thenComparing(key -> key))
                .toList();
    }

    private List<String> greatestOfX(Predicate<Long> wanted) {
        return rows.keySet().stream()
                .filter(key -> rows.get(key).startsWith("x") && wanted.test(numberOf(key)))
                .sorted(Comparator.comparing(this::numberOf, Comparator.nullsLast(Comparator.<Long>reverseOrder()))
                        .thenComparing(key -> key))
                .toList();
    }

    private Long numberOf(String key) {
        return Models.number(rows.get(key));
    }

    private void send(TestDriver driver, Random random, int count) {
        for (int i = 0; i < count; i++) {
            String key = "k" + random.nextInt(20);
            String row = random.nextInt(5) == 0 ? null : Models.row(random);
            rows.compute(key, (unused, old) -> row);
            driver.input(LEFT).send(key, row);
        }
    }
}
