package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.schemas.internal.registry.RegisteredSchema;
import io.fluxstreams.schemas.internal.registry.RegistryClient;
import io.fluxstreams.schemas.internal.registry.SchemaDraft;
import io.fluxstreams.schemas.internal.registry.SchemaType;
import io.fluxstreams.schemas.internal.serde.PlainJson;
import io.fluxstreams.schemas.internal.serde.SchemaCodec;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The format JSON_SR. Its bodies are those of the format JSON, and its schemas mark types as Kafka Connect's do. */
final class JsonSchemaRows implements RowSchemas {
    private static final String CONNECT = ConnectValues.CONNECT;
    private static final Map<String, SqlType> TEMPORALS = Map.of(
            CONNECT + "Date", SqlType.DATE, CONNECT + "Time", SqlType.TIME, CONNECT + "Timestamp", SqlType.TIMESTAMP);

    /** A part of a schema, with the document that its local references point into. */
    private record Part(JsonNode json, JsonNode document, Map<String, RegisteredSchema> references) {
        static Part of(RegistryClient client, RegisteredSchema schema) {
            JsonNode json = PlainJson.MAPPER.readTree(schema.text());
            return new Part(json, json, client.references(schema)).resolved(0);
        }

        Part child(JsonNode child) {
            return new Part(child, document, references).resolved(0);
        }

        Part property(String name) {
            return child(json.path("properties").path(name));
        }

        /** Kafka Connect puts the name of its schema here. */
        String title() {
            return json.path("title").asString("");
        }

        Collection<String> properties() {
            return json.path("properties").propertyNames();
        }

        /** Follows references, and leaves out the choice of null. */
        private Part resolved(int depth) {
            if (json.has("$ref")) {
                String[] target = json.get("$ref").asString().split("#", 2);
                RegisteredSchema other = references.get(target[0]);
                JsonNode root =
                        target[0].isEmpty() ? document : PlainJson.MAPPER.readTree(other == null ? "{}" : other.text());
                return new Part(target.length == 1 ? root : root.at(target[1]), root, references)
                        .resolved(SchemaValues.deeper(depth));
            }
            List<JsonNode> choices = json.path(json.has("oneOf") ? "oneOf" : "anyOf")
                    .valueStream()
                    .filter(choice -> !choice.path("type").toString().equals("\"null\""))
                    .toList();
            return choices.size() == 1
                    ? new Part(choices.get(0), document, references).resolved(SchemaValues.deeper(depth))
                    : this;
        }
    }

    private record Hints(Part part, @Override boolean isKey) implements JsonSchemaHints {
        @Override
        public JsonSchemaHints field(String column) {
            return new Hints(
                    part.property(SchemaValues.match(part.properties(), name -> name, column)
                            .orElse(column)),
                    isKey);
        }

        @Override
        public JsonSchemaHints element() {
            return new Hints(
                    part.child(part.json().path(part.json().has("items") ? "items" : "additionalProperties")), isKey);
        }

        @Override
        public JsonReader single(SqlType type, JsonReader usual) {
            return ConnectValues.reader(
                    part.title(),
                    part.json().path("connect.parameters").path("scale").asInt(0),
                    type,
                    isKey,
                    usual);
        }
    }

    @Override
    public SchemaType type() {
        return SchemaType.JSON;
    }

    @Override
    public SchemaDraft draft(SqlType type, FormatSpec spec) {
        ObjectNode schema = schemaOf(type);
        if (spec.options().containsKey(SchemaFormat.FULL_NAME)) {
            schema.put("title", spec.options().get(SchemaFormat.FULL_NAME));
        }
        return new SchemaDraft(SchemaType.JSON, schema.toString(), Map.of());
    }

    @Override
    public SqlType typeOf(RegistryClient client, RegisteredSchema schema, FormatSpec spec, @Nullable String field) {
        Part root = Part.of(client, schema);
        if (field != null && !root.properties().contains(field)) {
            throw new IllegalArgumentException("The schema has no field '" + field + "'. Remove VALUE_ENVELOPE.");
        }
        return typeOf(field == null ? root : root.property(field), 0);
    }

    @Override
    public boolean isRecord(RegistryClient client, RegisteredSchema schema) {
        return !Part.of(client, schema).properties().isEmpty();
    }

    @Override
    public Function<ByteBuffer, @Nullable Object> reader(
            RegistryClient client, RegisteredSchema schema, List<Integer> indexes, SqlType type, boolean key) {
        if (key && type instanceof StructType struct) {
            SchemaValues.unmatched(Part.of(client, schema).properties(), name -> name, struct).stream()
                    .findFirst()
                    .ifPresent(name -> {
                        throw SchemaValues.missingKeyColumn(name);
                    });
        }
        JsonReader json = JsonReader.of(type, new Hints(Part.of(client, schema), key));
        return body -> JsonFormat.read(
                json,
                Arrays.copyOfRange(
                        body.array(), body.arrayOffset() + body.position(), body.arrayOffset() + body.limit()));
    }

