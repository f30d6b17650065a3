package io.fluxstreams.sql.server.internal.statement;

import io.fluxstreams.sql.internal.catalog.Catalog;
import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Builds one entity of an answer of {@code /ksql}: ksqlDB's fields, and the same as a table for any client. */
final class Entity {
    static final JsonMapper JSON = JsonMapper.builder().build();

    final ObjectNode node = JSON.createObjectNode();

    private final ArrayNode warnings;
    private final ArrayNode rows;

    Entity(String type, Statement statement, String... columns) {
        node.put("@type", type).put("statementText", statement.at().text() + ";");
        warnings = node.putArray("warnings");
        ObjectNode table = node.putObject("table");
        table.set("columns", texts(List.of(columns)));
        rows = table.putArray("rows");
    }

    /** An entity whose table is a report of the session. */
    static Entity of(String type, Statement statement, List<Row> report) {
        String[] columns = report.stream()
                .limit(1)
                .flatMap(row -> row.type().fields().stream())
                .map(Field::name)
                .toArray(String[]::new);
        Entity entity = new Entity(type, statement, columns);
        report.forEach(row -> entity.row(row.toArray()));
        return entity;
    }

    Entity row(@Nullable Object... cells) {
        ArrayNode row = rows.addArray();
        for (Object cell : cells) {
            if (cell instanceof Number || cell instanceof Boolean) {
                row.add(JSON.<JsonNode>valueToTree(cell));
            } else {
                row.add(Objects.toString(cell, null));
            }
        }
        return this;
    }

    Entity warn(List<String> messages) {
        messages.forEach(message -> warnings.addObject().put("message", message));
        return this;
    }

    static ArrayNode texts(Collection<String> texts) {
        ArrayNode array = JSON.createArrayNode();
        texts.forEach(array::add);
        return array;
    }

    static ArrayNode fields(List<Column> columns) {
        ArrayNode fields = JSON.createArrayNode();
        for (Column column : columns) {
            ObjectNode field = field(column.field());
            if (column.role() == Column.Role.KEY || column.isHeader()) {
                field.put("type", column.isHeader() ? "HEADER" : "KEY").put("headerKey", column.header());
            }
            fields.add(field);
        }
        return fields;
    }

    /** A map's member is its value. */
    static ObjectNode schema(SqlType type) {
        ObjectNode schema = JSON.createObjectNode().put("type", type.kind().name());
        schema.putNull("fields").putNull("memberSchema");
        if (type instanceof StructType struct) {
            schema.putArray("fields")
                    .addAll(struct.fields().stream().map(Entity::field).toList());
        } else if (type instanceof DecimalType decimal) {
            schema.putObject("parameters").put("precision", decimal.precision()).put("scale", decimal.scale());
        } else {
            Catalog.parts(type).forEach(member -> schema.set("memberSchema", schema(member)));
        }
        return schema;
    }

    private static ObjectNode field(Field field) {
        return JSON.createObjectNode()
                .put("name", field.name())
                .put("sqlType", field.type().toString())
                .set("schema", schema(field.type()));
    }
}
