package io.fluxstreams.record;

import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serializer;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/**
 * JSON in UTF-8, for Java records and whatever else Jackson can map. Unknown properties are ignored, so a record can
 * lose components, and gain those that may be null, without making stored data unreadable.
 *
 * @param <T> the type of the values
 */
public final class JsonSerde<T> implements Serde<T> {
    private static final ObjectMapper DEFAULT = JsonMapper.builder().build();

    private final JavaType type;
    private final ObjectReader reader;
    private final ObjectWriter writer;

    private JsonSerde(ObjectMapper mapper, JavaType type) {
        this.type = type;
        this.reader = mapper.readerFor(type);
        this.writer = mapper.writerFor(type);
    }

    /** A serde for a class. */
    public static <T> JsonSerde<T> of(Class<T> type) {
        return new JsonSerde<>(DEFAULT, DEFAULT.constructType(type));
    }

    /** A serde for a generic type, as in {@code JsonSerde.of(new TypeReference<List<Order>>() {})}. */
    public static <T> JsonSerde<T> of(TypeReference<T> type) {
        return new JsonSerde<>(DEFAULT, DEFAULT.constructType(type));
    }

    /** This serde with the application's own mapper. */
    public JsonSerde<T> withMapper(ObjectMapper mapper) {
        return new JsonSerde<>(mapper, type);
    }

    @Override
    public Serializer<T> serializer() {
        return (topic, value) -> value == null ? null : writer.writeValueAsBytes(value);
    }

    @Override
    public Deserializer<T> deserializer() {
        return (topic, bytes) -> bytes == null ? null : reader.readValue(bytes);
    }
}
