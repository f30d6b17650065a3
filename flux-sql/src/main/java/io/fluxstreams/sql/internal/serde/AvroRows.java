package io.fluxstreams.sql.internal.serde;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.schemas.internal.avro.AvroCodec;
import io.fluxstreams.schemas.internal.avro.AvroJson;
import io.fluxstreams.schemas.internal.registry.RegisteredSchema;
import io.fluxstreams.schemas.internal.registry.RegistryClient;
import io.fluxstreams.schemas.internal.registry.SchemaDraft;
import io.fluxstreams.schemas.internal.registry.SchemaType;
import io.fluxstreams.schemas.internal.serde.SchemaCodec;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.internal.value.Temporals;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.IndexedRecord;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/** The format AVRO. Every column and element is optional. A union of several types is a struct with a field for each. */
final class AvroRows implements RowSchemas {
    private static final String DEFAULT_NAME = "io.confluent.ksql.avro_schemas.KsqlDataSourceSchema";

    /** Debezium marks its dates and times with names of its own, in place of logical types. */
    private static final Map<String, String> DEBEZIUM_TYPES = Map.of(
            "io.debezium.time.Date", "date",
            "io.debezium.time.Time", "time-millis",
            "io.debezium.time.MicroTime", "time-micros",
            "io.debezium.time.Timestamp", "timestamp-millis",
            "io.debezium.time.MicroTimestamp", "timestamp-micros",
            "io.debezium.time.NanoTimestamp", "timestamp-nanos");

    private static final Schema NULL = Schema.create(Schema.Type.NULL);

    private AvroRows() {}

    static RowSchemas create() {
        return new AvroRows();
    }

    @Override
    public SchemaType type() {
        return SchemaType.AVRO;
    }

    @Override
    public SchemaDraft draft(SqlType type, FormatSpec spec) {
        String name = SchemaValues.fullName(spec, spec.isKey() ? DEFAULT_NAME + "Key" : DEFAULT_NAME);
        return new SchemaDraft(
                SchemaType.AVRO, schemaOf(type, name, new HashSet<>()).toString(), Map.of());
    }

    @Override
    public SqlType typeOf(RegistryClient client, RegisteredSchema registered, FormatSpec spec, @Nullable String field) {
        Schema schema = required(AvroCodec.parse(client, registered));
        if (field != null && (schema.getType() != Schema.Type.RECORD || schema.getField(field) == null)) {
            throw new IllegalArgumentException("The schema has no field '" + field + "'. Remove VALUE_ENVELOPE.");
        }
        return typeOf(field == null ? schema : schema.getField(field).schema(), 0);
    }

    @Override
    public boolean isRecord(RegistryClient client, RegisteredSchema schema) {
        return required(AvroCodec.parse(client, schema)).getType() == Schema.Type.RECORD;
    }

    @Override
    public Function<ByteBuffer, @Nullable Object> reader(
            RegistryClient client, RegisteredSchema schema, List<Integer> indexes, SqlType type, boolean key) {
        return AvroCodec.of(client, Object.class, null, false)
                .reader(schema, indexes)
                .andThen(reading(AvroCodec.parse(client, schema), type, key));
    }

    @Override
    public SchemaCodec.BodyWriter<Object> writer(
            RegistryClient client, RegisteredSchema registered, SqlType type, FormatSpec spec) {
        Schema schema = AvroCodec.parse(client, registered);
        UnaryOperator<@Nullable Object> convert = writing(schema, type);
        var bodies = AvroCodec.of(client, Object.class, null, false)
                .writer(schema, registered)
                .encode();
        return new SchemaCodec.BodyWriter<>(List.of(), value -> bodies.apply(requireNonNull(convert.apply(value))));
    }

