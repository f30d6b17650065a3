package io.fluxstreams.schemas.internal.avro;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.fluxstreams.schemas.internal.registry.BoundedCache;
import io.fluxstreams.schemas.internal.registry.RegisteredSchema;
import io.fluxstreams.schemas.internal.registry.RegistryClient;
import io.fluxstreams.schemas.internal.registry.SchemaDraft;
import io.fluxstreams.schemas.internal.registry.SchemaType;
import io.fluxstreams.schemas.internal.serde.Lazy;
import io.fluxstreams.schemas.internal.serde.PlainJson;
import io.fluxstreams.schemas.internal.serde.SchemaCodec;
import io.fluxstreams.schemas.internal.serde.StateSerde;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericContainer;
import org.apache.avro.generic.GenericData;
import org.apache.avro.io.DatumReader;
import org.apache.avro.specific.SpecificRecord;
import org.apache.avro.util.Utf8;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Avro records and primitives. In state, a value is its schema and its binary encoding, and a key is its {@linkplain
 * AvroJson canonical JSON}.
 */
public final class AvroCodec<T> implements SchemaCodec<T, Schema> {
    private static final Map<Class<?>, Schema> PRIMITIVES = Map.of(
            String.class, Schema.create(Schema.Type.STRING),
            Integer.class, Schema.create(Schema.Type.INT),
            Long.class, Schema.create(Schema.Type.LONG),
            Float.class, Schema.create(Schema.Type.FLOAT),
            Double.class, Schema.create(Schema.Type.DOUBLE),
            Boolean.class, Schema.create(Schema.Type.BOOLEAN),
            byte[].class, Schema.create(Schema.Type.BYTES));

    /** What a reader needs of the writer's schema, if it has a schema of its own. */
    private static final List<String> STRUCTURE = List.of(
            "type",
            "name",
            "namespace",
            "fields",
            "symbols",
            "items",
            "values",
            "size",
            "logicalType",
            "precision",
            "scale");

    private final RegistryClient client;
    private final Class<T> type;
    private final @Nullable Supplier<Schema> readerSchema;
    private final GenericData model;
    private final boolean keys;
    private final BoundedCache<Schema, byte[]> storedSchemas;
    private final BoundedCache<String, DatumReader<Object>> storedReaders;
    private final BoundedCache<Schema, Function<ByteBuffer, @Nullable T>> keyReaders;

    private AvroCodec(
            RegistryClient client,
            Class<T> type,
            @Nullable Supplier<Schema> readerSchema,
            GenericData model,
            boolean keys) {
        this.client = client;
        this.type = type;
        this.readerSchema = readerSchema;
        this.model = model;
        this.keys = keys;
        this.storedSchemas = client.newCache();
        this.storedReaders = client.newCache();
        this.keyReaders = client.newCache();
    }

    public static <T> AvroCodec<T> of(
            RegistryClient client, Class<T> type, @Nullable Schema reader, boolean convertsLogicalTypes) {
        GenericData generic = convertsLogicalTypes ? AvroBinary.CONVERTING : AvroBinary.RAW;
        GenericData model = SpecificRecord.class.isAssignableFrom(type) ? new GeneratedModel(type) : generic;
        return new AvroCodec<>(client, type, reader == null ? null : () -> reader, model, false);
    }

    public static Schema primitiveSchema(Class<?> type) {
        Schema schema = PRIMITIVES.get(type);
        if (schema == null) {
            throw new IllegalArgumentException(
                    type.getName() + " is no primitive type of Avro. Use String, Integer, Long,"
                            + " Float, Double, Boolean or byte[], or a serde for records.");
        }
        return schema;
    }

    /** A registered schema, with the types that it refers to. */
    public static Schema parse(RegistryClient client, RegisteredSchema schema) {
        Schema.Parser parser = parser();
        client.references(schema).values().forEach(reference -> parser.parse(reference.text()));
        return parser.parse(schema.text());
    }

    /** Lenient, because what a registry has accepted must be readable. */
    private static Schema.Parser parser() {
        return new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
    }

    @Override
    public SchemaType type() {
        return SchemaType.AVRO;
    }

    @Override
    public Schema schemaOf(T value) {
        return value instanceof GenericContainer container ? container.getSchema() : primitiveSchema(value.getClass());
    }

    @Override
    public @Nullable String nameOf(Schema schema) {
        return schema.getType() == Schema.Type.RECORD ? schema.getFullName() : null;
    }

    @Override
    public SchemaDraft draftOf(Schema schema) {
        return new SchemaDraft(SchemaType.AVRO, schema.toString(), Map.of());
    }

    @Override
    public BodyWriter<T> writer(Schema schema, RegisteredSchema registered) {
        Schema target = parse(client, registered);
        if (target.getType() == Schema.Type.BYTES && schema.getType() == Schema.Type.BYTES) {
            // Confluent's serdes write these without their length.
            return new BodyWriter<>(List.of(), value -> AvroJson.bytesOf(value).clone());
        }
        if (target.equals(schema)) {
            return new BodyWriter<>(List.of(), value -> AvroBinary.encode(schema, value));
        }
        AvroResolution resolution = new AvroResolution(schema, target);
        DatumReader<Object> asTarget = AvroBinary.reader(schema, target, AvroBinary.RAW);
        return new BodyWriter<>(List.of(), value -> {
            resolution.lostField(value).ifPresent(field -> {
                throw new SerializationException(
                        registered + " has no field " + field + ". Register a version that has");
            });
            return AvroBinary.encode(
                    target, AvroBinary.decode(asTarget, ByteBuffer.wrap(AvroBinary.encode(schema, value))));
        });
    }

