package io.fluxstreams.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.KeyRange;
import io.fluxstreams.state.Stores;
import java.util.ArrayDeque;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Queue;
import java.util.Random;
import java.util.TreeMap;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random operations against a sorted map, while epochs are sealed, written and acknowledged in separate steps. */
class CachedStoreTest {
    private static final int MAX_RECORD = 200;
    private static final StoreSpec<StringBuilder> SPEC = new StoreSpec<>(
            "s",
            Serdes.serdeFrom(
                    (topic, text) -> text.toString().getBytes(UTF_8),
                    (topic, bytes) -> new StringBuilder(new String(bytes, UTF_8))));

    private final ByteStore disk = Stores.inMemory();
    private NavigableMap<String, String> model = new TreeMap<>();
    private NavigableMap<String, String> sealedModel = new TreeMap<>();
    private NavigableMap<String, String> diskModel = new TreeMap<>();
    private List<OutputRecord> unwritten;
    private boolean committing;
    private CachedStore<StringBuilder> store;

    @ParameterizedTest
    @ValueSource(longs = {0, 1, 700, 3_000, 1_000_000})
    void agreesWithAModelAtAnyBudget(long bytes) {
        Random random = new Random(bytes);
        CacheBudget budget = new CacheBudget(bytes);
        store = new CachedStore<>(SPEC, disk, "changelog", budget, unused -> {});

        for (int step = 0; step < 30_000; step++) {
            String key = "k" + random.nextInt(40);
            String value =
                    random.nextInt(3) == 0 ? null : random.nextInt(50) == 0 ? "x".repeat(MAX_RECORD) : "v" + step;
            switch (random.nextInt(12)) {
                case 0, 1 -> {
                    store.put(bytes(key), text(value), step);
                    set(key, value, step);
                }
                case 2 -> {
                    store.write(store.entry(bytes(key)), text(value), step);
                    set(key, value, step);
                }
                case 3 -> appendInPlace(key, step);
                case 4, 5 ->
                    assertThat(show(store.get(bytes(key)))).as("step %d", step).isEqualTo(model.get(key));
                case 6 -> checkScan(key, "k" + random.nextInt(40), random.nextBoolean(), 1 + random.nextInt(12));
                case 7, 8 -> store.trim();
                case 9, 10 -> advanceCommit();
                default -> {
                    if (random.nextInt(30) == 0) {
                        crash(budget);
                    }
                }
            }
        }

        store.close();
        assertThat(budget.used()).isZero();
        assertThat(disk.openReaders()).isZero();
    }

    @Test
    void staysWithinItsBudgetOnceRowsAreCommitted() {
        CacheBudget budget = new CacheBudget(20_000);
        store = new CachedStore<>(SPEC, disk, "changelog", budget, unused -> {});

        for (int i = 0; i < 20_000; i++) {
            store.put(bytes("k" + i), text("v"), 0);
            store.entry(bytes("absent" + i));
            if (i % 10 == 0) {
                advanceCommit();
                store.trim();
                assertThat(budget.used()).isLessThanOrEqualTo(20_000);
            }
        }
    }

    @Test
    void aLargeTableThatGoesQuietGivesItsCacheToABusyOne() {
        CacheBudget budget = new CacheBudget(1_000_000);
        Queue<Runnable> mailbox = new ArrayDeque<>();
        CachedStore<StringBuilder> quiet = new CachedStore<>(SPEC, disk, "changelog", budget, mailbox::add);
        read(quiet, 100_000, 100_000, mailbox);
        assertThat(budget.used()).isGreaterThan(900_000);

        read(new CachedStore<>(SPEC, disk, "changelog", budget, mailbox::add), 7_000, 100_000, mailbox);

        assertThat(budget.used()).isLessThanOrEqualTo(1_000_000);
        quiet.close();
        assertThat(budget.used()).as("the busy store's 7,000 entries").isGreaterThan(7_000 * 112);
    }

    @Test
    void theBudgetHoldsWhenAQuietStoreNeverEvicts() {
        CacheBudget budget = new CacheBudget(1_000_000);
        Queue<Runnable> none = new ArrayDeque<>();
        read(new CachedStore<>(SPEC, disk, "changelog", budget, stuck -> {}), 6_000, 6_000, none);

        read(new CachedStore<>(SPEC, disk, "changelog", budget, stuck -> {}), 100_000, 100_000, none);

        assertThat(budget.used()).isBetween(900_000L, 1_000_000L);
    }

    private static void read(CachedStore<?> from, int keys, int reads, Queue<Runnable> mailbox) {
        for (int i = 1; i <= reads; i++) {
            from.get(bytes("k" + i % keys));
            if (i % 50 == 0) {
                from.trim();
                while (!mailbox.isEmpty()) {
                    mailbox.remove().run();
                }
            }
        }
    }

    @Test
    void aRowThatComesAndGoesWithinAnEpochIsNotLogged() {
        store = new CachedStore<>(SPEC, disk, "changelog", new CacheBudget(1000), unused -> {});

        store.put(bytes("k"), text("v"), 0);
        store.put(bytes("k"), null, 0);

        assertThat(store.seal(0, MAX_RECORD, (key, cause) -> {})).isEmpty();
    }

    private void appendInPlace(String key, int timestamp) {
        CacheEntry<StringBuilder> slot = store.entry(bytes(key));
        store.update(
                slot,
                Objects.requireNonNullElseGet(store.edit(slot), StringBuilder::new)
                        .append('+'),
                timestamp);
        set(key, model.getOrDefault(key, "").replaceAll("@.*", "") + "+", timestamp);
    }

    private void checkScan(String from, String to, boolean reversed, int limit) {
        KeyRange range = KeyRange.range(bytes(from), bytes(to));
        NavigableMap<String, String> rows =
                from.compareTo(to) > 0 ? new TreeMap<>() : model.subMap(from, true, to, false);

        assertThat(store.scan(reversed ? range.reversed() : range, limit))
                .extracting(row -> new String(row.key(), UTF_8) + "=" + show(row))
                .isEqualTo((reversed ? rows.descendingMap() : rows)
                        .entrySet().stream().limit(limit).map(Object::toString).toList());
    }

    private void advanceCommit() {
        if (!committing) {
            // A row that is too large falls back to its committed value.
            unwritten = List.copyOf(store.seal(
                    0,
                    MAX_RECORD,
                    (key, cause) -> model.compute(new String(key, UTF_8), (name, unused) -> diskModel.get(name))));
            sealedModel = new TreeMap<>(model);
            committing = true;
        } else if (unwritten != null) {
            Batch batch = new Batch();
            unwritten.forEach(record -> RowLayout.apply(batch, record.key(), record.value(), record.timestamp()));
            disk.write(batch);
            diskModel = sealedModel;
            unwritten = null;
        } else {
            store.committed();
            committing = false;
        }
    }

    private void crash(CacheBudget budget) {
        store.close();
        store = new CachedStore<>(SPEC, disk, "changelog", budget, unused -> {});
        model = new TreeMap<>(diskModel);
        unwritten = null;
        committing = false;
    }

    private void set(String key, String value, long timestamp) {
        model.compute(key, (name, unused) -> value == null ? null : value + "@" + timestamp);
    }

    private static String show(StoredRow<StringBuilder> row) {
        return row == null ? null : row.value() + "@" + row.timestamp();
    }

    private static StringBuilder text(String value) {
        return value == null ? null : new StringBuilder(value);
    }

    private static byte[] bytes(String key) {
        return key.getBytes(UTF_8);
    }
}
