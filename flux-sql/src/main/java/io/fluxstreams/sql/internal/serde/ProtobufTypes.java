package io.fluxstreams.sql.internal.serde;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import io.fluxstreams.schemas.internal.protobuf.ProtoFiles;
import io.fluxstreams.schemas.internal.protobuf.ProtobufJson;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The message that stands for some columns, and the reverse. Fields are numbered in the order of the columns. */
final class ProtobufTypes {
    static final String DECIMAL = "confluent.type.Decimal";

    private static final Map<String, SqlType> TEMPORALS = Map.of(
            "google.protobuf.Timestamp",
            SqlType.TIMESTAMP,
            "google.type.Date",
            SqlType.DATE,
            "google.type.TimeOfDay",
            SqlType.TIME);

    private final String nulls;
    private final Set<String> imports = new TreeSet<>();
    private int messages = 1;

    private ProtobufTypes(String nulls) {
        this.nulls = nulls;
    }

    static Descriptor messageOf(StructType columns, FormatSpec spec) {
        String nulls = spec.options().getOrDefault(BareProtobufFormat.NULLS, "").toUpperCase(Locale.ROOT);
        if (!nulls.matches("|OPTIONAL|WRAPPER")) {
            throw new IllegalArgumentException(BareProtobufFormat.NULLS + " is 'OPTIONAL' or 'WRAPPER'.");
        }
        String name = SchemaValues.fullName(spec, "ConnectDefault1");
        int dot = name.lastIndexOf('.');
        ProtobufTypes types = new ProtobufTypes(nulls);
        String message = types.message(name.substring(dot + 1), columns);
        return ProtoFiles.parse("syntax = \"proto3\";" + (dot < 0 ? "" : "package " + name.substring(0, dot) + ";")
                        + types.imports.stream()
                                .map(file -> "import \"" + file + ".proto\";")
                                .collect(Collectors.joining())
                        + message)
                .getMessageTypes()
                .get(0);
    }

    static SqlType typeOf(Descriptor message, int depth) {
        if (message.getFullName().equals(DECIMAL)) {
            throw new IllegalArgumentException("The scale of a decimal is not found from Protobuf. List the columns.");
        }
        SqlType temporal = temporalOf(message);
        if (temporal != null || ProtobufJson.isWrapper(message)) {
            return temporal != null ? temporal : typeOf(message.getFields().get(0), depth);
        }
        return new StructType(message.getFields().stream()
                .map(field -> new Field(field.getName(), typeOf(field, SchemaValues.deeper(depth))))
                .toList());
    }

    static SqlType typeOf(FieldDescriptor field, int depth) {
        if (field.isMapField()) {
            List<FieldDescriptor> parts = field.getMessageType().getFields();
            return new MapType(typeOf(parts.get(0), depth), typeOf(parts.get(1), depth));
        }
        SqlType single = singleTypeOf(field, depth);
        return field.isRepeated() ? new ArrayType(single) : single;
    }

    static SqlType singleTypeOf(FieldDescriptor field, int depth) {
        return switch (field.getType()) {
            case INT32, SINT32, SFIXED32 -> SqlType.INTEGER;
            case UINT32, FIXED32, INT64, SINT64, SFIXED64, UINT64, FIXED64 -> SqlType.BIGINT;
            case FLOAT, DOUBLE -> SqlType.DOUBLE;
            case BOOL -> SqlType.BOOLEAN;
            case STRING, ENUM -> SqlType.STRING;
            case BYTES -> SqlType.BYTES;
            case MESSAGE, GROUP -> typeOf(field.getMessageType(), depth);
        };
    }

    static @Nullable SqlType temporalOf(Descriptor message) {
        return TEMPORALS.get(message.getFullName());
    }

    private String message(String name, StructType columns) {
        StringBuilder body = new StringBuilder();
        for (int i = 0; i < columns.size(); i++) {
            SqlType type = columns.field(i).type();
            String declared;
            if (type instanceof ArrayType array) {
                declared = "repeated " + single(array.element(), body, false);
            } else if (type instanceof MapType map
                    && (SchemaValues.isWhole(map.key()) || map.key().equals(SqlType.STRING))) {
                declared = "map<" + single(map.key(), body, false) + ", " + single(map.value(), body, false) + ">";
            } else {
                declared = (nulls.equals("OPTIONAL") ? "optional " : "") + single(type, body, nulls.equals("WRAPPER"));
            }
            body.append(declared + " " + SchemaValues.fieldName(columns.field(i)) + " = " + (i + 1) + ";");
        }
        return "message " + name + " {" + body + "}";
    }

    /** The name of a type. A struct's message is added to the parent's body. */
    private String single(SqlType type, StringBuilder parent, boolean wrapped) {
        if (type instanceof StructType struct) {
            messages++;
            String name = "ConnectDefault" + messages;
            parent.append(message(name, struct));
            return name;
        }
        return switch (type.kind()) {
            case BOOLEAN -> scalar("bool", "Bool", wrapped);
            case INTEGER -> scalar("int32", "Int32", wrapped);
            case BIGINT -> scalar("int64", "Int64", wrapped);
            case DOUBLE -> scalar("double", "Double", wrapped);
            case STRING -> scalar("string", "String", wrapped);
            case BYTES -> scalar("bytes", "Bytes", wrapped);
            case DECIMAL -> imported("confluent/type/decimal", DECIMAL);
            case DATE -> imported("google/type/date", "google.type.Date");
            case TIME -> imported("google/type/timeofday", "google.type.TimeOfDay");
            case TIMESTAMP -> imported("google/protobuf/timestamp", "google.protobuf.Timestamp");
            default ->
                throw new IllegalArgumentException("Protobuf cannot hold a " + type + " here. Put a STRUCT around an"
                        + " array or a map that is inside another, and give maps keys of STRING, INTEGER or BIGINT.");
        };
    }

    private String scalar(String plain, String wrapper, boolean wrapped) {
        return wrapped ? imported("google/protobuf/wrappers", "google.protobuf." + wrapper + "Value") : plain;
    }

    private String imported(String file, String type) {
        imports.add(file);
        return "." + type;
    }
}
