package io.fluxstreams.record;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.io.NumberOutput;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.jdk.NumberDeserializers;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.util.ClassUtil;

/** The rules for reading numbers, booleans and dates for which Jackson has no setting. */
final class JsonScalars {
    private static final Map<Class<?>, Function<BigDecimal, Object>> WHOLE_NUMBERS = Map.of(
            Long.class, BigDecimal::longValueExact,
            Integer.class, BigDecimal::intValueExact,
            Short.class, BigDecimal::shortValueExact,
            Byte.class, BigDecimal::byteValueExact);

    private static final Pattern MIDNIGHT = Pattern.compile("T00:00(:00(\\.0*)?)?Z?");

    private JsonScalars() {}

    /** Puts {@link Exact} around Jackson's own deserializers. Those of the application are left alone. */
    static ValueDeserializerModifier exact() {
        return new Modifier();
    }

    /** Jackson also uses the deserializer of {@code Number} for the numbers in an {@code Object}. */
    @SuppressWarnings("unchecked") // Jackson declares its own as giving objects, but they are all numbers.
    static ValueDeserializer<Number> untypedNumbers() {
        return (ValueDeserializer<Number>) (ValueDeserializer<?>) new UntypedNumber();
    }

    private static Class<?> boxed(Class<?> type) {
        return type.isPrimitive() ? ClassUtil.wrapperType(type) : type;
    }

    private static final class Modifier extends ValueDeserializerModifier {
        private static final long serialVersionUID = 1L;

        @Override
        public ValueDeserializer<?> modifyDeserializer(
                DeserializationConfig config, BeanDescription.Supplier bean, ValueDeserializer<?> deserializer) {
            Class<?> type = bean.getBeanClass();
            boolean scalar = (type.isPrimitive() && type != void.class)
                    || WHOLE_NUMBERS.containsKey(type)
                    || type == Double.class
                    || type == Float.class
                    || type == Boolean.class
                    || type == LocalDate.class;
            return scalar && deserializer.getClass().getName().startsWith("tools.jackson.")
                    ? new Exact(deserializer, type)
                    : deserializer;
        }
    }

    /** Reads a value only if its type can hold it, and a missing primitive as zero. */
    private static final class Exact extends DelegatingDeserializer {
        private final Class<?> type;
        private final @Nullable Function<BigDecimal, Object> toWholeNumber;

        Exact(ValueDeserializer<?> delegate, Class<?> type) {
            super(delegate);
            this.type = type;
            this.toWholeNumber = WHOLE_NUMBERS.get(boxed(type));
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> delegate) {
            return new Exact(delegate, type);
        }

        /** A date with a format of its own is read as that format says. */
        @Override
        public ValueDeserializer<?> createContextual(DeserializationContext context, @Nullable BeanProperty property) {
            return type == LocalDate.class
                            && findFormatOverrides(context, property, type).hasPattern()
                    ? context.handleSecondaryContextualization(getDelegatee(), property, context.constructType(type))
                    : super.createContextual(context, property);
        }

        /** Jackson 3.1 takes a missing primitive for a null, and refuses it. Later versions give zero. */
        @Override
        public @Nullable Object getAbsentValue(DeserializationContext context) {
            return type.isPrimitive() ? ClassUtil.defaultValue(type) : super.getAbsentValue(context);
        }

        @Override
        public @Nullable Object deserialize(JsonParser in, DeserializationContext context) {
            JsonToken token = in.currentToken();
            if (token == JsonToken.VALUE_NUMBER_FLOAT && toWholeNumber != null) {
                try {
                    return toWholeNumber.apply(in.getDecimalValue());
                } catch (ArithmeticException e) {
                    return refuse(in, context);
                }
            }
            if (token == JsonToken.VALUE_STRING && type.isPrimitive() && in.getStringLength() == 0) {
                return refuse(in, context);
            }
            Object value = super.deserialize(in, context);
            return isAltered(value, token, in) ? refuse(in, context) : value;
        }

        private static boolean isAltered(@Nullable Object value, JsonToken token, JsonParser in) {
            if (value instanceof Byte small) {
                // Jackson reads 128 to 255 as negative.
                return small < 0 && !in.getString().trim().startsWith("-");
            }
            if (value instanceof Double || value instanceof Float) {
                return Double.isInfinite(((Number) value).doubleValue())
                        && token.isNumeric()
                        && !in.getString().endsWith("Infinity");
            }
            if (value instanceof Boolean truth) {
                // Jackson reads every number but 0 as true.
                return truth && token.isNumeric() && !in.getString().equals("1");
            }
            // Jackson cuts the time from a date.
            return value instanceof LocalDate date
                    && token == JsonToken.VALUE_STRING
                    && in.getStringLength() > 10
                    && in.getString().startsWith(date + "T")
                    && !MIDNIGHT.matcher(in.getString().substring(10)).matches();
        }

        private Object refuse(JsonParser in, DeserializationContext context) {
            return context.reportInputMismatch(
                    this,
                    "%s does not fit the type %s. Use a type that holds it, or correct the producer",
                    in.getString(),
                    type.getSimpleName());
        }
    }

    /** Reads an untyped decimal as a double, which programs cast it to, unless that would change its value. */
    private static final class UntypedNumber extends NumberDeserializers.NumberDeserializer {
        @Override
        public Object deserialize(JsonParser in, DeserializationContext context) {
            if (!in.hasToken(JsonToken.VALUE_NUMBER_FLOAT)) {
                return super.deserialize(in, context);
            }
            String text = in.getString();
            Object number = super.deserialize(in, context);
            if (!(number instanceof Double rounded) || text.equals(rounded.toString())) {
                return number;
            }
            BigDecimal exact = new BigDecimal(text);
            if (rounded.isInfinite()) {
                return exact;
            }
            // The JDK does not always print the shortest digits, as Jackson's fast writer and other languages do.
            String shortest = NumberOutput.toString(rounded, true);
            boolean same = text.equals(shortest) || exact.compareTo(new BigDecimal(shortest)) == 0;
            return same ? number : exact;
        }
    }
}
