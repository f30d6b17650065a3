package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.record.SchemaSerde;
import io.fluxstreams.schemas.internal.registry.RegisteredSchema;
import io.fluxstreams.schemas.internal.registry.RegistryClient;
import io.fluxstreams.schemas.internal.registry.SchemaDraft;
import io.fluxstreams.schemas.internal.registry.SchemaType;
import io.fluxstreams.schemas.internal.serde.RegistrySerde;
import io.fluxstreams.schemas.internal.serde.SchemaCodec;
import io.fluxstreams.schemas.internal.serde.SerdeSettings;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** The keys or the values of one topic in a registry format. In state they have SQL's own row format. */
final class RegistryRows implements SchemaCodec<Row, FormatSpec> {
    private final RegistryClient client;
    private final SerdeSettings settings;
    private final RowSchemas format;
    private final FormatSpec spec;
    private final StructType columns;
    private final boolean debezium;
    private final Serde<Row> stored;

    RegistryRows(RegistryClient client, SerdeSettings settings, RowSchemas format, FormatSpec spec) {
        String id = spec.options().get(SchemaFormat.SCHEMA_ID);
        this.debezium = Debezium.isIn(spec);
        if (id != null && !id.matches("\\d{1,9}")) {
            throw new IllegalArgumentException("A SCHEMA_ID is a whole number, not '" + id + "'.");
        }
        if (debezium && spec.isKey()) {
            throw Debezium.wrongEnvelope();
        }
        if (format.type() == SchemaType.PROTOBUF && Boolean.FALSE.equals(spec.wrapSingleValue())) {
            throw new IllegalArgumentException("Protobuf has no values outside a message. Remove WRAP_SINGLE_VALUE.");
        }
        this.client = client;
        this.settings = id == null ? settings : settings.withSchemaId(Integer.parseInt(id));
        this.format = format;
        this.spec = spec;
        this.columns = spec.columns();
        this.stored = spec.isKey() ? BinaryRows.keySerde(columns) : BinaryRows.serde(columns);
    }

    Serde<Row> serde() {
        SchemaSerde<Row> serde = new RegistrySerde<>(client, settings, this);
        return spec.isKey() ? serde.forKeys(null) : serde;
    }

    Optional<StructType> infer() {
        Optional<RegisteredSchema> schema = current();
        if (schema.isEmpty() && !spec.isKey()) {
            throw new IllegalArgumentException("The registry has no schema under the subject " + subject()
                    + ". Check KAFKA_TOPIC, or list the columns in brackets after the name.");
        }
        return schema.map(found -> {
            SqlType type = typeOf(found);
            // As in ksqlDB, a schema that is chosen by its id keeps the case of its names.
            type = spec.options().containsKey(SchemaFormat.SCHEMA_ID) ? type : SchemaValues.inUpperCase(type);
            boolean bare = format.type() != SchemaType.PROTOBUF
                    && (spec.isKey() || Boolean.FALSE.equals(spec.wrapSingleValue()));
            return type instanceof StructType struct && !bare ? struct : bareColumn(type);
        });
    }

    private StructType bareColumn(SqlType type) {
        if (!spec.isKey() && !Boolean.FALSE.equals(spec.wrapSingleValue())) {
            throw new IllegalArgumentException("The values of " + spec.topic() + " are a bare " + type
                    + ". Declare one column, and add WRAP_SINGLE_VALUE = false.");
        }
        return StructType.of(new Field(spec.isKey() ? "ROWKEY" : "ROWVAL", type));
    }

    void checkSource() {
        current()
                .ifPresent(schema -> knownTypeOf(schema).ifPresent(found -> {
                    SchemaValues.checkReadable(
                            found,
                            shape(schema),
                            isBare(schema) ? columns.field(0).name() : "the record");
                    if (spec.isKey() && found instanceof StructType from && shape(schema) instanceof StructType to) {
                        SchemaValues.unmatched(from.fields(), Field::name, to).stream()
                                .findFirst()
                                .ifPresent(field -> {
                                    throw new IllegalArgumentException(
                                            "The keys of " + spec.topic() + " have the field " + field.name()
                                                    + ". Declare a key column for it, or different keys would share a row.");
                                });
                    }
                }));
    }

    /** Refuses rows that the subject would not take, and perhaps registers their schema. Says whether it is new. */
    boolean prepareResult(boolean register) {
        refuseEnvelope();
        if (!settings.registers()) {
            RegisteredSchema chosen = settings.schemaId() >= 0 || settings.usesLatest()
                    ? current()
                            .orElseThrow(() -> new IllegalArgumentException(
                                    "Subject " + subject() + " has no schema. Register one."))
                    : client.lookUp(subject(), draftOf(spec));
            var unused = writer(spec, chosen);
            return false;
        }
        if (existing(subject()).isPresent()) {
            return false;
        }
        if (register) {
            var unused = client.register(subject(), draftOf(spec));
            return true;
        }
        client.incompatibility(subject(), draftOf(spec)).ifPresent(reason -> {
            throw new IllegalArgumentException("These columns are incompatible with the schema of subject " + subject()
                    + ": " + reason + " Keep the types of its fields, or write to another topic.");
        });
        current().ifPresent(latest -> format.checkChange(client, latest, ownShape(), spec));
        return true;
    }

