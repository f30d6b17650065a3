package io.fluxstreams.internal.store;

import io.fluxstreams.record.Immutable;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;

/** Recognizes values that cannot change, and so can be shared rather than copied. If unsure, it says no. */
public final class Immutables {
    private static final Set<Class<?>> KNOWN = Set.of(
            String.class,
            Boolean.class,
            Character.class,
            Byte.class,
            Short.class,
            Integer.class,
            Long.class,
            Float.class,
            Double.class,
            BigDecimal.class,
            BigInteger.class,
            UUID.class);

    private static final ClassValue<Boolean> IMMUTABLE = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return isImmutable(type, new HashSet<>());
        }
    };

    private Immutables() {}

    public static boolean test(Object value) {
        return value instanceof Long || value instanceof String || IMMUTABLE.get(value.getClass());
    }

    private static boolean isImmutable(Class<?> type, Set<Class<?>> visited) {
        if (type.isPrimitive() || Enum.class.isAssignableFrom(type) || KNOWN.contains(type)) {
            return true;
        }
        if (type.isAnnotationPresent(Immutable.class)) {
            return true;
        }
        if (!type.isArray() && type.getPackageName().equals("java.time")) {
            return Modifier.isFinal(type.getModifiers());
        }
        if (!type.isRecord()) {
            return false;
        }
        return !visited.add(type)
                || Arrays.stream(type.getRecordComponents())
                        .map(RecordComponent::getType)
                        .allMatch(part -> isImmutable(part, visited));
    }
}
