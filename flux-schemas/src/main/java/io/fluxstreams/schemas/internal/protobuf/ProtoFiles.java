package io.fluxstreams.schemas.internal.protobuf;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.protobuf.AnyProto;
import com.google.protobuf.ApiProto;
import com.google.protobuf.ByteString;
import com.google.protobuf.DescriptorProtos;
import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DurationProto;
import com.google.protobuf.EmptyProto;
import com.google.protobuf.FieldMaskProto;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.SourceContextProto;
import com.google.protobuf.StructProto;
import com.google.protobuf.TimestampProto;
import com.google.protobuf.TypeProto;
import com.google.protobuf.WrappersProto;
import io.fluxstreams.schemas.internal.registry.RegisteredSchema;
import io.fluxstreams.schemas.internal.registry.RegistryClient;
import io.fluxstreams.schemas.internal.registry.SchemaDraft;
import io.fluxstreams.schemas.internal.registry.SchemaType;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;

/** Converts between descriptors and what a registry or a store keeps of them. */
public final class ProtoFiles {
    /** The files that registries know without a reference, as far as messages have fields of their types. */
    private static final Map<String, FileDescriptor> BUILT_IN = Stream.of(
                    AnyProto.getDescriptor(),
                    ApiProto.getDescriptor(),
                    DescriptorProtos.getDescriptor(),
                    DurationProto.getDescriptor(),
                    EmptyProto.getDescriptor(),
                    FieldMaskProto.getDescriptor(),
                    SourceContextProto.getDescriptor(),
                    StructProto.getDescriptor(),
                    TimestampProto.getDescriptor(),
                    TypeProto.getDescriptor(),
                    WrappersProto.getDescriptor(),
                    builtIn(
                            "confluent/type/decimal.proto",
                            "confluent.type",
                            "Decimal",
                            "bytes value = 1; uint32 precision = 2; int32 scale = 3;"),
                    builtIn(
                            "google/type/date.proto",
                            "google.type",
                            "Date",
                            "int32 year = 1; int32 month = 2; int32 day = 3;"),
                    builtIn(
                            "google/type/money.proto",
                            "google.type",
                            "Money",
                            "string currency_code = 1; int64 units = 2; int32 nanos = 3;"),
                    builtIn(
                            "google/type/latlng.proto",
                            "google.type",
                            "LatLng",
                            "double latitude = 1; double longitude = 2;"),
                    builtIn(
                            "google/type/timeofday.proto",
                            "google.type",
                            "TimeOfDay",
                            "int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4;"))
            .collect(Collectors.toUnmodifiableMap(FileDescriptor::getName, file -> file));

    private ProtoFiles() {}

    /** A registered schema, with the files that it imports. */
    public static FileDescriptor parse(RegistryClient client, RegisteredSchema schema) {
        Map<String, FileDescriptor> files = new HashMap<>(BUILT_IN);
        client.references(schema)
                .forEach((name, imported) -> files.put(
                        name,
                        build(proto(imported.text()).toBuilder().setName(name).build(), files)));
        return build(proto(schema.text()), files);
    }

    /** The text of a file that imports only built-in ones. */
    public static FileDescriptor parse(String text) {
        return build(proto(text), BUILT_IN);
    }

    /** A file as Base64 of its descriptor, which registries take in place of its text. */
    public static SchemaDraft draftOf(FileDescriptor file) {
        Map<String, SchemaDraft> imports = new LinkedHashMap<>();
        for (FileDescriptor imported : file.getDependencies()) {
            if (!imported.getName().matches("(google/(protobuf|type)|confluent)/.*")) {
                imports.put(imported.getName(), draftOf(imported));
            }
        }
        return new SchemaDraft(
                SchemaType.PROTOBUF,
                Base64.getEncoder().encodeToString(resolved(file).toByteArray()),
                imports);
    }

    /** The message that some indexes lead to. The types that stand for maps do not count. */
    public static Descriptor messageAt(FileDescriptor file, List<Integer> indexes) {
        Descriptor message = null;
        for (int index : indexes) {
            List<Descriptor> declared = declared(file, message);
            if (index < 0 || index >= declared.size()) {
                throw new IllegalArgumentException("it has no message at the indexes " + indexes);
            }
            message = declared.get(index);
        }
        return requireNonNull(message);
    }

    public static List<Integer> indexesOf(Descriptor message) {
        Descriptor parent = message.getContainingType();
        List<Integer> indexes = parent == null ? new ArrayList<>() : indexesOf(parent);
        indexes.add(declared(message.getFile(), parent).indexOf(message));
        return indexes;
    }

