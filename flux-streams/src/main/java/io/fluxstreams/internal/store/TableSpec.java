package io.fluxstreams.internal.store;

import io.fluxstreams.internal.format.SerdeTraits;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * A store that users can query: one row per key, or per key and window.
 *
 * @param keySerde serializes the key, without its window
 * @param finish turns what is stored into the table's value
 * @param globalTopic the source topic of a global table, which is its changelog too; otherwise null
 */
public record TableSpec<K, S, V>(
        StoreSpec<S> store,
        Kind kind,
        Serde<K> keySerde,
        Function<S, V> finish,
        @Nullable String globalTopic) {

    /** How rows are keyed and spread. */
    public enum Kind {
        /** Keyed by the serialized key, and partitioned by it. */
        PLAIN,
        /** Keyed as in {@link WindowKeys}, and partitioned by the key inside. */
        WINDOWED,
        /** Keyed by the serialized key. Every instance has all rows in one store. */
        GLOBAL
    }

    public TableSpec {
        keySerde = kind == Kind.GLOBAL ? GlobalRows.keySerde(keySerde) : SerdeTraits.forKeys(keySerde);
    }

    public String name() {
        return store.name();
    }

    /** The topic that holds one record per row, and whose name the serdes are given. */
    public String changelog(String applicationId) {
        return globalTopic != null ? globalTopic : store.changelog(applicationId);
    }
}
