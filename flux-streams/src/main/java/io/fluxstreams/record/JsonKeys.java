package io.fluxstreams.record;

import java.io.StringWriter;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.jsontype.TypeSerializer;
import tools.jackson.databind.ser.ValueSerializerModifier;
import tools.jackson.databind.type.CollectionType;
import tools.jackson.databind.type.MapType;

/**
 * Deals with the parts of a key that can give one key several spellings: the order in a map or a set, and the offset of
 * a date, which is lost when the key is read. It either removes the difference or warns of it.
 */
final class JsonKeys extends ValueSerializerModifier {
    private static final long serialVersionUID = 1L;
    private static final Logger LOG = LoggerFactory.getLogger(JsonSerde.class);

    private final boolean canonical;

    private JsonKeys(boolean canonical) {
        this.canonical = canonical;
    }

    static JsonKeys canonical() {
        return new JsonKeys(true);
    }

    /** Changes no bytes, and warns once for each type. */
    static JsonKeys warning() {
        return new JsonKeys(false);
    }

    @Override
    public ValueSerializer<?> modifyMapSerializer(
            SerializationConfig config, MapType type, BeanDescription.Supplier bean, ValueSerializer<?> serializer) {
        return modify(type, serializer);
    }

    @Override
    public ValueSerializer<?> modifyCollectionSerializer(
            SerializationConfig config,
            CollectionType type,
            BeanDescription.Supplier bean,
            ValueSerializer<?> serializer) {
        return type.isTypeOrSubTypeOf(List.class) ? serializer : modify(type, serializer);
    }

    @Override
    public ValueSerializer<?> modifySerializer(
            SerializationConfig config, BeanDescription.Supplier bean, ValueSerializer<?> serializer) {
        Class<?> type = bean.getBeanClass();
        // A mapper that has been given a time zone writes every date in it.
        if ((type != OffsetDateTime.class && type != ZonedDateTime.class)
                || config.hasExplicitTimeZone()
                || !config.isEnabled(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)) {
            return serializer;
        }
        if (canonical) {
            return new Adapted(serializer, (date, context) -> inUtc(date));
        }
        AtomicBoolean warned = new AtomicBoolean();
        return new Adapted(serializer, (date, context) -> {
            if (((TemporalAccessor) date).get(ChronoField.OFFSET_SECONDS) != 0 && !warned.getAndSet(true)) {
                LOG.warn("A JSON key holds a date that is not in UTC. It is partitioned with its offset but read back"
                        + " without, so one instant can get several rows, and lookups can miss them. Convert the date to"
                        + " UTC, or use JsonSerde.forCanonicalKeys().");
            }
            return date;
        });
    }

    private static Object inUtc(Object date) {
        if (date instanceof ZonedDateTime zoned) {
            return zoned.withZoneSameInstant(ZoneOffset.UTC);
        }
        // These two stand for "no limit", and have no equal in UTC.
        return date.equals(OffsetDateTime.MIN) || date.equals(OffsetDateTime.MAX)
                ? date
                : ((OffsetDateTime) date).withOffsetSameInstant(ZoneOffset.UTC);
    }

    private ValueSerializer<?> modify(JavaType type, ValueSerializer<?> serializer) {
        if (canonical) {
            // Jackson has serializers of their own for some classes, which take no other.
            boolean standard = serializer.getClass().getName().startsWith("tools.jackson.");
            return standard && !type.isTypeOrSubTypeOf(EnumSet.class)
                    ? new Adapted(serializer, JsonKeys::sorted)
                    : serializer;
        }
        if ((type.isMapLikeType() || type.isTypeOrSubTypeOf(Set.class))
                && Stream.of(SortedMap.class, SortedSet.class, EnumMap.class, EnumSet.class)
                        .noneMatch(type::isTypeOrSubTypeOf)) {
            LOG.warn(
                    "A JSON key holds a {}. Equal keys whose entries come in another order get separate rows. Use"
                            + " JsonSerde.forCanonicalKeys(), and give any table that has stored such keys a new name.",
                    type.toCanonical());
        }
        return serializer;
    }

    /** Passes each value through a function before it is serialized. */
    private static final class Adapted extends ValueSerializer<Object> {
        private final ValueSerializer<Object> delegate;
        private final BiFunction<Object, SerializationContext, Object> adapter;

        @SuppressWarnings("unchecked") // The adapter keeps the type of the values.
        Adapted(ValueSerializer<?> delegate, BiFunction<Object, SerializationContext, Object> adapter) {
            this.adapter = adapter;
            this.delegate = (ValueSerializer<Object>) delegate;
        }

        @Override
        public void resolve(SerializationContext context) {
            delegate.resolve(context);
        }

        @Override
        public ValueSerializer<?> createContextual(SerializationContext context, @Nullable BeanProperty property) {
            return new Adapted(delegate.createContextual(context, property), adapter);
        }

        @Override
        public boolean isEmpty(SerializationContext context, Object value) {
            return delegate.isEmpty(context, value);
        }

        @Override
        public void serialize(Object value, JsonGenerator out, SerializationContext context) {
            delegate.serialize(adapter.apply(value, context), out, context);
        }

        @Override
        public void serializeWithType(
                Object value, JsonGenerator out, SerializationContext context, TypeSerializer types) {
            delegate.serializeWithType(adapter.apply(value, context), out, context, types);
        }
    }

    /** A copy of a map or a set, in the order of its entries' JSON. */
    private static Object sorted(Object value, SerializationContext context) {
        if (value instanceof Map<?, ?> map) {
            Map<Object, Object> copy = new LinkedHashMap<>();
            inOrder(map.keySet(), context).forEach(key -> copy.put(key, map.get(key)));
            return copy;
        }
        return value instanceof Set<?> set ? new LinkedHashSet<>(inOrder(set, context)) : value;
    }

    private static List<Object> inOrder(Collection<?> elements, SerializationContext context) {
        record Element(Object value, String text) {}
        return elements.stream()
                .map(value -> new Element(value, value instanceof String text ? text : json(value, context)))
                .sorted(Comparator.comparing(Element::text).thenComparing(each -> each.value() instanceof String))
                .map(Element::value)
                .toList();
    }

    private static String json(@Nullable Object value, SerializationContext context) {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = context.createGenerator(text)) {
            context.writeValue(out, value);
        }
        return text.toString();
    }
}
