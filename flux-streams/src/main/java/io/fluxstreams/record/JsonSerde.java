package io.fluxstreams.record;

import java.util.Objects;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.type.TypeReference;
import tools.jackson.core.util.JsonRecyclerPools;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/**
 * JSON in UTF-8, for Java records and whatever else Jackson can map.
 *
 * <p>A value comes back as it went in: dates keep their offset and zone, and numbers their value. Input that
 * does not fit its type, such as {@code 19.99} for an {@code int}, is an error. Unknown properties are ignored and
 * missing ones are null, zero or false, so a record can lose and gain components without making stored data unreadable.
 *
 * @param <T> the type of the values
 */
public final class JsonSerde<T> implements Serde<T> {
    /** Jackson's default pool of buffers is one queue, for which all workers would contend at every value. */
    private static final JsonMappers DEFAULT = JsonMappers.adapting(JsonMapper.builder(JsonFactory.builder()
                    .recyclerPool(JsonRecyclerPools.threadLocalPool())
                    .build())
            .addModule(new JsonRecords())
            .build());

    private final JsonMappers mappers;
    private final JsonMappers.Form form;
    private final JavaType type;
    private final ObjectReader reader;
    private final ObjectWriter writer;
    private volatile @Nullable JsonSerde<T> forKeys;

    private JsonSerde(JsonMappers mappers, JsonMappers.Form form, JavaType type) {
        ObjectMapper mapper = mappers.get(form);
        this.mappers = mappers;
        this.form = form;
        this.type = type;
        this.reader = mapper.readerFor(type);
        this.writer = mapper.writerFor(type);
    }

    /** A serde for a class. */
    public static <T> JsonSerde<T> of(Class<T> type) {
        return new JsonSerde<>(DEFAULT, JsonMappers.Form.VALUES, DEFAULT.base().constructType(type));
    }

    /** A serde for a generic type, as in {@code JsonSerde.of(new TypeReference<List<Order>>() {})}. */
    public static <T> JsonSerde<T> of(TypeReference<T> type) {
        return new JsonSerde<>(DEFAULT, JsonMappers.Form.VALUES, DEFAULT.base().constructType(type));
    }

    /**
     * This serde with a copy of the application's own mapper, to which the rules above are added. A mapper that has been
     * given a time zone goes on converting dates to it.
     */
    public JsonSerde<T> withMapper(ObjectMapper mapper) {
        return new JsonSerde<>(JsonMappers.adapting(Objects.requireNonNull(mapper, "mapper")), form, type);
    }

    /** This serde with a mapper whose settings alone decide how values are read and written. */
    public JsonSerde<T> withUnchangedMapper(ObjectMapper mapper) {
        return new JsonSerde<>(JsonMappers.unchanged(Objects.requireNonNull(mapper, "mapper")), form, type);
    }

    /**
     * The form that this serde takes wherever it is given as a key serde. A key's bytes decide its row and its
     * partition, so they stay those of Jackson's defaults: dates are read in UTC and written without their zone's name,
     * and untyped decimals are doubles. Call this only to wrap a key serde in another, or to use it in a Kafka client.
     */
    public JsonSerde<T> forKeys() {
        if (form != JsonMappers.Form.VALUES) {
            return this;
        }
        JsonSerde<T> keys = forKeys;
        if (keys == null) {
            keys = new JsonSerde<>(mappers, JsonMappers.Form.KEYS, type);
            forKeys = keys;
        }
        return keys;
    }

    /**
     * As {@link #forKeys}, but maps and sets are sorted and dates are written in UTC, so that each key has one
     * spelling and one row. Use it for every new key type that holds a map, a set or a date with an offset. A table that
     * has stored such keys in another spelling would no longer find them, so give that table a new name.
     */
    public JsonSerde<T> forCanonicalKeys() {
        return form == JsonMappers.Form.CANONICAL_KEYS
                ? this
                : new JsonSerde<>(mappers, JsonMappers.Form.CANONICAL_KEYS, type);
    }

    @Override
    public Serializer<T> serializer() {
        return (topic, value) -> value == null ? null : writer.writeValueAsBytes(value);
    }

    @Override
    public Deserializer<T> deserializer() {
        return (topic, bytes) -> bytes == null ? null : reader.readValue(bytes);
    }

    /** Two serdes are equal if they map one type by the same mapper and rules. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof JsonSerde<?> that
                && mappers.equals(that.mappers)
                && form == that.form
                && type.equals(that.type);
    }

    @Override
    public int hashCode() {
        return Objects.hash(mappers, form, type);
    }
}
