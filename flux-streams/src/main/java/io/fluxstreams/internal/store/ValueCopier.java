package io.fluxstreams.internal.store;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Copies a decoded value field by field, which is several times as fast as decoding it again. It knows records, beans,
 * arrays and the collections that decoders commonly make, and shares only what is {@linkplain Immutables immutable}.
 *
 * <p>Nothing is taken on trust: a value is copied only after {@link #copiesFaithfully} has compared a copy of that very
 * value with a second decoding of its bytes.
 */
final class ValueCopier {
    private static final int MAX_DEPTH = 32;

    /** How to make an instance. A record's constructor takes the fields, and a bean's takes nothing. */
    private record Shape(Constructor<?> constructor, List<Field> fields, boolean isRecord) {}

    private static final Set<Class<?>> COLLECTIONS = Set.of(ArrayList.class, HashSet.class, LinkedHashSet.class);
    private static final Set<Class<?>> MAPS = Set.of(HashMap.class, LinkedHashMap.class, TreeMap.class);

    private static final ClassValue<Optional<Shape>> SHAPES = new ClassValue<>() {
        @Override
        protected Optional<Shape> computeValue(Class<?> type) {
            try {
                return Optional.of(shapeOf(type));
            } catch (ReflectiveOperationException | RuntimeException | LinkageError unsupported) {
                return Optional.empty();
            }
        }
    };

    private ValueCopier() {}

    /**
     * Whether a copy of a value cannot be told from decoding it again. Both arguments are decoded from the same bytes.
     * It is false if they differ or share a mutable part, or if a part occurs twice in one of them.
     */
    static boolean copiesFaithfully(@Nullable Object value, Object decodedAgain) {
        try {
            return value != null
                    && alike(value, decodedAgain, identities(), 0)
                    && alike(copy(value), decodedAgain, identities(), 0);
        } catch (ReflectiveOperationException | RuntimeException unsupported) {
            return false;
        }
    }

    /** Copies a value for which {@link #copiesFaithfully} was true, and which has not changed since. */
    @SuppressWarnings("unchecked")
    static <T> T copy(T value) {
        if (Immutables.test(value)) {
            return value;
        }
        Class<?> type = value.getClass();
        if (type == ArrayList.class) {
            List<@Nullable Object> list = new ArrayList<>((List<?>) value);
            list.replaceAll(ValueCopier::copyOrNull);
            return (T) list;
        }
        if (value instanceof HashSet<?> set) {
            return (T) set.clone();
        }
        if (value instanceof HashMap || value instanceof TreeMap) {
            Map<Object, @Nullable Object> map = (Map<Object, @Nullable Object>)
                    (value instanceof HashMap<?, ?> hashed ? hashed.clone() : ((TreeMap<?, ?>) value).clone());
            map.replaceAll((key, part) -> copyOrNull(part));
            return (T) map;
        }
        try {
            return (T) (type.isArray() ? copyArray(value) : copyFields(value));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Cannot copy a " + type.getName() + ": " + e, e);
        }
    }

    private static @Nullable Object copyOrNull(@Nullable Object value) {
        return value == null ? null : copy(value);
    }

    @SuppressWarnings("SuspiciousSystemArraycopy")
    private static Object copyArray(Object array) {
        int length = Array.getLength(array);
        Object copy = Array.newInstance(array.getClass().getComponentType(), length);
        System.arraycopy(array, 0, copy, 0, length);
        for (int i = 0; array instanceof Object[] && i < length; i++) {
            Array.set(copy, i, copyOrNull(Array.get(array, i)));
        }
        return copy;
    }

    private static Object copyFields(Object value) throws ReflectiveOperationException {
        Shape shape = SHAPES.get(value.getClass()).orElseThrow();
        @Nullable Object[] parts = new Object[shape.fields().size()];
        for (int i = 0; i < parts.length; i++) {
            Field field = shape.fields().get(i);
            // Even asking for a text's class would fetch it from memory.
            boolean shared = field.getType() == String.class || field.getType().isPrimitive();
            parts[i] = shared ? field.get(value) : copyOrNull(field.get(value));
        }
        if (shape.isRecord()) {
            return shape.constructor().newInstance(parts);
        }
        Object copy = shape.constructor().newInstance();
        for (int i = 0; i < parts.length; i++) {
            shape.fields().get(i).set(copy, parts[i]);
        }
        return copy;
    }

    private static boolean alike(@Nullable Object one, @Nullable Object other, Set<Object> seen, int depth)
            throws ReflectiveOperationException {
        if (one == null || other == null || one.getClass() != other.getClass()) {
            return one == null && other == null;
        }
        if (Immutables.test(one)) {
            return one.equals(other);
        }
        if (depth == MAX_DEPTH || !seen.add(one) || !seen.add(other)) {
            return false;
        }
        List<?> ones = partsOf(one);
        List<?> others = partsOf(other);
        boolean alike = ones.size() == others.size();
        for (int i = 0; alike && i < ones.size(); i++) {
            alike = alike(ones.get(i), others.get(i), seen, depth + 1);
        }
        return alike;
    }

    /** Throws for a value that {@link #copy} does not know, or of which it would share a mutable part. */
    private static List<?> partsOf(Object value) throws ReflectiveOperationException {
        List<@Nullable Object> parts = new ArrayList<>();
        if (COLLECTIONS.contains(value.getClass())) {
            parts.addAll(value instanceof Set<?> set ? requireImmutable(set) : (Collection<?>) value);
        } else if (value instanceof TreeMap<?, ?> sorted && sorted.comparator() != null) {
            throw new UnsupportedOperationException();
        } else if (MAPS.contains(value.getClass())) {
            parts.addAll(requireImmutable(((Map<?, ?>) value).keySet()));
            parts.addAll(((Map<?, ?>) value).values());
        } else if (value instanceof byte[] bytes) {
            parts.add(new String(bytes, StandardCharsets.ISO_8859_1));
        } else if (value.getClass().isArray()) {
            for (int i = 0; i < Array.getLength(value); i++) {
                parts.add(Array.get(value, i));
            }
        } else {
            for (Field field : SHAPES.get(value.getClass()).orElseThrow().fields()) {
                parts.add(field.get(value));
            }
        }
        return parts;
    }

    private static Collection<?> requireImmutable(Collection<?> keys) {
        if (!keys.stream().allMatch(key -> key == null || Immutables.test(key))) {
            throw new UnsupportedOperationException();
        }
        return keys;
    }

    private static Set<Object> identities() {
        return Collections.newSetFromMap(new IdentityHashMap<>());
    }

    /** Throws for a class that is the JDK's or extends one, since those may keep state out of sight. */
    private static Shape shapeOf(Class<?> type) throws ReflectiveOperationException {
        List<Field> fields = new ArrayList<>();
        Constructor<?> constructor;
        if (type.isRecord()) {
            for (RecordComponent component : type.getRecordComponents()) {
                fields.add(type.getDeclaredField(component.getName()));
            }
            constructor = type.getDeclaredConstructor(
                    fields.stream().map(Field::getType).toArray(Class<?>[]::new));
        } else {
            for (Class<?> level = type; level != Object.class; level = level.getSuperclass()) {
                if (level.getName().startsWith("java.")) {
                    throw new UnsupportedOperationException();
                }
                for (Field field : level.getDeclaredFields()) {
                    if (!Modifier.isStatic(field.getModifiers())) {
                        fields.add(field);
                    }
                }
            }
            constructor = type.getDeclaredConstructor();
        }
        constructor.setAccessible(true);
        fields.forEach(field -> field.setAccessible(true));
        return new Shape(constructor, List.copyOf(fields), type.isRecord());
    }
}
