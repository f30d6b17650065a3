package io.fluxstreams.schemas.internal.avro;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.fluxstreams.schemas.internal.serde.PlainJson;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Base64;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Conversion;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericContainer;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.IndexedRecord;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Avro as the JSON that a person would write: decimals are numbers, dates and times are ISO text, and bytes are Base64.
 * A union is its value, unless it has several branches besides null: then it is an object that names the branch.
 *
 * <p>The canonical form is what a key is in state. It has its fields in order of name and leaves out those that
 * have their default, or are null for want of one. So it stays the same when fields are reordered, widened from int to
 * long, or added. {@link AvroKeyLayout} has every other change refused.
 */
public final class AvroJson {
    private AvroJson() {}

    /** A record, array, enum symbol or fixed, as maps, lists and single values. */
    public static @Nullable Object shown(Object container) {
        return plain(((GenericContainer) container).getSchema(), container, false);
    }

    static byte[] canonical(Schema schema, Object value) {
        return PlainJson.MAPPER.writeValueAsString(plain(schema, value, true)).getBytes(UTF_8);
    }

    /** A value of a logical type as Java's own class. Any other value is returned as it is. */
    public static Object converted(Schema schema, Object value) {
        LogicalType type = schema.getLogicalType();
        Conversion<?> conversion = type == null ? null : AvroBinary.CONVERTING.getConversionFor(type);
        if (conversion == null || conversion.getConvertedType().isInstance(value)) {
            return value;
        }
        return Conversions.convertToLogicalType(
                value instanceof ByteBuffer bytes ? bytes.duplicate() : value, schema, type, conversion);
    }

    /** The branch of a union that a value has. */
    public static Schema branchOf(Schema union, @Nullable Object value) {
        return union.getTypes().get(AvroBinary.CONVERTING.resolveUnion(union, value));
    }

    /** A union's branches other than null. */
    public static List<Schema> choices(Schema union) {
        return union.getTypes().stream()
                .filter(branch -> branch.getType() != Schema.Type.NULL)
                .toList();
    }

    public static byte[] bytesOf(Object value) {
        if (value instanceof ByteBuffer buffer) {
            byte[] bytes = new byte[buffer.remaining()];
            buffer.duplicate().get(bytes);
            return bytes;
        }
        return value instanceof GenericFixed fixed ? fixed.bytes() : (byte[]) value;
    }

    private static @Nullable Object plain(Schema schema, @Nullable Object value, boolean canonical) {
        if (value == null) {
            return null;
        }
        if (schema.getLogicalType() != null
                && AvroBinary.CONVERTING.getConversionFor(schema.getLogicalType()) != null) {
            return logical(schema, value, canonical);
        }
        return switch (schema.getType()) {
            case RECORD -> fields(schema, (IndexedRecord) value, canonical);
            case UNION -> {
                List<Schema> choices = choices(schema);
                if (choices.size() == 1) {
                    yield plain(choices.get(0), value, canonical);
                }
                Schema branch = branchOf(schema, value);
                yield Collections.singletonMap(branch.getName(), plain(branch, value, canonical));
            }
            case ARRAY ->
                ((Collection<?>) value)
                        .stream()
                                .map(item -> plain(schema.getElementType(), item, canonical))
                                .toList();
            case MAP -> {
                Map<String, @Nullable Object> entries = new TreeMap<>();
                ((Map<?, ?>) value)
                        .forEach((key, item) ->
                                entries.put(key.toString(), plain(schema.getValueType(), item, canonical)));
                yield entries;
            }
            case STRING, ENUM -> value.toString();
            case BYTES, FIXED -> Base64.getEncoder().encodeToString(bytesOf(value));
            // Java's own text for a double differs between its versions.
            case FLOAT, DOUBLE -> canonical ? Double.toHexString(((Number) value).doubleValue()) : value;
            default -> value;
        };
    }

    private static Object logical(Schema schema, Object value, boolean canonical) {
        Object converted;
        try {
            converted = converted(schema, value);
        } catch (DateTimeException | IllegalArgumentException outOfRange) {
            return requireNonNull(
                    value instanceof ByteBuffer ? bytesOf(value) : value instanceof Number ? value : value.toString());
        }
        if (converted instanceof BigDecimal number) {
            return canonical ? number.stripTrailingZeros().toPlainString() : number;
        }
        return value instanceof CharSequence ? value.toString() : converted.toString();
    }

    private static Map<String, @Nullable Object> fields(Schema schema, IndexedRecord record, boolean canonical) {
        Map<String, @Nullable Object> fields = canonical ? new TreeMap<>() : new LinkedHashMap<>();
        for (Schema.Field field : schema.getFields()) {
            Object value = plain(field.schema(), record.get(field.pos()), canonical);
            if (!canonical || !isDefault(field, value)) {
                fields.put(field.name(), value);
            }
        }
        return fields;
    }

    /** Compares text, because a long may be given as an {@code Integer}. */
    private static boolean isDefault(Schema.Field field, @Nullable Object canonical) {
        return defaultOf(field) == null
                ? canonical == null
                : defaultText(field).equals(PlainJson.MAPPER.writeValueAsString(canonical));
    }

