package io.fluxstreams.internal.operator;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.SerdeTraits;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.state.KeyRange;
import org.apache.kafka.common.serialization.Serde;

/**
 * Decides which topic name a serde is given in a store whose keys have two parts of different types.
 *
 * <p>A schema registry may allow one key schema for each topic, so the second part needs a name of its own. But 0.1.0
 * gave both parts the changelog's name, and a serde's bytes can depend on the name. So a store that has rows from then
 * keeps the shared name, and any other records under {@code 0x7F} that it uses two.
 */
public final class SecondKeyTopic {
    private static final byte[] USES_TWO_NAMES = {0x7F};

    private SecondKeyTopic() {}

    /** Whether the two serdes could clash under one name. */
    public static boolean isNeeded(Serde<?> first, Serde<?> second) {
        return !SerdeTraits.ignoresTopic(first) && !SerdeTraits.ignoresTopic(second);
    }

    /**
     * Whether the store uses a second name. Call it as the operator starts.
     *
     * @param rowPrefix the first byte of the keys that have two parts
     * @param filler any value that the store can hold
     */
    public static <S> boolean adopt(CachedStore<S> store, byte rowPrefix, S filler) {
        if (store.get(USES_TWO_NAMES) != null) {
            return true;
        }
        if (!store.scan(KeyRange.prefix(new byte[] {rowPrefix}), 1).isEmpty()) {
            return false;
        }
        store.put(USES_TWO_NAMES, filler, OutputRecord.NO_TIMESTAMP);
        return true;
    }
}
