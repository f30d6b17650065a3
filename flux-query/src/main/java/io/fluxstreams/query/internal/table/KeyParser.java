package io.fluxstreams.query.internal.table;

import static io.fluxstreams.query.internal.http.Problem.badRequest;
import static io.fluxstreams.query.internal.http.Problem.quote;

import io.fluxstreams.internal.store.IndexKeys;
import io.fluxstreams.internal.store.JoinedKeys;
import io.fluxstreams.query.internal.http.Json;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.KeyText;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectMapper;

/**
 * Turns the text of a key in a URL into the key. The text is what a row's JSON shows, without the quotes of a string.
 * It is untrusted, so it is never given to a deserializer other than the JSON one.
 */
public final class KeyParser {
    private final String table;
    private final Serde<Object> serde;
    private final ObjectMapper mapper;

    /** The type of the keys; null if it was not declared and the serde's generic type does not give it. */
    private final @Nullable JavaType type;

    /** Null unless the table is a secondary index. What is declared is then the type of its rows' own keys. */
    private final @Nullable IndexKeyParser index;

    /** Null unless the keys are those of a many-to-many join. */
    private final @Nullable JoinedKeyParser joined;

    /** @param declaredFor gives the class that has been declared for any table with a key serde, if one has */
    public KeyParser(
            String table,
            Serde<Object> serde,
            @Nullable Class<?> declared,
            Function<Serde<?>, @Nullable Class<?>> declaredFor,
            ObjectMapper mapper) {
        this.table = table;
        this.serde = serde;
        this.mapper = mapper;
        this.type = declared != null ? mapper.constructType(declared) : typeOf(serde, mapper);
        IndexKeys<Object, Object, Object> keys = IndexKeys.of(serde);
        this.index = keys == null
                ? null
                : new IndexKeyParser(
                        table,
                        keys.order(),
                        new KeyParser(keys.table().name(), keys.table().keySerde(), declared, declaredFor, mapper),
                        mapper);
        @SuppressWarnings("unchecked") // A side's parser gives what that side's serde takes.
        Function<Serde<?>, KeyParser> side =
                part -> new KeyParser(table, (Serde<Object>) part, declaredFor.apply(part), declaredFor, mapper);
        this.joined = (Serde<?>) serde instanceof JoinedKeys<?, ?> pair
                ? new JoinedKeyParser(table, side.apply(pair.left()), side.apply(pair.right()))
                : null;
    }

    Object parse(String text) {
        if (index != null) {
            return index.parse(text);
        }
        if (joined != null) {
            return joined.parse(text);
        }
        if (serde instanceof KeyText<?> own) {
            try {
                return own.parseKey(text);
            } catch (IllegalArgumentException e) {
                throw badRequest(quote(text) + " is not a key of table '" + table + "'. " + e.getMessage());
            }
        }
        if (type == null ? !(serde instanceof JsonSerde) : type.hasRawClass(String.class)) {
            return text;
        }
        Object key = tryParse(Json.write(text));
        if (key == null && (text.startsWith("{") || text.startsWith("["))) {
            key = tryParse(text.getBytes(StandardCharsets.UTF_8));
        }
        if (key == null) {
            String expected = type == null ? "JSON" : type.getRawClass().getSimpleName();
            throw badRequest(quote(text) + " is not a key of table '" + table + "', whose keys are " + expected
                    + ". Write it as the table's rows show it.");
        }
        return key;
    }

    /** Prefixes match serialized bytes, so they are meaningful only for text and byte keys. */
    Object parsePrefix(String text) {
        if (index != null) {
            return index.parsePrefix(text);
        }
        boolean suitable = type == null
                ? !(serde instanceof JsonSerde)
                : Stream.of(String.class, byte[].class, Bytes.class).anyMatch(type::hasRawClass);
        if (!suitable || serde instanceof KeyText) {
            throw badRequest("The keys of table '" + table + "' are not plain text, so they have no prefixes. Use key,"
                    + " or from and to.");
        }
        return parse(text);
    }

    /** Explains a serializer's failure on a key that was assumed to be text because its type is unknown. */
    RuntimeException explain(ClassCastException failure) {
        if (index != null) {
            return index.explain(failure);
        }
        if (joined != null) {
            return joined.explainUnknownType();
        }
        return type != null
                ? failure
                : badRequest("The keys of table '" + table + "' are not text, and its serde does not show their"
                        + " class. The application must name it with QueryOptions.withKeyType.");
    }

    private @Nullable Object tryParse(byte[] json) {
        try {
            if (type == null) {
                return serde.deserializer().deserialize(table, json);
            }
            return type.hasRawClass(Bytes.class)
                    ? Bytes.wrap(mapper.readValue(json, byte[].class))
                    : mapper.readValue(json, type);
        } catch (JacksonException e) {
            return null;
        }
    }

    private static @Nullable JavaType typeOf(Serde<Object> serde, ObjectMapper mapper) {
        return Stream.of(
                        typeArgument(serde, Serde.class, mapper),
                        typeArgument(serde.serializer(), Serializer.class, mapper),
                        typeArgument(serde.deserializer(), Deserializer.class, mapper))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    private static @Nullable JavaType typeArgument(Object instance, Class<?> generic, ObjectMapper mapper) {
        JavaType[] arguments = mapper.constructType(instance.getClass()).findTypeParameters(generic);
        return arguments.length == 1 && !arguments[0].isJavaLangObject() ? arguments[0] : null;
    }
}
