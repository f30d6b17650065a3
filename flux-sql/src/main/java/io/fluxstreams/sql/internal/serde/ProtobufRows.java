package io.fluxstreams.sql.internal.serde;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.fluxstreams.schemas.internal.protobuf.ProtoFiles;
import io.fluxstreams.schemas.internal.protobuf.ProtobufJson;
import io.fluxstreams.schemas.internal.registry.RegisteredSchema;
import io.fluxstreams.schemas.internal.registry.RegistryClient;
import io.fluxstreams.schemas.internal.registry.SchemaDraft;
import io.fluxstreams.schemas.internal.registry.SchemaType;
import io.fluxstreams.schemas.internal.serde.SchemaCodec;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/** The format PROTOBUF. A null is not written, so a field without presence gives it back as zero or empty. */
final class ProtobufRows implements RowSchemas {
    private ProtobufRows() {}

    static RowSchemas create() {
        // Loads both libraries.
        var unused = ProtoFiles.parse("message Empty {}");
        return new ProtobufRows();
    }

    /** For the format PROTOBUF_NOSR. */
    static Serde<Row> withoutRegistry(FormatSpec spec) {
        Descriptor message = ProtobufTypes.messageOf(spec.columns(), spec);
        UnaryOperator<Object> reader = reading(message, spec.columns(), spec.isKey());
        UnaryOperator<Object> writer = writing(message, spec.columns());
        return Serdes.serdeFrom(
                (topic, row) -> row == null ? null : ((Message) writer.apply(row)).toByteArray(), (topic, bytes) -> {
                    try {
                        return bytes == null ? null : (Row) reader.apply(DynamicMessage.parseFrom(message, bytes));
                    } catch (InvalidProtocolBufferException e) {
                        throw new SerializationException(
                                "The record is not Protobuf: " + e.getMessage()
                                        + (bytes[0] == 0
                                                ? " It starts like a record from a schema registry: use the format PROTOBUF."
                                                : ""),
                                e);
                    }
                });
    }

    @Override
    public SchemaType type() {
        return SchemaType.PROTOBUF;
    }

    @Override
    public SchemaDraft draft(SqlType type, FormatSpec spec) {
        return ProtoFiles.draftOf(
                ProtobufTypes.messageOf((StructType) type, spec).getFile());
    }

    @Override
    public SqlType typeOf(RegistryClient client, RegisteredSchema schema, FormatSpec spec, @Nullable String field) {
        Descriptor message = messageIn(client, schema, spec);
        if (field != null && message.findFieldByName(field) == null) {
            throw new IllegalArgumentException("The schema has no field '" + field + "'. Remove VALUE_ENVELOPE.");
        }
        return field == null
                ? ProtobufTypes.typeOf(message, 0)
                : ProtobufTypes.typeOf(message.findFieldByName(field), 0);
    }

    @Override
    public boolean isRecord(RegistryClient client, RegisteredSchema schema) {
        return true;
    }

    @Override
    public Function<ByteBuffer, @Nullable Object> reader(
            RegistryClient client, RegisteredSchema schema, List<Integer> indexes, SqlType type, boolean key) {
        Descriptor message = ProtoFiles.messageAt(ProtoFiles.parse(client, schema), indexes);
        UnaryOperator<Object> reader = reading(message, type, key);
        return body -> {
            try {
                return reader.apply(DynamicMessage.newBuilder(message)
                        .mergeFrom(body.array(), body.arrayOffset() + body.position(), body.remaining())
                        .build());
            } catch (InvalidProtocolBufferException e) {
                throw new IllegalArgumentException(e.getMessage(), e);
            }
        };
    }

    @Override
    public SchemaCodec.BodyWriter<Object> writer(
            RegistryClient client, RegisteredSchema schema, SqlType type, FormatSpec spec) {
        Descriptor message = messageIn(client, schema, spec);
        UnaryOperator<Object> writer = writing(message, type);
        return new SchemaCodec.BodyWriter<>(
                ProtoFiles.indexesOf(message), row -> ((Message) writer.apply(row)).toByteArray());
    }

    @Override
    public void checkChange(RegistryClient client, RegisteredSchema latest, SqlType type, FormatSpec spec) {
        checkNumbers(messageIn(client, latest, spec), ProtobufTypes.messageOf((StructType) type, spec));
    }

    private static void checkNumbers(Descriptor before, Descriptor after) {
        for (FieldDescriptor field : after.getFields()) {
            FieldDescriptor old = before.findFieldByNumber(field.getNumber());
            if (old != null && !old.getName().equalsIgnoreCase(field.getName())) {
                throw new IllegalArgumentException(
                        "The column `" + field.getName() + "` would take the number of the field " + old.getName()
                                + ", and be read as that. Keep the order of the columns, and add new ones at the end.");
            }
            if (old != null && isMessage(old) && isMessage(field)) {
                checkNumbers(old.getMessageType(), field.getMessageType());
            }
        }
    }

