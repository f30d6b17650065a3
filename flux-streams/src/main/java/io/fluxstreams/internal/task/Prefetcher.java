package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.store.CachedStore;
import java.util.ArrayList;
import java.util.List;

/**
 * Has the processor fetch the cached rows that an input's next records will probably need. It guesses that a row has the
 * bytes of the record's key, and leaves a store alone for a while when that was mostly wrong. It changes no result.
 */
final class Prefetcher {
    private static final int RECORDS_PER_ROUND = 64;
    private static final int MIN_RECORDS = 8;
    private static final int ROUNDS_SKIPPED_AFTER_MISSES = 64;

    private final InputPartition input;
    private final List<CachedStore<?>> stores;
    private final int[] roundsToSkip;
    private final List<byte[]> keys = new ArrayList<>();
    private int recordsLeft;

    Prefetcher(InputPartition input, List<CachedStore<?>> stores) {
        this.input = input;
        this.stores = stores;
        this.roundsToSkip = new int[stores.size()];
    }

    /** Call when the input has a next record. */
    void beforeRecord() {
        if (--recordsLeft <= 0) {
            recordsLeft = RECORDS_PER_ROUND;
            prefetch();
        }
    }

    private void prefetch() {
        for (int store = 0; store < roundsToSkip.length; store++) {
            if (roundsToSkip[store] > 0) {
                roundsToSkip[store]--;
            } else if (!keys.isEmpty() || collectKeys()) {
                boolean paid = stores.get(store).prefetch(keys) > keys.size() / 2;
                roundsToSkip[store] = paid ? 0 : ROUNDS_SKIPPED_AFTER_MISSES;
            }
        }
        keys.clear();
    }

    /** Returns whether there are any. */
    private boolean collectKeys() {
        List<InputRecord> waiting = input.waiting();
        int count = waiting.size() < MIN_RECORDS ? 0 : Math.min(waiting.size(), RECORDS_PER_ROUND);
        for (int i = 0; i < count; i++) {
            byte[] key = waiting.get(i).key();
            if (key != null) {
                keys.add(key);
            }
        }
        return !keys.isEmpty();
    }
}
