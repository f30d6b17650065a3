package io.fluxstreams.record;

import java.util.Map;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * A serde whose bytes on a topic name a schema that is kept elsewhere, as those of {@code flux-schemas} do.
 *
 * <p>Such bytes change with the schema's id, even if the object does not. So stores and internal topics use {@link
 * #forState}, and a topic with such keys is repartitioned before any operator that needs its records by key.
 *
 * @param <T> the type of the keys or values
 */
public interface SchemaSerde<T> extends Serde<T>, KeyText<T> {
    /**
     * The form that this serde takes for keys. It is used for you wherever you give a key serde.
     *
     * @param topic the topic whose keys these are, if that is known
     */
    SchemaSerde<T> forKeys(@Nullable String topic);

    /**
     * The form for stores and internal topics. It registers nothing, ignores the topic's name, and writes equal keys as
     * equal bytes. Its deserializer also reads what this serde writes to topics, which is what a global table keeps.
     */
    Serde<T> forState();

    /**
     * What the bytes of a key in state depend on besides its value, such as the defaults of its fields. A start is refused
     * if a part that a store has been written with now has another description. Parts may come and go. This may wait for a
     * registry, and throws if the schema is not known yet.
     *
     * @return for each part, the start of a sentence, such as "the key's field id", and its end, such as "has the default 1"
     */
    default Map<String, String> keyLayout() {
        return Map.of();
    }

    @Override
    default T parseKey(String text) {
        throw new IllegalArgumentException("These keys cannot be written as text.");
    }
}