    public static Optional<Descriptor> find(List<Descriptor> messages, String fullName) {
        return messages.stream()
                .flatMap(message -> message.getFullName().equals(fullName)
                        ? Stream.of(message)
                        : find(message.getNestedTypes(), fullName).stream())
                .findFirst();
    }

    /** A message type for a store: its full name, a line feed, and a {@code FileDescriptorSet} that ends in its file. */
    static byte[] pack(Descriptor message) {
        Map<String, FileDescriptorProto> files = new LinkedHashMap<>();
        addImports(message.getFile(), files);
        return ByteString.copyFromUtf8(message.getFullName() + "\n")
                .concat(FileDescriptorSet.newBuilder()
                        .addAllFile(files.values())
                        .addFile(message.getFile().toProto())
                        .build()
                        .toByteString())
                .toByteArray();
    }

    static Descriptor unpack(byte[] bytes) {
        int end = 0;
        while (bytes[end] != '\n') {
            end++;
        }
        Map<String, FileDescriptor> files = new HashMap<>(BUILT_IN);
        FileDescriptor last = null;
        try {
            for (FileDescriptorProto file : FileDescriptorSet.parser()
                    .parseFrom(bytes, end + 1, bytes.length - end - 1)
                    .getFileList()) {
                last = build(file, files);
                files.put(file.getName(), last);
            }
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalArgumentException("its schema is damaged", e);
        }
        return find(requireNonNull(last).getMessageTypes(), new String(bytes, 0, end, UTF_8))
                .orElseThrow();
    }

    private static void addImports(FileDescriptor file, Map<String, FileDescriptorProto> files) {
        for (FileDescriptor imported : file.getDependencies()) {
            if (!BUILT_IN.containsKey(imported.getName()) && !files.containsKey(imported.getName())) {
                addImports(imported, files);
                files.put(imported.getName(), imported.toProto());
            }
        }
    }

    private static List<Descriptor> declared(FileDescriptor file, @Nullable Descriptor parent) {
        return parent == null
                ? file.getMessageTypes()
                : parent.getNestedTypes().stream()
                        .filter(nested -> !nested.getOptions().getMapEntry())
                        .toList();
    }

    private static FileDescriptorProto proto(String text) {
        // Base64 has neither, and a file's text has at least one.
        if (text.contains(";") || text.contains("{")) {
            return ProtoText.parse(text);
        }
        try {
            return FileDescriptorProto.parseFrom(Base64.getDecoder().decode(text));
        } catch (InvalidProtocolBufferException e) {
            throw new SerializationException("A Protobuf schema is neither text nor a descriptor.", e);
        }
    }

    /** An import that is not found may be for options alone. If a field needs it, that type's contents stay unread. */
    private static FileDescriptor build(FileDescriptorProto file, Map<String, FileDescriptor> known) {
        FileDescriptor[] imports = file.getDependencyList().stream()
                .map(known::get)
                .filter(Objects::nonNull)
                .toArray(FileDescriptor[]::new);
        try {
            return FileDescriptor.buildFrom(file, imports, imports.length < file.getDependencyCount());
        } catch (DescriptorValidationException e) {
            throw new SerializationException("A Protobuf schema is not valid: " + e.getMessage(), e);
        }
    }

    /** Text leaves types to be resolved, but other languages want them as {@code protoc} gives them. */
    private static FileDescriptorProto resolved(FileDescriptor file) {
        FileDescriptorProto.Builder proto = file.toProto().toBuilder();
        file.getMessageTypes().forEach(message -> resolve(message, proto.getMessageTypeBuilder(message.getIndex())));
        return (file.getName().isEmpty() ? proto.setName("default.proto") : proto).build();
    }

    private static void resolve(Descriptor message, DescriptorProto.Builder proto) {
        message.getNestedTypes().forEach(nested -> resolve(nested, proto.getNestedTypeBuilder(nested.getIndex())));
        for (FieldDescriptor field : message.getFields()) {
            FieldDescriptorProto.Builder builder = proto.getFieldBuilder(field.getIndex());
            if (!builder.hasType()) {
                boolean isEnum = field.getType() == FieldDescriptor.Type.ENUM;
                builder.setType(field.getType().toProto())
                        .setTypeName("."
                                + (isEnum
                                        ? field.getEnumType().getFullName()
                                        : field.getMessageType().getFullName()));
            }
        }
    }

    private static FileDescriptor builtIn(String file, String packageName, String message, String fields) {
        String text = "syntax = \"proto3\"; package " + packageName + "; message " + message + " { " + fields + " }";
        return build(ProtoText.parse(text).toBuilder().setName(file).build(), Map.of());
    }
}