    @Override
    public SchemaCodec.BodyWriter<Object> writer(
            RegistryClient client, RegisteredSchema schema, SqlType type, FormatSpec spec) {
        SqlType named = namedAsIn(Part.of(client, schema), type);
        StructType holder = StructType.of(new Field("VALUE", named));
        Serializer<Row> json = bare(named, spec.isKey()).serializer();
        return new SchemaCodec.BodyWriter<>(List.of(), value -> json.serialize("", Row.of(holder, value)));
    }

    private static Serde<Row> bare(SqlType type, boolean key) {
        StructType holder = StructType.of(new Field("VALUE", type));
        return new JsonFormat()
                .serde(
                        key
                                ? FormatSpec.ofKey("", holder)
                                : FormatSpec.ofValue("", holder).withWrapSingleValue(false));
    }

    private static SqlType namedAsIn(Part schema, SqlType type) {
        if (type.kind().isTemporal() && ConnectValues.isFinerThanMillis(schema.title())) {
            throw new IllegalArgumentException(
                    "a " + type + " cannot be written as " + schema.title() + ". Declare its column as BIGINT");
        }
        if (type instanceof StructType struct) {
            return new StructType(struct.fields().stream()
                    .map(column -> SchemaValues.match(schema.properties(), name -> name, column.name())
                            .map(name -> new Field(name, namedAsIn(schema.property(name), column.type())))
                            .orElseThrow(() -> SchemaValues.missingField(column)))
                    .toList());
        } else if (type instanceof ArrayType array) {
            return new ArrayType(namedAsIn(schema.child(schema.json().path("items")), array.element()));
        }
        return type instanceof MapType map
                ? new MapType(
                        map.key(), namedAsIn(schema.child(schema.json().path("additionalProperties")), map.value()))
                : type;
    }

    private static ObjectNode schemaOf(SqlType type) {
        ObjectNode schema = PlainJson.MAPPER.createObjectNode();
        if (type instanceof StructType struct) {
            // Closed, because a registry refuses a new property where any was allowed before.
            ObjectNode properties = schema.put("type", "object")
                    .put("additionalProperties", false)
                    .putObject("properties");
            struct.fields().forEach(column -> properties.set(column.name(), optional(column.type())));
        } else if (type instanceof ArrayType array) {
            schema.put("type", "array").set("items", optional(array.element()));
        } else if (type instanceof MapType map) {
            schema.put("type", "object").put("connect.type", "map").set("additionalProperties", optional(map.value()));
        } else if (type instanceof DecimalType decimal) {
            schema.put("type", "number")
                    .put("title", ConnectValues.DECIMAL)
                    .put("connect.type", "bytes")
                    .putObject("connect.parameters")
                    .put("scale", String.valueOf(decimal.scale()))
                    .put("connect.decimal.precision", String.valueOf(decimal.precision()));
        } else {
            switch (type.kind()) {
                case BOOLEAN -> schema.put("type", "boolean");
                case STRING -> schema.put("type", "string");
                case BYTES -> schema.put("type", "string").put("connect.type", "bytes");
                case DOUBLE -> schema.put("type", "number").put("connect.type", "float64");
                case BIGINT, TIMESTAMP -> schema.put("type", "integer").put("connect.type", "int64");
                default -> schema.put("type", "integer").put("connect.type", "int32");
            }
            TEMPORALS.forEach((title, temporal) -> {
                if (temporal.equals(type)) {
                    schema.put("title", title);
                }
            });
        }
        return schema;
    }

    private static ObjectNode optional(SqlType type) {
        ObjectNode schema = PlainJson.MAPPER.createObjectNode();
        schema.putArray("oneOf")
                .add(PlainJson.MAPPER.createObjectNode().put("type", "null"))
                .add(schemaOf(type));
        return schema;
    }

    /** What has no single type is a STRING, which holds its JSON. */
    private static SqlType typeOf(Part schema, int depth) {
        JsonNode json = schema.json();
        int next = SchemaValues.deeper(depth);
        String title = schema.title();
        String connect = json.path("connect.type").asString("");
        if (title.equals(ConnectValues.DECIMAL)) {
            JsonNode parameters = json.path("connect.parameters");
            return new DecimalType(
                    parameters.path("connect.decimal.precision").asInt(64),
                    parameters.path("scale").asInt(0));
        }
        JsonNode declared = json.path("type");
        List<String> types = (declared.isString() ? Stream.of(declared) : declared.valueStream())
                .map(JsonNode::asString)
                .filter(name -> !name.equals("null"))
                .toList();
        if (!schema.properties().isEmpty()) {
            return new StructType(schema.properties().stream()
                    .map(name -> new Field(name, typeOf(schema.property(name), next)))
                    .toList());
        }
        return switch (types.size() == 1 ? types.get(0) : "") {
            case "boolean" -> SqlType.BOOLEAN;
            case "integer" ->
                Objects.requireNonNullElse(
                        ConnectValues.temporalType(title),
                        connect.matches("int(8|16|32)") ? SqlType.INTEGER : SqlType.BIGINT);
            case "number" -> SqlType.DOUBLE;
            case "array" -> new ArrayType(typeOf(schema.child(json.path("items")), next));
            case "object" -> new MapType(SqlType.STRING, typeOf(schema.child(json.path("additionalProperties")), next));
            default -> connect.equals("bytes") ? SqlType.BYTES : SqlType.STRING;
        };
    }
}
