package io.fluxstreams.schemas.internal.avro;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.avro.LogicalType;
import org.apache.avro.Schema;

/**
 * What the {@linkplain AvroJson canonical form} of a key depends on besides its value: the names of the fields, the kind
 * of JSON that each is written as, and the default for which it is left out. The descriptions are stored and compared,
 * so their wording must not change.
 */
final class AvroKeyLayout {
    private final Map<String, String> parts = new TreeMap<>();

    /** The records that are being described, since one may contain itself. */
    private final Set<String> open = new HashSet<>();

    private AvroKeyLayout() {}

    static Map<String, String> of(Schema schema) {
        AvroKeyLayout layout = new AvroKeyLayout();
        layout.describe(schema, "key");
        return layout.parts;
    }

    private void describe(Schema given, String path) {
        List<Schema> choices = given.isUnion() ? AvroJson.choices(given) : List.of(given);
        if (choices.size() != 1) {
            parts.put("the type of " + path, "is a union");
            choices.forEach(branch -> describe(branch, path + "." + branch.getName()));
            return;
        }
        Schema schema = choices.get(0);
        parts.put("the type of " + path, "is " + kindOf(schema));
        switch (schema.getType()) {
            case RECORD -> describeFields(schema, path);
            case ARRAY -> describe(schema.getElementType(), path + "[]");
            case MAP -> describe(schema.getValueType(), path + "[]");
            default -> {}
        }
    }

    private void describeFields(Schema record, String path) {
        if (!open.add(record.getFullName())) {
            return;
        }
        for (Schema.Field field : record.getFields()) {
            String name = path + "." + field.name();
            parts.put(
                    "the field " + name,
                    isRequired(field) ? "has no default" : "has the default " + AvroJson.defaultText(field));
            field.aliases().stream()
                    .filter(alias -> record.getField(alias) == null)
                    .forEach(alias -> parts.put("the field " + path + "." + alias, "is renamed"));
            describe(field.schema(), name);
        }
        // Every stored key has these, so none may come or go.
        parts.put(
                "the fields of " + path + " without a default",
                record.getFields().stream()
                        .filter(AvroKeyLayout::isRequired)
                        .map(Schema.Field::name)
                        .sorted()
                        .collect(Collectors.joining(", ", "are [", "]")));
        open.remove(record.getFullName());
    }

    private static boolean isRequired(Schema.Field field) {
        return !field.schema().isNullable() && AvroJson.defaultText(field).equals("null");
    }

    private static String kindOf(Schema schema) {
        LogicalType logical = schema.getLogicalType();
        if (logical != null
                && schema.getType() != Schema.Type.STRING
                && AvroBinary.CONVERTING.getConversionFor(logical) != null) {
            return logical.getName();
        }
        return switch (schema.getType()) {
            case INT, LONG -> "a whole number";
            case FLOAT, DOUBLE -> "a floating-point number";
            case STRING, ENUM -> "text";
            case BYTES, FIXED -> "bytes";
            default -> schema.getType().getName();
        };
    }
}