    /** A subject that has just these columns keeps its schema, and so the case of its names and the id in its keys. */
    @Override
    public Optional<RegisteredSchema> existing(String subject) {
        refuseEnvelope();
        return client.latest(subject)
                .filter(schema ->
                        schema.type() == format.type() && !spec.options().containsKey(SchemaFormat.FULL_NAME))
                .filter(schema ->
                        knownTypeOf(schema).map(SchemaValues::inUpperCase).equals(Optional.of(shape(schema))));
    }

    @Override
    public SchemaType type() {
        return format.type();
    }

    @Override
    public FormatSpec schemaOf(Row value) {
        return spec;
    }

    @Override
    public @Nullable String nameOf(FormatSpec schema) {
        return spec.options().get(SchemaFormat.FULL_NAME);
    }

    @Override
    public SchemaDraft draftOf(FormatSpec schema) {
        return format.draft(ownShape(), spec);
    }

    @Override
    public BodyWriter<Row> writer(FormatSpec schema, RegisteredSchema target) {
        refuseEnvelope();
        boolean bare = isBare(target);
        BodyWriter<Object> writer = format.writer(client, target, shape(target), spec);
        return new BodyWriter<>(writer.indexes(), row -> {
            Object value = bare ? row.get(0) : row;
            return value == null ? null : writer.encode().apply(value);
        });
    }

    @Override
    public Function<ByteBuffer, @Nullable Row> reader(RegisteredSchema writer, List<Integer> indexes) {
        SqlType type = debezium ? Debezium.changeOf(columns) : shape(writer);
        Function<ByteBuffer, @Nullable Object> reader = format.reader(client, writer, indexes, type, spec.isKey());
        boolean bare = isBare(writer);
        return body -> {
            Object value = reader.apply(body);
            return value == null
                    ? null
                    : debezium ? Debezium.after((Row) value) : bare ? Row.of(columns, value) : (Row) value;
        };
    }

    @Override
    public SchemaCodec<Row, FormatSpec> forKeys(@Nullable Supplier<RegisteredSchema> subjectSchema) {
        return this;
    }

    @Override
    public boolean hasReaderSchema() {
        return true;
    }

    @Override
    public byte[] store(Row value) {
        return stored.serializer().serialize(spec.topic(), value);
    }

    @Override
    public Row load(ByteBuffer bytes) {
        return stored.deserializer()
                .deserialize(
                        spec.topic(),
                        Arrays.copyOfRange(
                                bytes.array(),
                                bytes.arrayOffset() + bytes.position(),
                                bytes.arrayOffset() + bytes.limit()));
    }

    @Override
    public Row parseKey(String text) {
        return JsonFormat.parseKey(spec, text);
    }

    private void refuseEnvelope() {
        if (debezium) {
            throw Debezium.notWritable();
        }
    }

    private String subject() {
        return (spec.isKey() ? settings.keys() : settings.values()).subject(spec.topic(), nameOf(spec));
    }

    private Optional<RegisteredSchema> current() {
        Optional<RegisteredSchema> schema =
                settings.schemaId() >= 0 ? Optional.of(client.byId(settings.schemaId())) : client.latest(subject());
        if (schema.isPresent() && schema.get().type() != format.type()) {
            throw new IllegalArgumentException("Subject " + subject() + " has " + schema.get() + ". Use the format "
                    + (schema.get().type() == SchemaType.JSON
                            ? "JSON_SR"
                            : schema.get().type()) + ".");
        }
        return schema;
    }

    private SqlType typeOf(RegisteredSchema schema) {
        return format.typeOf(client, schema, spec, debezium ? "after" : null);
    }

    /** Empty for a schema that no SQL type stands for as a whole. Columns may still read parts of it. */
    private Optional<SqlType> knownTypeOf(RegisteredSchema schema) {
        try {
            return Optional.of(typeOf(schema));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    /** A lone key column may also stand for the one field of a record, as in Debezium's keys. */
    private boolean isBare(RegisteredSchema schema) {
        return isBare()
                && !(spec.isKey()
                        && !(columns.field(0).type() instanceof StructType)
                        && format.isRecord(client, schema));
    }

    private boolean isBare() {
        return spec.isBare() && !debezium && format.type() != SchemaType.PROTOBUF;
    }

    private SqlType shape(RegisteredSchema schema) {
        return isBare(schema) ? columns.field(0).type() : columns;
    }

    private SqlType ownShape() {
        return isBare() ? columns.field(0).type() : columns;
    }
}
