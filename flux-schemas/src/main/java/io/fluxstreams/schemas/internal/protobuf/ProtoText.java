package io.fluxstreams.schemas.internal.protobuf;

import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.EnumDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.squareup.wire.schema.Location;
import com.squareup.wire.schema.internal.parser.EnumElement;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.OneOfElement;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import com.squareup.wire.schema.internal.parser.ProtoParser;
import com.squareup.wire.schema.internal.parser.TypeElement;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Turns the text of a {@code .proto} file into a descriptor. Options, services and extensions do not affect reading. */
final class ProtoText {
    private static final Pattern MAP = Pattern.compile("map<\\s*(\\w+)\\s*,\\s*([\\w.]+)\\s*>");
    private static final Set<String> SCALARS = Set.of(
            "double",
            "float",
            "int32",
            "int64",
            "uint32",
            "uint64",
            "sint32",
            "sint64",
            "fixed32",
            "fixed64",
            "sfixed32",
            "sfixed64",
            "bool",
            "string",
            "bytes");

    private ProtoText() {}

    static FileDescriptorProto parse(String text) {
        ProtoFileElement element = ProtoParser.Companion.parse(Location.get("schema.proto"), text);
        boolean proto3 = String.valueOf(element.getSyntax()).equals("proto3");
        FileDescriptorProto.Builder file = FileDescriptorProto.newBuilder().setSyntax(proto3 ? "proto3" : "proto2");
        if (element.getPackageName() != null) {
            file.setPackage(element.getPackageName());
        }
        file.addAllDependency(element.getImports());
        for (String name : element.getPublicImports()) {
            file.addPublicDependency(file.getDependencyCount()).addDependency(name);
        }
        for (TypeElement type : element.getTypes()) {
            if (type instanceof MessageElement message) {
                file.addMessageType(message(message, proto3));
            } else if (type instanceof EnumElement constants) {
                file.addEnumType(enumeration(constants));
            }
        }
        return file.build();
    }

    private static DescriptorProto message(MessageElement element, boolean proto3) {
        DescriptorProto.Builder message = DescriptorProto.newBuilder().setName(element.getName());
        for (TypeElement type : element.getNestedTypes()) {
            if (type instanceof MessageElement nested) {
                message.addNestedType(message(nested, proto3));
            } else if (type instanceof EnumElement constants) {
                message.addEnumType(enumeration(constants));
            }
        }
        element.getFields().forEach(field -> message.addField(field(field, message)));
        for (OneOfElement oneOf : element.getOneOfs()) {
            oneOf.getFields()
                    .forEach(field ->
                            message.addField(field(field, message).setOneofIndex(message.getOneofDeclCount())));
            message.addOneofDeclBuilder().setName(oneOf.getName());
        }
        for (int i = 0; proto3 && i < element.getFields().size(); i++) {
            if (labelOf(element.getFields().get(i)).equals("OPTIONAL")) {
                makeOptional(message, i);
            }
        }
        return message.build();
    }

    /** Gives a field of proto3 presence, which takes a oneof of its own. */
    static void makeOptional(DescriptorProto.Builder message, int field) {
        message.getFieldBuilder(field).setProto3Optional(true).setOneofIndex(message.getOneofDeclCount());
        message.addOneofDeclBuilder().setName("_" + message.getField(field).getName());
    }

    private static FieldDescriptorProto.Builder field(FieldElement element, DescriptorProto.Builder parent) {
        Matcher map = MAP.matcher(element.getType());
        if (map.matches()) {
            StringBuilder entry = new StringBuilder();
            Stream.of(element.getName().split("_", -1))
                    .filter(word -> !word.isEmpty())
                    .forEach(word ->
                            entry.append(Character.toUpperCase(word.charAt(0))).append(word, 1, word.length()));
            parent.addNestedTypeBuilder()
                    .setName(entry + "Entry")
                    .addField(field("key", 1, map.group(1)))
                    .addField(field("value", 2, map.group(2)))
                    .getOptionsBuilder()
                    .setMapEntry(true);
            return field(element.getName(), element.getTag(), entry + "Entry")
                    .setLabel(FieldDescriptorProto.Label.LABEL_REPEATED);
        }
        FieldDescriptorProto.Builder field = field(element.getName(), element.getTag(), element.getType());
        if (labelOf(element).equals("REPEATED") || labelOf(element).equals("REQUIRED")) {
            field.setLabel(FieldDescriptorProto.Label.valueOf("LABEL_" + labelOf(element)));
        }
        return element.getDefaultValue() == null ? field : field.setDefaultValue(element.getDefaultValue());
    }

    private static FieldDescriptorProto.Builder field(String name, int number, String type) {
        FieldDescriptorProto.Builder field = FieldDescriptorProto.newBuilder()
                .setName(name)
                .setNumber(number)
                .setLabel(FieldDescriptorProto.Label.LABEL_OPTIONAL);
        return SCALARS.contains(type)
                ? field.setType(FieldDescriptorProto.Type.valueOf("TYPE_" + type.toUpperCase(Locale.ROOT)))
                : field.setTypeName(type);
    }

    private static String labelOf(FieldElement field) {
        return field.getLabel() == null ? "" : field.getLabel().name();
    }

    private static EnumDescriptorProto enumeration(EnumElement element) {
        EnumDescriptorProto.Builder constants = EnumDescriptorProto.newBuilder().setName(element.getName());
        element.getConstants()
                .forEach(constant ->
                        constants.addValueBuilder().setName(constant.getName()).setNumber(constant.getTag()));
        return constants.build();
    }
}