    @Override
    public Function<ByteBuffer, @Nullable T> reader(RegisteredSchema registered, List<Integer> indexes) {
        Schema writer = parse(client, registered);
        Function<ByteBuffer, @Nullable T> resolving = resolving(writer);
        if (writer.getType() == Schema.Type.BYTES) {
            return body -> resolving.apply(ByteBuffer.wrap(AvroBinary.encode(writer, body)));
        }
        return body -> {
            AvroBinary.check(writer, body);
            return resolving.apply(body);
        };
    }

    @Override
    public Function<ByteBuffer, @Nullable T> latestReader(
            RegisteredSchema writer, List<Integer> indexes, Function<@Nullable String, RegisteredSchema> latest) {
        Schema written = parse(client, writer);
        Schema reader = parse(client, latest.apply(nameOf(written)));
        // A subject may hold several types, and Avro would read one as another.
        boolean sameType = reader.isUnion()
                ? written.isUnion() || reader.getIndexNamed(written.getFullName()) != null
                : reader.getName().equals(written.getName());
        return new AvroCodec<>(client, type, () -> sameType ? reader : written, model, keys).reader(writer, indexes);
    }

    @Override
    public SchemaCodec<T, Schema> forKeys(@Nullable Supplier<RegisteredSchema> subjectSchema) {
        Supplier<Schema> schema = readerSchema != null || subjectSchema == null
                ? readerSchema
                : new Lazy<>(() -> parse(client, subjectSchema.get()));
        return new AvroCodec<>(client, type, schema, model, true);
    }

    @Override
    public boolean hasReaderSchema() {
        return readerSchema != null;
    }

    @Override
    public Map<String, String> keyLayout() {
        return readerSchema == null ? Map.of() : AvroKeyLayout.of(keySchema());
    }

    @Override
    public byte[] store(T value) {
        Schema schema = schemaOf(value);
        // Encoding refuses a value that does not fit its own schema.
        byte[] body = AvroBinary.encode(schema, value);
        if (!keys) {
            return StateSerde.withSchema(storedSchemas.get(schema, this::textToStore), body);
        }
        return AvroJson.canonical(keySchema(), schema.equals(keySchema()) ? value : asKey(schema, body));
    }

    @Override
    public T load(ByteBuffer stored) {
        if (keys) {
            return keyOf(PlainJson.MAPPER.readTree(
                    stored.array(), stored.arrayOffset() + stored.position(), stored.remaining()));
        }
        DatumReader<Object> reader = storedReaders.get(StateSerde.takeSchema(stored), text -> {
            Schema writer = parser().parse(new String(StateSerde.bytesOf(text), UTF_8));
            var unused = new AvroResolution(writer, readerFor(writer));
            return AvroBinary.reader(writer, readerFor(writer), model);
        });
        return requireNonNull(cast(AvroBinary.decode(reader, stored)));
    }

    @Override
    public T parseKey(String text) {
        return keyOf(PlainJson.ofKey(text, type != String.class));
    }

    private Schema keySchema() {
        return requireNonNull(readerSchema).get();
    }

    private Schema readerFor(Schema writer) {
        return readerSchema == null ? writer : readerSchema.get();
    }

    private T keyOf(JsonNode json) {
        return asKey(keySchema(), AvroBinary.encode(keySchema(), AvroJson.parse(keySchema(), json)));
    }

    private T asKey(Schema writer, byte[] body) {
        return requireNonNull(
                keyReaders.get(writer, this::resolving).apply(ByteBuffer.wrap(body)), "a key cannot be null");
    }

    private Function<ByteBuffer, @Nullable T> resolving(Schema writer) {
        AvroResolution resolution = new AvroResolution(writer, readerFor(writer));
        DatumReader<Object> reader = AvroBinary.reader(writer, readerFor(writer), model);
        if (!keys || !resolution.dropsFields()) {
            return body -> cast(AvroBinary.decode(reader, body));
        }
        DatumReader<Object> whole = AvroBinary.reader(writer, writer, AvroBinary.RAW);
        return body -> {
            resolution.lostField(AvroBinary.decode(whole, body)).ifPresent(field -> {
                throw new SerializationException(
                        "The key has the field " + field + ", which the schema that keys are read"
                                + " with lacks, so different keys would share a row. Start again with the new schema.");
            });
            return cast(AvroBinary.decode(reader, body));
        };
    }

    private @Nullable T cast(@Nullable Object read) {
        Object value =
                read instanceof Utf8 ? read.toString() : read instanceof ByteBuffer ? AvroJson.bytesOf(read) : read;
        if (value != null && !type.isInstance(value)) {
            throw new SerializationException("It is a " + value.getClass().getSimpleName() + ", not a "
                    + type.getSimpleName() + ". For a primitive type, use AvroSerdes.primitive.");
        }
        return type.cast(value);
    }

    private byte[] textToStore(Schema schema) {
        String text = schema.toString();
        return (readerSchema == null
                        ? text
                        : structureOf(PlainJson.MAPPER.readTree(text)).toString())
                .getBytes(UTF_8);
    }

    private static JsonNode structureOf(JsonNode schema) {
        if (schema instanceof ObjectNode object) {
            object.retain(STRUCTURE);
        }
        schema.forEach(AvroCodec::structureOf);
        return schema;
    }
}
