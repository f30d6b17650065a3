package io.fluxstreams.registry;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.InvalidProtocolBufferException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import tools.jackson.databind.JsonNode;

/**
 * Whether data of one schema can be read with another. Avro has its library's rules. For Protobuf descriptors and JSON
 * Schema there are only the main ones, and Protobuf text is not compared.
 */
final class Compatibility {
    private static final List<Set<String>> SAME_ON_THE_WIRE = List.of(
            Set.of("TYPE_INT32", "TYPE_INT64", "TYPE_UINT32", "TYPE_UINT64", "TYPE_BOOL", "TYPE_ENUM"),
            Set.of("TYPE_SINT32", "TYPE_SINT64"),
            Set.of("TYPE_STRING", "TYPE_BYTES"),
            Set.of("TYPE_FIXED32", "TYPE_SFIXED32"),
            Set.of("TYPE_FIXED64", "TYPE_SFIXED64"));

    private final Function<JsonNode, StoredSchema> references;

    Compatibility(Function<JsonNode, StoredSchema> references) {
        this.references = references;
    }

    /** Throws if the text is not a schema of its type. */
    void validate(StoredSchema schema) {
        schema.references().forEach(reference -> requireNonNull(references.apply(reference)));
        switch (schema.type()) {
            case "AVRO" -> avro(schema, new Schema.Parser(), new HashSet<>());
            case "JSON" -> Subjects.JSON.readTree(schema.text());
            case "PROTOBUF" -> messages(schema);
            default -> throw new IllegalArgumentException("Unknown schema type " + schema.type());
        }
    }

    List<String> problems(StoredSchema reader, StoredSchema writer) {
        List<String> problems = new ArrayList<>();
        if (!reader.type().equals(writer.type())) {
            problems.add("The schema's type has changed.");
        } else if (reader.type().equals("AVRO")) {
            SchemaCompatibility.checkReaderWriterCompatibility(
                            avro(reader, new Schema.Parser(), new HashSet<>()),
                            avro(writer, new Schema.Parser(), new HashSet<>()))
                    .getResult()
                    .getIncompatibilities()
                    .forEach(found -> problems.add(
                            found.getType() + " at " + found.getLocation() + ": " + found.getMessage() + "."));
        } else if (reader.type().equals("JSON")) {
            json(Subjects.JSON.readTree(reader.text()), Subjects.JSON.readTree(writer.text()), "#", problems);
        } else if (!messages(reader).isEmpty()) {
            protobuf(messages(reader), messages(writer), problems);
        }
        return problems;
    }

    private Schema avro(StoredSchema schema, Schema.Parser parser, Set<Integer> parsed) {
        for (JsonNode reference : schema.references()) {
            StoredSchema target = references.apply(reference);
            if (parsed.add(target.id())) {
                avro(target, parser, parsed);
            }
        }
        return parser.parse(schema.text());
    }

    private static List<DescriptorProto> messages(StoredSchema schema) {
        try {
            return schema.text().contains("{")
                    ? List.of()
                    : FileDescriptorProto.parseFrom(Base64.getDecoder().decode(schema.text()))
                            .getMessageTypeList();
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    private static void protobuf(List<DescriptorProto> readers, List<DescriptorProto> writers, List<String> problems) {
        for (DescriptorProto writer : writers) {
            DescriptorProto reader = readers.stream()
                    .filter(message -> message.getName().equals(writer.getName()))
                    .findFirst()
                    .orElse(null);
            if (reader == null) {
                if (!writer.getOptions().getMapEntry()) {
                    problems.add("MESSAGE_REMOVED at " + writer.getName() + ".");
                }
                continue;
            }
            for (FieldDescriptorProto old : writer.getFieldList()) {
                reader.getFieldList().stream()
                        .filter(field -> field.getNumber() == old.getNumber() && field.getType() != old.getType())
                        .filter(field -> SAME_ON_THE_WIRE.stream()
                                .noneMatch(
                                        kinds -> kinds.contains(field.getType().name())
                                                && kinds.contains(old.getType().name())))
                        .forEach(field -> problems.add(
                                "FIELD_KIND_CHANGED at " + writer.getName() + "/" + field.getNumber() + "."));
            }
            protobuf(reader.getNestedTypeList(), writer.getNestedTypeList(), problems);
        }
    }

    private static void json(JsonNode reader, JsonNode writer, String path, List<String> problems) {
        Set<String> allowed = types(reader);
        if (allowed.contains("number")) {
            allowed.add("integer");
        }
        if (!allowed.isEmpty() && !allowed.containsAll(types(writer))) {
            problems.add("TYPE_CHANGED at " + path + ".");
        }
        reader.path("required")
                .valueStream()
                .filter(name -> writer.path("required").valueStream().noneMatch(name::equals))
                .forEach(name -> problems.add("REQUIRED_ATTRIBUTE_ADDED at " + path + "/" + name.asString() + "."));
        writer.path("properties")
                .forEachEntry((name, property) ->
                        json(reader.path("properties").path(name), property, path + "/" + name, problems));
    }

    private static Set<String> types(JsonNode schema) {
        Set<String> types = new HashSet<>();
        JsonNode type = schema.path("type");
        (type.isString() ? Stream.of(type) : type.valueStream()).forEach(name -> types.add(name.asString()));
        schema.path("oneOf").forEach(branch -> types.addAll(types(branch)));
        return types;
    }
}