    /** The canonical form of a field's default, which is {@code null} if it has none. */
    static String defaultText(Schema.Field field) {
        return PlainJson.MAPPER.writeValueAsString(plain(field.schema(), defaultOf(field), true));
    }

    /** Null too for a default that does not fit its field, which registries accept. */
    private static @Nullable Object defaultOf(Schema.Field field) {
        try {
            return field.hasDefaultValue() ? AvroBinary.RAW.getDefaultValue(field) : null;
        } catch (AvroRuntimeException invalid) {
            return null;
        }
    }

    /** Reads either form, as generic data. A record of one field may be given as that field alone. */
    static @Nullable Object parse(Schema schema, JsonNode json) {
        Object logical = schema.getLogicalType() == null ? null : parseLogical(schema.getLogicalType(), json);
        if (logical != null) {
            return logical;
        }
        return switch (schema.getType()) {
            case RECORD -> parseRecord(schema, json);
            case UNION -> parseUnion(schema, json);
            case ARRAY ->
                json.asArray()
                        .valueStream()
                        .map(item -> parse(schema.getElementType(), item))
                        .toList();
            case MAP -> {
                Map<String, @Nullable Object> entries = new TreeMap<>();
                json.asObject().forEachEntry((key, item) -> entries.put(key, parse(schema.getValueType(), item)));
                yield entries;
            }
            case STRING -> PlainJson.text(json);
            case ENUM -> new GenericData.EnumSymbol(schema, PlainJson.text(json));
            case BYTES -> ByteBuffer.wrap(Base64.getDecoder().decode(PlainJson.text(json)));
            case FIXED -> {
                byte[] bytes = Base64.getDecoder().decode(PlainJson.text(json));
                if (bytes.length != schema.getFixedSize()) {
                    throw new IllegalArgumentException(schema.getName() + " has " + schema.getFixedSize() + " bytes");
                }
                yield new GenericData.Fixed(schema, bytes);
            }
            case INT -> PlainJson.number(json).intValueExact();
            case LONG -> PlainJson.number(json).longValueExact();
            case FLOAT -> Float.parseFloat(PlainJson.text(json));
            case DOUBLE -> Double.parseDouble(PlainJson.text(json));
            case BOOLEAN -> PlainJson.bool(json);
            case NULL -> null;
        };
    }

    private static @Nullable Object parseLogical(LogicalType type, JsonNode json) {
        if (type instanceof LogicalTypes.Decimal decimal) {
            return PlainJson.number(json).setScale(decimal.getScale(), RoundingMode.UNNECESSARY);
        }
        if (!json.isString()) {
            return null;
        }
        String text = json.stringValue();
        return switch (type.getName()) {
            case "date" -> LocalDate.parse(text);
            case "time-millis", "time-micros" -> LocalTime.parse(text);
            case "timestamp-millis", "timestamp-micros", "timestamp-nanos" -> Instant.parse(text);
            case "local-timestamp-millis", "local-timestamp-micros", "local-timestamp-nanos" ->
                LocalDateTime.parse(text);
            default -> null;
        };
    }

    private static GenericRecord parseRecord(Schema schema, JsonNode json) {
        List<Schema.Field> fields = schema.getFields();
        JsonNode object = json.isObject() || fields.size() != 1 || isRecursive(fields.get(0))
                ? json
                : PlainJson.MAPPER.createObjectNode().set(fields.get(0).name(), json);
        if (!object.isObject() || !object.propertyNames().stream().allMatch(name -> schema.getField(name) != null)) {
            throw new IllegalArgumentException(schema.getName() + " is an object with the fields "
                    + fields.stream().map(Schema.Field::name).collect(Collectors.joining(", ")));
        }
        GenericRecord record = new GenericData.Record(schema);
        for (Schema.Field field : fields) {
            if (object.hasNonNull(field.name())) {
                record.put(field.pos(), parse(field.schema(), object.get(field.name())));
            } else if (!object.has(field.name()) && defaultOf(field) != null) {
                record.put(field.pos(), defaultOf(field));
            } else if (!field.schema().isNullable()) {
                throw new IllegalArgumentException("the field " + field.name() + " is missing");
            }
        }
        return record;
    }

    /** Whether a lone value could be passed down through this field for ever. */
    private static boolean isRecursive(Schema.Field field) {
        return field.schema().isUnion()
                && choices(field.schema()).stream().anyMatch(branch -> branch.getType() == Schema.Type.RECORD);
    }

    private static @Nullable Object parseUnion(Schema union, JsonNode json) {
        List<Schema> choices = choices(union);
        if (json.isNull() || choices.size() == 1) {
            return json.isNull() ? null : parse(choices.get(0), json);
        }
        Schema branch = choices.stream()
                .filter(choice -> json.size() == 1 && json.has(choice.getName()))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("a union is an object that names its branch"));
        return parse(branch, json.get(branch.getName()));
    }
}