    private static Descriptor messageIn(RegistryClient client, RegisteredSchema schema, FormatSpec spec) {
        FileDescriptor file = ProtoFiles.parse(client, schema);
        String name = spec.options().get(SchemaFormat.FULL_NAME);
        return name == null
                ? ProtoFiles.messageAt(file, List.of(0))
                : ProtoFiles.find(file.getMessageTypes(), name)
                        .orElseThrow(() -> new IllegalArgumentException(schema + " has no message " + name + "."));
    }

    private static UnaryOperator<Object> reading(Descriptor message, SqlType type, boolean key) {
        if (!(type instanceof StructType struct)) {
            Function<Message, Object> single = singleOf(message, type);
            return value -> SchemaValues.toSql(type, single.apply((Message) value), key);
        }
        List<Function<Message, @Nullable Object>> columns = new ArrayList<>();
        for (Field column : struct.fields()) {
            FieldDescriptor field = SchemaValues.match(message.getFields(), FieldDescriptor::getName, column.name())
                    .orElse(null);
            if (field == null) {
                columns.add(value -> null);
            } else {
                UnaryOperator<Object> reader = readingField(field, column.type(), key);
                columns.add(value ->
                        field.hasPresence() && !value.hasField(field) ? null : reader.apply(value.getField(field)));
            }
        }
        List<FieldDescriptor> unread =
                key ? SchemaValues.unmatched(message.getFields(), FieldDescriptor::getName, struct) : List.of();
        return value -> {
            Message fields = (Message) value;
            for (FieldDescriptor field : unread) {
                if (fields.getAllFields().containsKey(field)) {
                    throw SchemaValues.missingKeyColumn(field.getName());
                }
            }
            if (key && !fields.getUnknownFields().asMap().isEmpty()) {
                throw SchemaValues.missingKeyColumn(
                        "number " + fields.getUnknownFields().asMap().keySet());
            }
            @Nullable Object[] values = new Object[columns.size()];
            for (int i = 0; i < values.length; i++) {
                values[i] = columns.get(i).apply(fields);
            }
            return Row.of(struct, values);
        };
    }

    /** Reads a message that stands for a single value. */
    private static Function<Message, Object> singleOf(Descriptor message, SqlType type) {
        if (ProtobufJson.isWrapper(message)) {
            return value -> ProtobufJson.scalar(message.getFields().get(0), ProtobufJson.get(value, 1));
        }
        return switch (message.getFullName()) {
            case ProtobufTypes.DECIMAL -> ProtobufJson::decimalOf;
            case "google.protobuf.Timestamp" -> ProtobufJson::instantOf;
            case "google.type.Date" -> value -> LocalDate.of(part(value, 1), part(value, 2), part(value, 3));
            case "google.type.TimeOfDay" ->
                value -> LocalTime.of(part(value, 1), part(value, 2), part(value, 3), part(value, 4));
            default -> throw SchemaValues.mismatch("the message " + message.getFullName(), type);
        };
    }

    private static int part(Message message, int number) {
        return (Integer) ProtobufJson.get(message, number);
    }

    private static UnaryOperator<Object> readingField(FieldDescriptor field, SqlType type, boolean key) {
        if (type instanceof MapType map && isEntries(field)) {
            UnaryOperator<Object> keys = readingSingle(field.getMessageType().findFieldByNumber(1), map.key(), key);
            UnaryOperator<Object> values = readingSingle(field.getMessageType().findFieldByNumber(2), map.value(), key);
            return value -> {
                Map<Object, Object> entries = new HashMap<>();
                for (Object entry : (List<?>) value) {
                    entries.put(
                            keys.apply(ProtobufJson.get((Message) entry, 1)),
                            values.apply(ProtobufJson.get((Message) entry, 2)));
                }
                return Collections.unmodifiableMap(entries);
            };
        }
        if (type instanceof ArrayType array && field.isRepeated()) {
            UnaryOperator<Object> element = readingSingle(field, array.element(), key);
            return value -> ((List<?>) value).stream().map(element).toList();
        }
        if (field.isRepeated()) {
            throw SchemaValues.mismatch("the repeated field " + field.getName(), type);
        }
        return readingSingle(field, type, key);
    }

    private static UnaryOperator<Object> readingSingle(FieldDescriptor field, SqlType type, boolean key) {
        return isMessage(field)
                ? reading(field.getMessageType(), type, key)
                : value -> SchemaValues.toSql(type, ProtobufJson.scalar(field, value), key);
    }

