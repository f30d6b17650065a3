package io.fluxstreams.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.state.Stores;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Date;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;

class ValueCopierTest {
    private static final Box SHARED = new Box();

    record Line(String product, List<Integer> sizes) {}

    record Doubling(int number, List<String> rest) {
        Doubling {
            number *= 2;
        }
    }

    static class Named {
        public String name;
    }

    static final class Basket extends Named {
        public Instant at;
        public long cents;
        public byte[] photo;
        public int[][] grid;
        public Set<String> tags;
        public Map<String, List<Line>> lines;
        public TreeMap<String, Object> extras;
        public List<String> none;
    }

    static final class Box {
        Object one;
        Object other;

        static Box of(Object one, Object other) {
            Box box = new Box();
            box.one = one;
            box.other = other;
            return box;
        }
    }

    private final AtomicInteger decodes = new AtomicInteger();
    private final Serde<Basket> json = JsonSerde.of(Basket.class);
    private final CachedStore<Basket> store = new CachedStore<>(
            new StoreSpec<>("s", Serdes.serdeFrom(json.serializer(), (topic, bytes) -> {
                decodes.incrementAndGet();
                return json.deserializer().deserialize(topic, bytes);
            })),
            Stores.inMemory(),
            "changelog",
            new CacheBudget(1 << 20),
            unused -> {});

    @Test
    void whatAReaderDoesToItsCopyReachesNeitherTheNextReaderNorTheChangelog() {
        CacheEntry<Basket> row = store.entry(new byte[] {1});
        store.write(row, basket(), 0);
        for (int i = 0; i < 50; i++) {
            Basket read = store.read(row);
            assertThat(read).usingRecursiveComparison().isEqualTo(basket());
            spoil(read);
        }
        assertThat(decodes).hasValueLessThan(10);
        assertThat(store.seal(0, 1 << 20, (key, cause) -> {}))
                .singleElement()
                .satisfies(record -> assertThat(json.deserializer().deserialize("", record.value()))
                        .usingRecursiveComparison()
                        .isEqualTo(basket()));
    }

    @Test
    void aChangeOfTheRowReachesLaterReadersAndNoEarlierOne() {
        CacheEntry<Basket> row = store.entry(new byte[] {1});
        store.write(row, basket(), 0);
        List<Basket> earlier = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            earlier.add(store.read(row));
        }
        Basket own = store.edit(row);
        spoil(own);
        store.update(row, own, 1);
        assertThat(earlier)
                .allSatisfy(read -> assertThat(read).usingRecursiveComparison().isEqualTo(basket()));
        assertThat(store.read(row)).isNotSameAs(own).usingRecursiveComparison().isEqualTo(own);

        store.write(row, basket(), 2);
        assertThat(store.read(row)).usingRecursiveComparison().isEqualTo(basket());
        store.write(row, null, 3);
        assertThat(store.read(row)).isNull();
    }

    @Test
    void aValueIsNotCopiedWhereACopyWouldDifferFromDecodingIt() {
        AtomicInteger serial = new AtomicInteger();
        Map<String, Supplier<Object>> decoders = Map.of(
                "a part that occurs twice",
                () -> {
                    List<String> twice = new ArrayList<>();
                    return Box.of(twice, twice);
                },
                "a cycle",
                () -> {
                    Box box = new Box();
                    box.one = box;
                    return box;
                },
                "a part that all values share",
                () -> Box.of(SHARED, null),
                "a part that differs each time",
                () -> Box.of(serial.incrementAndGet(), null),
                "a constructor that changes its argument",
                () -> new Doubling(1, new ArrayList<>()),
                "a class of the JDK",
                () -> Box.of(Date.from(Instant.EPOCH), null),
                "a subclass of a collection",
                () -> new ArrayList<String>() {},
                "a mutable key",
                () -> new HashMap<>(Map.of(new ArrayList<>(), 1)),
                "a mutable member of a set",
                () -> new HashSet<>(List.of(new ArrayList<>())),
                "a comparator",
                () -> new TreeMap<String, String>(Comparator.reverseOrder()));
        decoders.forEach((what, decoder) -> assertThat(ValueCopier.copiesFaithfully(decoder.get(), decoder.get()))
                .as(what)
                .isFalse());
        assertThat(ValueCopier.copiesFaithfully(Box.of(new Box(), 1), Box.of(new Box(), 1)))
                .isTrue();
    }

    private static Basket basket() {
        Basket basket = new Basket();
        basket.name = "weekly";
        basket.at = Instant.ofEpochSecond(7);
        basket.cents = 1999;
        basket.photo = new byte[] {1, 2};
        basket.grid = new int[][] {{1}, {2, 3}};
        basket.tags = Set.of("gift");
        basket.lines = Map.of("shoes", List.of(new Line("boot", List.of(41, 42))));
        basket.extras = new TreeMap<>(Map.of("notes", List.of("ring twice")));
        return basket;
    }

    private static void spoil(Basket basket) {
        basket.name = "spoilt";
        basket.cents++;
        basket.photo[0]++;
        basket.grid[1][0]++;
        basket.tags.clear();
        basket.lines.get("shoes").get(0).sizes().clear();
        basket.lines.get("shoes").clear();
        basket.lines.clear();
        ((List<?>) basket.extras.get("notes")).clear();
    }
}