    private static Schema schemaOf(SqlType type, String name, Set<String> taken) {
        if (type instanceof StructType struct) {
            String free = name;
            while (!taken.add(free)) {
                free += "_";
            }
            List<Schema.Field> fields = new ArrayList<>();
            for (Field column : struct.fields()) {
                String field = SchemaValues.fieldName(column);
                fields.add(new Schema.Field(
                        field,
                        optional(column.type(), free + "_" + field, taken),
                        null,
                        Schema.Field.NULL_DEFAULT_VALUE));
            }
            return Schema.createRecord(free, null, null, false, fields);
        } else if (type instanceof ArrayType array) {
            return Schema.createArray(optional(array.element(), name, taken));
        } else if (type instanceof MapType map && map.key().equals(SqlType.STRING)) {
            return Schema.createMap(optional(map.value(), name, taken));
        } else if (type instanceof DecimalType decimal) {
            return LogicalTypes.decimal(decimal.precision(), decimal.scale())
                    .addToSchema(Schema.create(Schema.Type.BYTES));
        }
        return switch (type.kind()) {
            case BOOLEAN -> Schema.create(Schema.Type.BOOLEAN);
            case INTEGER -> Schema.create(Schema.Type.INT);
            case BIGINT -> Schema.create(Schema.Type.LONG);
            case DOUBLE -> Schema.create(Schema.Type.DOUBLE);
            case STRING -> Schema.create(Schema.Type.STRING);
            case BYTES -> Schema.create(Schema.Type.BYTES);
            case DATE -> LogicalTypes.date().addToSchema(Schema.create(Schema.Type.INT));
            case TIME -> LogicalTypes.timeMillis().addToSchema(Schema.create(Schema.Type.INT));
            case TIMESTAMP -> LogicalTypes.timestampMillis().addToSchema(Schema.create(Schema.Type.LONG));
            default ->
                throw new IllegalArgumentException(
                        "The format AVRO cannot hold a " + type + ". The keys of a map must be STRING.");
        };
    }

    private static Schema optional(SqlType type, String name, Set<String> taken) {
        return Schema.createUnion(NULL, schemaOf(type, name, taken));
    }

    /** The schema without its null, and with the logical type that Debezium means. */
    private static Schema required(Schema given) {
        Schema schema = given.isUnion() && AvroJson.choices(given).size() == 1
                ? AvroJson.choices(given).get(0)
                : given;
        String logical = DEBEZIUM_TYPES.get(String.valueOf(schema.getProp("connect.name")));
        return logical == null
                ? schema
                : new Schema.Parser()
                        .parse("{\"type\":\"" + schema.getName() + "\",\"logicalType\":\"" + logical + "\"}");
    }

