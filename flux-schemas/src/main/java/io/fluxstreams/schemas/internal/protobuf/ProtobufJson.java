package io.fluxstreams.schemas.internal.protobuf;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.fluxstreams.schemas.internal.serde.PlainJson;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Protobuf as JSON. Fields have their declared names, and one that has presence and is not set is null. Timestamps are
 * ISO text, wrappers are their value, enums are names, and bytes are Base64.
 */
public final class ProtobufJson {
    private static final String TIMESTAMP = "google.protobuf.Timestamp";
    private static final int MAX_DEPTH = 100;

    private ProtobufJson() {}

    /** A message as maps, lists and single values. */
    public static @Nullable Object shown(Object value) {
        Message message = (Message) value;
        Descriptor type = message.getDescriptorForType();
        if (type.getFullName().equals(TIMESTAMP)) {
            return instantOf(message).toString();
        }
        if (type.getFullName().equals("confluent.type.Decimal")) {
            return decimalOf(message);
        }
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        type.getFields().forEach(field -> fields.put(field.getName(), shown(message, field)));
        return isWrapper(type) ? fields.get("value") : fields;
    }

    public static boolean isWrapper(Descriptor type) {
        return type.getFile().getName().equals("google/protobuf/wrappers.proto");
    }

    public static Object get(Message message, int number) {
        return message.getField(message.getDescriptorForType().findFieldByNumber(number));
    }

    public static Instant instantOf(Message timestamp) {
        return Instant.ofEpochSecond((Long) get(timestamp, 1), (Integer) get(timestamp, 2));
    }

    public static BigDecimal decimalOf(Message decimal) {
        ByteString digits = (ByteString) get(decimal, 1);
        return new BigDecimal(
                digits.isEmpty() ? BigInteger.ZERO : new BigInteger(digits.toByteArray()), (Integer) get(decimal, 3));
    }

    /** The value of a field that is not a message. Unsigned numbers are widened, and enums are their names. */
    public static Object scalar(FieldDescriptor field, Object value) {
        return switch (field.getType()) {
            case UINT32, FIXED32 -> Integer.toUnsignedLong((Integer) value);
            case UINT64, FIXED64 -> new BigInteger(Long.toUnsignedString((Long) value));
            case ENUM -> {
                EnumValueDescriptor constant = (EnumValueDescriptor) value;
                yield constant.getIndex() < 0 ? String.valueOf(constant.getNumber()) : constant.getName();
            }
            case BYTES -> ((ByteString) value).toByteArray();
            default -> value;
        };
    }

    private static @Nullable Object shown(Message message, FieldDescriptor field) {
        if (field.isMapField()) {
            Map<String, @Nullable Object> entries = new TreeMap<>();
            List<FieldDescriptor> parts = field.getMessageType().getFields();
            for (Object item : (List<?>) message.getField(field)) {
                Message entry = (Message) item;
                entries.put(scalar(parts.get(0), get(entry, 1)).toString(), single(parts.get(1), get(entry, 2)));
            }
            return entries;
        }
        if (field.isRepeated()) {
            return ((List<?>) message.getField(field))
                    .stream().map(item -> single(field, item)).toList();
        }
        return field.hasPresence() && !message.hasField(field) ? null : single(field, message.getField(field));
    }

    private static @Nullable Object single(FieldDescriptor field, Object value) {
        return value instanceof Message ? shown(value) : scalar(field, value);
    }

    /** Fills a message from that form. A message of one field may be given as that field alone. */
    static Message parse(Message.Builder builder, JsonNode json, int depth) {
        Descriptor type = builder.getDescriptorForType();
        List<FieldDescriptor> fields = type.getFields();
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException("it is nested too deep");
        }
        if (type.getFullName().equals(TIMESTAMP) && json.isString()) {
            Instant time = Instant.parse(json.stringValue());
            return builder.setField(fields.get(0), time.getEpochSecond())
                    .setField(fields.get(1), time.getNano())
                    .build();
        }
        JsonNode object = json.isObject() || fields.size() != 1
                ? json
                : PlainJson.MAPPER.createObjectNode().set(fields.get(0).getName(), json);
        if (!object.isObject()
                || !object.propertyNames().stream().allMatch(name -> type.findFieldByName(name) != null)) {
            throw new IllegalArgumentException(type.getName() + " is an object with the fields "
                    + fields.stream().map(FieldDescriptor::getName).collect(Collectors.joining(", ")));
        }
        for (FieldDescriptor field : fields) {
            JsonNode value = object.path(field.getName());
            if (value.isMissingNode() || value.isNull()) {
                continue;
            }
            if (field.isMapField()) {
                value.asObject()
                        .forEachEntry((key, item) -> builder.addRepeatedField(
                                field,
                                parseSingle(
                                        builder,
                                        field,
                                        PlainJson.MAPPER
                                                .createObjectNode()
                                                .put("key", key)
                                                .set("value", item),
                                        depth)));
            } else if (field.isRepeated()) {
                value.asArray()
                        .forEach(item -> builder.addRepeatedField(field, parseSingle(builder, field, item, depth)));
            } else {
                builder.setField(field, parseSingle(builder, field, value, depth));
            }
        }
        return builder.build();
    }

    private static Object parseSingle(Message.Builder parent, FieldDescriptor field, JsonNode json, int depth) {
        return switch (field.getType()) {
            case MESSAGE, GROUP -> parse(parent.newBuilderForField(field), json, depth + 1);
            case INT32, SINT32, SFIXED32 -> PlainJson.number(json).intValueExact();
            case INT64, SINT64, SFIXED64 -> PlainJson.number(json).longValueExact();
            case UINT32, FIXED32 -> Integer.parseUnsignedInt(PlainJson.text(json));
            case UINT64, FIXED64 -> Long.parseUnsignedLong(PlainJson.text(json));
            case FLOAT -> Float.parseFloat(PlainJson.text(json));
            case DOUBLE -> Double.parseDouble(PlainJson.text(json));
            case BOOL -> PlainJson.bool(json);
            case STRING -> PlainJson.text(json);
            case BYTES -> ByteString.copyFrom(Base64.getDecoder().decode(PlainJson.text(json)));
            case ENUM ->
                requireNonNull(
                        field.getEnumType().findValueByName(PlainJson.text(json)),
                        field.getEnumType().getName() + " has no such constant");
        };
    }
}
