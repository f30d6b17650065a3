package io.fluxstreams.record;

import java.io.StringWriter;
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
import tools.jackson.databind.jsontype.TypeSerializer;
import tools.jackson.databind.ser.ValueSerializerModifier;
import tools.jackson.databind.type.CollectionType;
import tools.jackson.databind.type.MapType;

/** Deals with maps and sets inside keys, whose order does not count for {@code equals} but does for the bytes. */
final class JsonKeyOrder extends ValueSerializerModifier {
    private static final long serialVersionUID = 1L;
    private static final Logger LOG = LoggerFactory.getLogger(JsonSerde.class);

    private final boolean sort;

    private JsonKeyOrder(boolean sort) {
        this.sort = sort;
    }

    static JsonKeyOrder sorting() {
        return new JsonKeyOrder(true);
    }

    /** Changes no bytes, and warns once for each type. */
    static JsonKeyOrder warning() {
        return new JsonKeyOrder(false);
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

    private ValueSerializer<?> modify(JavaType type, ValueSerializer<?> serializer) {
        if (sort) {
            // Jackson has serializers of their own for some classes, which take no other.
            boolean standard = serializer.getClass().getName().startsWith("tools.jackson.");
            return standard && !type.isTypeOrSubTypeOf(EnumSet.class) ? new Sorted(serializer) : serializer;
        }
        if ((type.isMapLikeType() || type.isTypeOrSubTypeOf(Set.class))
                && Stream.of(SortedMap.class, SortedSet.class, EnumMap.class, EnumSet.class)
                        .noneMatch(type::isTypeOrSubTypeOf)) {
            LOG.warn(
                    "A JSON key holds a {}. Equal keys whose entries come in another order get separate rows. Use"
                            + " JsonSerde.forSortedKeys(), and give any table that has stored such keys a new name.",
                    type.toCanonical());
        }
        return serializer;
    }

    /** Gives Jackson's serializer a copy of the map or set, in the order of its entries' JSON. */
    private static final class Sorted extends ValueSerializer<Object> {
        private final ValueSerializer<Object> delegate;

        @SuppressWarnings("unchecked") // It is given only maps, or only collections, as before.
        Sorted(ValueSerializer<?> delegate) {
            this.delegate = (ValueSerializer<Object>) delegate;
        }

        @Override
        public void resolve(SerializationContext context) {
            delegate.resolve(context);
        }

        @Override
        public ValueSerializer<?> createContextual(SerializationContext context, @Nullable BeanProperty property) {
            return new Sorted(delegate.createContextual(context, property));
        }

        @Override
        public boolean isEmpty(SerializationContext context, Object value) {
            return delegate.isEmpty(context, value);
        }

        @Override
        public void serialize(Object value, JsonGenerator out, SerializationContext context) {
            delegate.serialize(sorted(value, context), out, context);
        }

        @Override
        public void serializeWithType(
                Object value, JsonGenerator out, SerializationContext context, TypeSerializer types) {
            delegate.serializeWithType(sorted(value, context), out, context, types);
        }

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
}