    private static SqlType typeOf(Schema given, int depth) {
        Schema schema = required(given);
        int next = SchemaValues.deeper(depth);
        String logical =
                schema.getLogicalType() == null ? "" : schema.getLogicalType().getName();
        if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
            return new DecimalType(decimal.getPrecision(), decimal.getScale());
        } else if (logical.contains("timestamp-")) {
            return SqlType.TIMESTAMP;
        } else if (logical.startsWith("time-") || logical.equals("date")) {
            return logical.equals("date") ? SqlType.DATE : SqlType.TIME;
        }
        return switch (schema.getType()) {
            case BOOLEAN -> SqlType.BOOLEAN;
            case INT -> SqlType.INTEGER;
            case LONG -> SqlType.BIGINT;
            case FLOAT, DOUBLE -> SqlType.DOUBLE;
            case STRING, ENUM, NULL -> SqlType.STRING;
            case BYTES, FIXED -> logical.equals("uuid") ? SqlType.STRING : SqlType.BYTES;
            case ARRAY -> new ArrayType(typeOf(schema.getElementType(), next));
            case MAP -> new MapType(SqlType.STRING, typeOf(schema.getValueType(), next));
            case RECORD ->
                new StructType(schema.getFields().stream()
                        .map(field -> new Field(field.name(), typeOf(field.schema(), next)))
                        .toList());
            case UNION ->
                new StructType(AvroJson.choices(schema).stream()
                        .map(branch -> new Field(branch.getName(), typeOf(branch, next)))
                        .toList());
        };
    }

    private static UnaryOperator<@Nullable Object> reading(Schema given, SqlType type, boolean key) {
        Schema schema = required(given);
        Schema.Type kind = schema.getType();
        if (type instanceof StructType struct && kind == Schema.Type.RECORD) {
            return orNull(readingRecord(schema, struct, key));
        } else if (kind == Schema.Type.UNION) {
            return orNull(readingUnion(schema, type, key));
        } else if (type instanceof ArrayType array && kind == Schema.Type.ARRAY) {
            return ofElements(reading(schema.getElementType(), array.element(), key));
        } else if (type instanceof MapType map && kind == Schema.Type.MAP) {
            UnaryOperator<@Nullable Object> values = reading(schema.getValueType(), map.value(), key);
            return orNull(value -> {
                Map<Object, @Nullable Object> entries = new HashMap<>();
                ((Map<?, ?>) value)
                        .forEach((name, item) ->
                                entries.put(TextValues.parse(map.key(), name.toString()), values.apply(item)));
                return Collections.unmodifiableMap(entries);
            });
        } else if (kind == Schema.Type.RECORD || kind == Schema.Type.ARRAY || kind == Schema.Type.MAP) {
            throw SchemaValues.mismatch("an Avro " + kind.getName(), type);
        }
        // A whole number stays as it is written, whatever it stands for.
        boolean raw = SchemaValues.isWhole(type) && (kind == Schema.Type.INT || kind == Schema.Type.LONG);
        return orNull(value -> {
            Object datum = value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value;
            Object single = raw || kind == Schema.Type.STRING ? datum : AvroJson.converted(schema, datum);
            return SchemaValues.toSql(
                    type,
                    single instanceof ByteBuffer || single instanceof GenericFixed ? AvroJson.bytesOf(single) : single,
                    key);
        });
    }

    private static UnaryOperator<Object> readingRecord(Schema schema, StructType type, boolean key) {
        List<Function<IndexedRecord, @Nullable Object>> columns = new ArrayList<>();
        for (Field column : type.fields()) {
            Schema.Field field = SchemaValues.match(schema.getFields(), Schema.Field::name, column.name())
                    .orElse(null);
            if (field == null) {
                columns.add(record -> null);
            } else {
                UnaryOperator<@Nullable Object> reader = reading(field.schema(), column.type(), key);
                columns.add(record -> reader.apply(record.get(field.pos())));
            }
        }
        List<Schema.Field> unread =
                key ? SchemaValues.unmatched(schema.getFields(), Schema.Field::name, type) : List.of();
        return value -> {
            IndexedRecord record = (IndexedRecord) value;
            for (Schema.Field field : unread) {
                if (record.get(field.pos()) != null) {
                    throw SchemaValues.missingKeyColumn(field.name());
                }
            }
            @Nullable Object[] values = new Object[columns.size()];
            for (int i = 0; i < values.length; i++) {
                values[i] = columns.get(i).apply(record);
            }
            return Row.of(type, values);
        };
    }

    private static UnaryOperator<Object> readingUnion(Schema union, SqlType type, boolean key) {
        if (!(type instanceof StructType struct)) {
            throw SchemaValues.mismatch("a union of several types", type);
        }
        Map<String, UnaryOperator<@Nullable Object>> readers = new HashMap<>();
        List<String> branches = new ArrayList<>();
        for (Field column : struct.fields()) {
            Optional<Schema> branch = SchemaValues.match(union.getTypes(), Schema::getName, column.name());
            branch.ifPresent(found -> readers.put(found.getFullName(), reading(found, column.type(), key)));
            branches.add(branch.map(Schema::getFullName).orElse(""));
        }
        if (readers.isEmpty()
                || (key && readers.size() < AvroJson.choices(union).size())) {
            throw SchemaValues.mismatch("a union, which needs a field named after each of its types,", type);
        }
        return value -> {
            Object datum = value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value;
            String branch = AvroJson.branchOf(union, datum).getFullName();
            @Nullable Object[] values = new Object[struct.size()];
            if (branches.contains(branch)) {
                values[branches.indexOf(branch)] =
                        requireNonNull(readers.get(branch)).apply(datum);
            }
            return Row.of(struct, values);
        };
    }

    private static UnaryOperator<@Nullable Object> writing(Schema given, SqlType type) {
        Schema schema = required(given);
        Schema.Type kind = schema.getType();
        if (type instanceof StructType struct && kind == Schema.Type.RECORD) {
            return orNull(writingRecord(schema, struct));
        } else if (type instanceof ArrayType array && kind == Schema.Type.ARRAY) {
            return ofElements(writing(schema.getElementType(), array.element()));
        } else if (type instanceof MapType map && kind == Schema.Type.MAP) {
            UnaryOperator<@Nullable Object> values = writing(schema.getValueType(), map.value());
            return orNull(value -> {
                Map<String, @Nullable Object> entries = new TreeMap<>();
                ((Map<?, ?>) value)
                        .forEach((name, item) -> entries.put(
                                requireNonNull(name, "the key of a map is null").toString(), values.apply(item)));
                return entries;
            });
        }
        boolean widens = type.equals(SqlType.INTEGER) && kind == Schema.Type.LONG;
        if (type.kind().isNested() || (!widens && typeOf(schema, 0).kind() != type.kind())) {
            throw SchemaValues.mismatch("the Avro type " + schema.getName(), type);
        }
        String logical =
                schema.getLogicalType() == null ? "" : schema.getLogicalType().getName();
        long perMilli = logical.endsWith("-micros") ? 1_000 : logical.endsWith("-nanos") ? 1_000_000 : 1;
        return orNull(value -> {
            if (type.kind().isTemporal()) {
                long number = Math.multiplyExact(Temporals.toNumber(value), perMilli);
                return kind == Schema.Type.INT ? (Object) Math.toIntExact(number) : (Object) number;
            }
            return switch (kind) {
                case LONG -> ((Number) value).longValue();
                case FLOAT -> ((Number) value).floatValue();
                case ENUM -> new GenericData.EnumSymbol(schema, value);
                case BYTES -> value instanceof Bytes bytes ? ByteBuffer.wrap(bytes.get()) : decimalOf(schema, value);
                case FIXED ->
                    value instanceof Bytes bytes
                            ? fixedOf(schema, bytes.get())
                            : value instanceof String text ? UUID.fromString(text) : value;
                default -> value;
            };
        });
    }

    private static Object decimalOf(Schema schema, Object value) {
        return new Conversions.DecimalConversion().toBytes((BigDecimal) value, schema, schema.getLogicalType());
    }

    private static Object fixedOf(Schema schema, byte[] bytes) {
        if (bytes.length != schema.getFixedSize()) {
            throw new IllegalArgumentException(
                    schema.getName() + " has " + schema.getFixedSize() + " bytes, not " + bytes.length);
        }
        return new GenericData.Fixed(schema, bytes);
    }

    private static UnaryOperator<Object> writingRecord(Schema schema, StructType type) {
        List<Schema.Field> fields = type.fields().stream()
                .map(column -> SchemaValues.match(schema.getFields(), Schema.Field::name, column.name())
                        .orElseThrow(() -> SchemaValues.missingField(column)))
                .toList();
        List<UnaryOperator<@Nullable Object>> writers = new ArrayList<>();
        for (int i = 0; i < fields.size(); i++) {
            writers.add(writing(fields.get(i).schema(), type.field(i).type()));
        }
        List<Schema.Field> others = SchemaValues.unmatched(schema.getFields(), Schema.Field::name, type);
        for (Schema.Field field : others) {
            if (!field.hasDefaultValue() && !field.schema().isNullable()) {
                throw new IllegalArgumentException(
                        "The schema's field " + field.name() + " has no default. Add a column for it.");
            }
        }
        return value -> {
            GenericRecord record = new GenericData.Record(schema);
            others.stream()
                    .filter(Schema.Field::hasDefaultValue)
                    .forEach(field -> record.put(field.pos(), GenericData.get().getDefaultValue(field)));
            for (int i = 0; i < fields.size(); i++) {
                record.put(fields.get(i).pos(), writers.get(i).apply(((Row) value).get(i)));
            }
            return record;
        };
    }

    private static UnaryOperator<@Nullable Object> ofElements(UnaryOperator<@Nullable Object> element) {
        return orNull(value -> {
            List<@Nullable Object> items = new ArrayList<>();
            ((Collection<?>) value).forEach(item -> items.add(element.apply(item)));
            return Collections.unmodifiableList(items);
        });
    }

    private static UnaryOperator<@Nullable Object> orNull(UnaryOperator<Object> convert) {
        return value -> value == null ? null : convert.apply(value);
    }
}