    private static UnaryOperator<Object> writing(Descriptor message, SqlType type) {
        if (!(type instanceof StructType struct)) {
            return writingSingleMessage(message, type);
        }
        List<FieldDescriptor> fields = struct.fields().stream()
                .map(column -> SchemaValues.match(message.getFields(), FieldDescriptor::getName, column.name())
                        .orElseThrow(() -> SchemaValues.missingField(column)))
                .toList();
        List<UnaryOperator<Object>> writers = IntStream.range(0, fields.size())
                .mapToObj(i -> writingField(fields.get(i), struct.field(i).type()))
                .toList();
        return row -> {
            DynamicMessage.Builder builder = DynamicMessage.newBuilder(message);
            for (int i = 0; i < fields.size(); i++) {
                Object value = ((Row) row).get(i);
                if (value != null) {
                    if (fields.get(i).getContainingOneof() != null
                            && builder.hasOneof(fields.get(i).getContainingOneof())) {
                        throw new IllegalArgumentException("two columns of the oneof "
                                + fields.get(i).getContainingOneof().getName() + " are set");
                    }
                    builder.setField(fields.get(i), writers.get(i).apply(value));
                }
            }
            return builder.build();
        };
    }

    private static UnaryOperator<Object> writingSingleMessage(Descriptor message, SqlType type) {
        if (ProtobufJson.isWrapper(message)) {
            UnaryOperator<Object> inner = writingSingle(message.getFields().get(0), type);
            return value -> messageOf(message, inner.apply(value));
        }
        if (type instanceof DecimalType decimal && message.getFullName().equals(ProtobufTypes.DECIMAL)) {
            return value -> messageOf(
                    message,
                    ByteString.copyFrom(((BigDecimal) value).unscaledValue().toByteArray()),
                    decimal.precision(),
                    ((BigDecimal) value).scale());
        }
        if (!type.equals(ProtobufTypes.temporalOf(message))) {
            throw SchemaValues.mismatch("the message " + message.getFullName(), type);
        }
        return value -> {
            if (value instanceof Instant time) {
                return messageOf(message, time.getEpochSecond(), time.getNano());
            } else if (value instanceof LocalDate date) {
                return messageOf(message, date.getYear(), date.getMonthValue(), date.getDayOfMonth());
            }
            LocalTime time = (LocalTime) value;
            return messageOf(message, time.getHour(), time.getMinute(), time.getSecond(), time.getNano());
        };
    }

    private static UnaryOperator<Object> writingField(FieldDescriptor field, SqlType type) {
        if (type instanceof MapType map && isEntries(field)) {
            UnaryOperator<Object> keys = writingSingle(field.getMessageType().findFieldByNumber(1), map.key());
            UnaryOperator<Object> values = writingSingle(field.getMessageType().findFieldByNumber(2), map.value());
            return value -> ((Map<?, ?>) value)
                    .entrySet().stream()
                            .sorted(Comparator.comparing(entry -> String.valueOf(entry.getKey())))
                            .map(entry -> messageOf(
                                    field.getMessageType(),
                                    keys.apply(present(entry.getKey())),
                                    values.apply(present(entry.getValue()))))
                            .toList();
        }
        if (type instanceof ArrayType array && field.isRepeated()) {
            UnaryOperator<Object> element = writingSingle(field, array.element());
            return value -> ((List<?>) value)
                    .stream().map(item -> element.apply(present(item))).toList();
        }
        if (field.isRepeated()) {
            throw SchemaValues.mismatch("the repeated field " + field.getName(), type);
        }
        return writingSingle(field, type);
    }

    private static UnaryOperator<Object> writingSingle(FieldDescriptor field, SqlType type) {
        if (isMessage(field)) {
            return writing(field.getMessageType(), type);
        }
        if (!ProtobufTypes.singleTypeOf(field, 0).equals(type)) {
            throw SchemaValues.mismatch("the field " + field.getName(), type);
        }
        return switch (field.getType()) {
            case UINT32, FIXED32 -> value -> Integer.parseUnsignedInt(value.toString());
            case UINT64, FIXED64 -> value -> Long.parseUnsignedLong(value.toString());
            case FLOAT -> value -> ((Double) value).floatValue();
            case BYTES -> value -> ByteString.copyFrom(((Bytes) value).get());
            case ENUM ->
                value -> requireNonNull(
                        field.getEnumType().findValueByName((String) value), field.getName() + " has no such constant");
            default -> UnaryOperator.identity();
        };
    }

    private static Object present(@Nullable Object item) {
        if (item == null) {
            throw new SerializationException("Protobuf has no nulls in arrays and maps. Remove them with FILTER.");
        }
        return item;
    }

    private static Message messageOf(Descriptor type, Object... fields) {
        DynamicMessage.Builder builder = DynamicMessage.newBuilder(type);
        for (int i = 0; i < fields.length; i++) {
            builder.setField(type.findFieldByNumber(i + 1), fields[i]);
        }
        return builder.build();
    }

    /** A map, or a list of messages that is laid out like one, as ksqlDB writes. */
    private static boolean isEntries(FieldDescriptor field) {
        return field.isRepeated()
                && isMessage(field)
                && field.getMessageType().getFields().stream()
                        .map(part -> part.getName() + part.getNumber())
                        .toList()
                        .equals(List.of("key1", "value2"));
    }

    private static boolean isMessage(FieldDescriptor field) {
        return field.getJavaType() == FieldDescriptor.JavaType.MESSAGE;
    }
}
