package io.fluxstreams.schemas.internal.protobuf;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.fluxstreams.schemas.internal.registry.BoundedCache;
import io.fluxstreams.schemas.internal.registry.RegisteredSchema;
import io.fluxstreams.schemas.internal.registry.RegistryClient;
import io.fluxstreams.schemas.internal.registry.SchemaDraft;
import io.fluxstreams.schemas.internal.registry.SchemaType;
import io.fluxstreams.schemas.internal.serde.Lazy;
import io.fluxstreams.schemas.internal.serde.PlainJson;
import io.fluxstreams.schemas.internal.serde.SchemaCodec;
import io.fluxstreams.schemas.internal.serde.StateSerde;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;

/**
 * Protobuf messages. State holds their encoding, with maps in order. A value of a serde that reads any type has its
 * descriptors before that.
 */
public final class ProtobufCodec<T extends Message> implements SchemaCodec<T, Descriptor> {
    private final RegistryClient client;
    private final @Nullable Supplier<Message> prototype;
    private final boolean keys;
    private final BoundedCache<Descriptor, byte[]> storedTypes;
    private final BoundedCache<String, Message> storedPrototypes;

    private ProtobufCodec(RegistryClient client, @Nullable Supplier<Message> prototype, boolean keys) {
        this.client = client;
        this.prototype = prototype;
        this.keys = keys;
        this.storedTypes = client.newCache();
        this.storedPrototypes = client.newCache();
    }

    /** Without a prototype, {@code T} must be {@code DynamicMessage}. */
    public static <T extends Message> ProtobufCodec<T> of(RegistryClient client, @Nullable T prototype) {
        return new ProtobufCodec<>(client, prototype == null ? null : () -> prototype, false);
    }

    @Override
    public SchemaType type() {
        return SchemaType.PROTOBUF;
    }

    @Override
    public Descriptor schemaOf(T value) {
        return value.getDescriptorForType();
    }

    @Override
    public String nameOf(Descriptor schema) {
        return schema.getFullName();
    }

    @Override
    public SchemaDraft draftOf(Descriptor schema) {
        return ProtoFiles.draftOf(schema.getFile());
    }

    @Override
    public BodyWriter<T> writer(Descriptor schema, RegisteredSchema target) {
        Descriptor registered = ProtoFiles.find(
                        ProtoFiles.parse(client, target).getMessageTypes(), schema.getFullName())
                .orElseThrow(() -> new SerializationException(target + " has no message " + schema.getFullName()));
        return new BodyWriter<>(ProtoFiles.indexesOf(registered), ProtobufCodec::encode);
    }

    @Override
    public Function<ByteBuffer, @Nullable T> reader(RegisteredSchema writer, List<Integer> indexes) {
        Descriptor written = ProtoFiles.messageAt(ProtoFiles.parse(client, writer), indexes);
        Message reader = prototype == null ? DynamicMessage.getDefaultInstance(written) : prototype.get();
        // Almost any message can be parsed as any other, with wrong values.
        if (!written.getName().equals(reader.getDescriptorForType().getName())) {
            throw new SerializationException("It is a " + written.getFullName() + ", not a "
                    + reader.getDescriptorForType().getFullName()
                    + ". For a topic of several types, use ProtobufSerdes.dynamic.");
        }
        return body -> decode(reader, body);
    }

    @Override
    public Function<ByteBuffer, @Nullable T> latestReader(
            RegisteredSchema writer, List<Integer> indexes, Function<@Nullable String, RegisteredSchema> latest) {
        Descriptor written = ProtoFiles.messageAt(ProtoFiles.parse(client, writer), indexes);
        String name = written.getFullName();
        Message reader = DynamicMessage.getDefaultInstance(
                ProtoFiles.find(ProtoFiles.parse(client, latest.apply(name)).getMessageTypes(), name)
                        .orElse(written));
        return body -> decode(reader, body);
    }

    @Override
    public SchemaCodec<T, Descriptor> forKeys(@Nullable Supplier<RegisteredSchema> subjectSchema) {
        Supplier<Message> reader = prototype != null || subjectSchema == null
                ? prototype
                : new Lazy<>(() -> DynamicMessage.getDefaultInstance(
                        ProtoFiles.messageAt(ProtoFiles.parse(client, subjectSchema.get()), List.of(0))));
        return new ProtobufCodec<>(client, reader, true);
    }

    @Override
    public boolean hasReaderSchema() {
        return prototype != null;
    }

    @Override
    public byte[] store(T value) {
        if (prototype == null) {
            return StateSerde.withSchema(
                    storedTypes.get(value.getDescriptorForType(), ProtoFiles::pack), encode(value));
        }
        return keys ? encode(sorted(value)) : encode(value);
    }

    @Override
    public T load(ByteBuffer stored) {
        Message reader = prototype != null
                ? prototype.get()
                : storedPrototypes.get(
                        StateSerde.takeSchema(stored),
                        packed -> DynamicMessage.getDefaultInstance(ProtoFiles.unpack(StateSerde.bytesOf(packed))));
        return decode(reader, stored);
    }

    @Override
    public T parseKey(String text) {
        Message reader = requireNonNull(prototype).get();
        return decode(
                reader,
                ByteBuffer.wrap(
                        encode(ProtobufJson.parse(reader.newBuilderForType(), PlainJson.ofKey(text, true), 0))));
    }

    /** A dynamic message keeps its maps as lists, in the order that their writer chose. */
    private static Message sorted(Message message) {
        Message.Builder builder = message.toBuilder();
        message.getAllFields().forEach((field, value) -> {
            if (value instanceof Message inner) {
                builder.setField(field, sorted(inner));
            } else if (field.isRepeated() && field.getJavaType() == FieldDescriptor.JavaType.MESSAGE) {
                Stream<Message> items = ((List<?>) value).stream().map(item -> sorted((Message) item));
                builder.setField(
                        field,
                        (field.isMapField()
                                        ? items.sorted(Comparator.comparing(entry ->
                                                ProtobufJson.get(entry, 1).toString()))
                                        : items)
                                .toList());
            }
        });
        return builder.build();
    }

    private static byte[] encode(Message message) {
        byte[] bytes = new byte[message.getSerializedSize()];
        CodedOutputStream out = CodedOutputStream.newInstance(bytes);
        out.useDeterministicSerialization();
        try {
            message.writeTo(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes;
    }

    /** Fields that the reader does not know stay in the message, so keys that differ only in those stay apart. */
    @SuppressWarnings("unchecked") // A message's parser gives its own class.
    private T decode(Message reader, ByteBuffer body) {
        try {
            return (T) reader.getParserForType()
                    .parseFrom(body.array(), body.arrayOffset() + body.position(), body.remaining());
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }
}
