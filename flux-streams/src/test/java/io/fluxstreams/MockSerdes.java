package io.fluxstreams;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;

/** Serdes for text that behave as those of schema registries do. */
public final class MockSerdes {
    private final Map<String, String> schemas = new ConcurrentHashMap<>();

    /** Registers its schema, and is refused if the topic's subject of that kind has another. */
    Serde<String> registered(String kind, String schema) {
        return Serdes.serdeFrom(
                (topic, text) -> {
                    String known = schemas.computeIfAbsent(topic + "-" + kind, subject -> schema);
                    if (!known.equals(schema)) {
                        throw new SerializationException(topic + "-" + kind + " has " + known + ", not " + schema);
                    }
                    return text.getBytes(UTF_8);
                },
                (topic, bytes) -> new String(bytes, UTF_8));
    }

    /** Its bytes depend on the topic, and can be read under no other, as with a secret for each topic. */
    public static Serde<String> boundToTopic() {
        return Serdes.serdeFrom((topic, text) -> (topic + ":" + text).getBytes(UTF_8), (topic, bytes) -> {
            String text = new String(bytes, UTF_8);
            if (!text.startsWith(topic + ":")) {
                throw new SerializationException(text + " was not written for " + topic);
            }
            return text.substring(topic.length() + 1);
        });
    }

    /** Keeps a text's first letter, as its schema id, in a header, and can do nothing without headers. */
    public static Serde<String> idInHeader(String name) {
        Serializer<String> serializer = new Serializer<>() {
            @Override
            public byte[] serialize(String topic, String text) {
                throw new SerializationException("There are no headers to write to");
            }

            @Override
            public byte[] serialize(String topic, Headers headers, String text) {
                headers.add(name, text.substring(0, 1).getBytes(UTF_8));
                return text.substring(1).getBytes(UTF_8);
            }
        };
        Deserializer<String> deserializer = new Deserializer<>() {
            @Override
            public String deserialize(String topic, byte[] bytes) {
                throw new SerializationException("There are no headers to read");
            }

            @Override
            public String deserialize(String topic, Headers headers, byte[] bytes) {
                Header id = headers.lastHeader(name);
                if (id == null) {
                    throw new SerializationException("The header " + name + " is missing");
                }
                return new String(id.value(), UTF_8) + new String(bytes, UTF_8);
            }
        };
        return Serdes.serdeFrom(serializer, deserializer);
    }
}
