package io.fluxstreams.internal.format;

import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.SchemaSerde;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.ListDeserializer;
import org.apache.kafka.common.serialization.ListSerializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/** What can be known about a serde before it is used, so that only those that need extra work pay for it. */
public final class SerdeTraits {
    /** A serde that leaves its work to another, and so has that one's traits. */
    public interface Delegating<T> extends Serde<T> {
        Serde<T> delegate();

        @Override
        default Serializer<T> serializer() {
            return delegate().serializer();
        }

        @Override
        default Deserializer<T> deserializer() {
            return delegate().deserializer();
        }
    }

    private record IgnoringTopic<T>(
            @Override Serializer<T> serializer, @Override Deserializer<T> deserializer) implements Serde<T> {}

    private record WithLayout<T>(@Override Serde<T> delegate, String layout) implements Delegating<T> {}

    private static final ClassValue<Boolean> WRITES_HEADERS = takesHeaders(Serializer.class, "serialize", Object.class);
    private static final ClassValue<Boolean> READS_HEADERS =
            takesHeaders(Deserializer.class, "deserialize", byte[].class);

    private SerdeTraits() {}

    /** The form that a serde takes for keys. */
    public static <K> Serde<K> forKeys(Serde<K> serde) {
        if (serde instanceof SchemaSerde<K> schemas) {
            return schemas.forKeys(null);
        }
        return serde instanceof JsonSerde<K> json ? json.forKeys() : serde;
    }

    /** The form that a serde takes in stores and internal topics. */
    public static <T> Serde<T> forState(Serde<T> serde) {
        return serde instanceof SchemaSerde<T> schemas ? schemas.forState() : serde;
    }

    /** A serde of the library's own, for which {@link #ignoresTopic} is true. */
    public static <T> Serde<T> ignoringTopic(Serializer<T> serializer, Deserializer<T> deserializer) {
        return new IgnoringTopic<>(serializer, deserializer);
    }

    /**
     * A serde whose bytes do not say what they hold, with a digest in letters and digits that does. A repartition of
     * such values must be drained before that changes.
     */
    public static <T> Serde<T> withLayout(Serde<T> serde, String layout) {
        return new WithLayout<>(serde, layout);
    }

    /** Empty unless the serde was given one. */
    public static String layoutOf(@Nullable Serde<?> serde) {
        return serde instanceof WithLayout<?> known ? known.layout() : "";
    }

    /** Whether the serde is known to ignore the topic's name in state. Any other may tie a schema or a secret to it. */
    public static boolean ignoresTopic(Serde<?> serde) {
        if (serde instanceof Delegating<?> outer) {
            return ignoresTopic(outer.delegate());
        }
        return serde instanceof JsonSerde
                || serde instanceof SchemaSerde
                || serde instanceof IgnoringTopic
                || isBuiltIn(serde.serializer());
    }

    /** Whether the serde is known to give a value the same bytes in a store as in any topic. */
    public static boolean writesAlikeEverywhere(Serde<?> serde) {
        return serde instanceof JsonSerde || (isBuiltIn(serde) && isBuiltIn(serde.serializer()) && !usesHeaders(serde));
    }

    /** Whether it is one of Kafka's own for a simple type. Its list serde is not, since that may wrap any other. */
    public static boolean isBuiltIn(@Nullable Object codec) {
        return codec != null
                && codec.getClass().getPackage() == Serdes.class.getPackage()
                && !(codec instanceof ListSerializer || codec instanceof ListDeserializer);
    }

    /** Whether the serde may write or read headers. */
    public static boolean usesHeaders(Serde<?> serde) {
        return writesHeaders(serde.serializer()) || readsHeaders(serde.deserializer());
    }

    static boolean writesHeaders(@Nullable Serializer<?> serializer) {
        return serializer != null && !isBuiltIn(serializer) && WRITES_HEADERS.get(serializer.getClass());
    }

    static boolean readsHeaders(@Nullable Deserializer<?> deserializer) {
        return deserializer != null && !isBuiltIn(deserializer) && READS_HEADERS.get(deserializer.getClass());
    }

    /** Kafka's default methods drop the headers, so only a class that overrides one can use them. */
    private static ClassValue<Boolean> takesHeaders(Class<?> contract, String method, Class<?> data) {
        return new ClassValue<>() {
            @Override
            protected Boolean computeValue(Class<?> type) {
                try {
                    return type.getMethod(method, String.class, Headers.class, data)
                                    .getDeclaringClass()
                            != contract;
                } catch (NoSuchMethodException hiddenFromReflection) {
                    return true;
                }
            }
        };
    }
}
