package io.fluxstreams.internal.time;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.store.CacheBudget;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.Stores;
import java.util.List;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeSet;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TimerQueueTest {
    private static final long PRESENT = 7;

    private final ByteStore disk = Stores.inMemory();
    private CachedStore<byte[]> store;
    private TimerQueue<byte[]> queue;

    /** An item is a number here: its tens are the time, and its last digit the subject. */
    @ParameterizedTest
    @ValueSource(ints = {50, 1_500, 20_000})
    void agreesWithASortedSetAcrossPagesCommitsAndRestarts(int items) {
        Random random = new Random(items);
        NavigableSet<Integer> model = new TreeSet<>();
        restart();

        for (int step = 0; step < 30_000; step++) {
            int item = random.nextInt(items);
            byte[] subject = {(byte) (item % 10)};
            boolean growing = step / 5_000 % 2 == 0;
            int choice = random.nextInt(10);
            if (choice < (growing ? 7 : 2)) {
                if (random.nextBoolean()) {
                    queue.add(item / 10, subject, TimerQueue.NO_VALUE);
                } else {
                    queue.addTentatively(item / 10, subject, TimerQueue.NO_VALUE);
                }
                model.add(item);
            } else if (choice == 9) {
                queue.cancel(item / 10, subject);
                model.remove(item);
            } else {
                assertThat(take()).as("step %d", step).isEqualTo(model.pollFirst());
            }
            if (random.nextInt(200) == 0) {
                assertThat(commit()).allMatch(record -> record.timestamp() == PRESENT);
                if (random.nextInt(10) == 0) {
                    restart();
                }
            }
        }

        model.forEach(item -> assertThat(take()).isEqualTo(item));
        assertThat(take()).isNull();
    }

    @Test
    void aTentativeItemThatGoesWithinItsEpochIsNotLogged() {
        restart();
        queue.add(1, new byte[] {1}, TimerQueue.NO_VALUE);
        commit();
        restart();

        queue.addTentatively(2, new byte[] {2}, TimerQueue.NO_VALUE);
        queue.cancel(2, new byte[] {2});

        assertThat(commit()).isEmpty();
    }

    private Integer take() {
        TimerQueue.Item first = queue.first();
        if (first == null) {
            return null;
        }
        queue.remove(first);
        return (int) first.time() * 10 + first.subject()[0];
    }

    private List<OutputRecord> commit() {
        List<OutputRecord> records = List.copyOf(store.seal(0, 1_000, (key, cause) -> {
            throw new AssertionError(cause);
        }));
        Batch batch = new Batch();
        records.forEach(record -> RowLayout.apply(batch, record.key(), record.value(), record.timestamp()));
        disk.write(batch);
        store.committed();
        store.trim();
        return records;
    }

    private void restart() {
        store = new CachedStore<>(
                new StoreSpec<>("queue", Serdes.ByteArray()), disk, "changelog", new CacheBudget(10_000), unused -> {});
        queue = new TimerQueue<>(store, 1, time -> PRESENT);
    }
}
