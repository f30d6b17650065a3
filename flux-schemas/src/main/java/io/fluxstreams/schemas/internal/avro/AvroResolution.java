package io.fluxstreams.schemas.internal.avro;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.IndexedRecord;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;

/** What Avro's own rules would let pass in silence when data of one schema is read with another. */
final class AvroResolution {
    private final Schema writer;
    private final Set<List<String>> visited = new HashSet<>();
    private final List<String> dropped = new ArrayList<>();

    /** Refuses a change of a logical type, such as a decimal's scale, which would change the values. */
    AvroResolution(Schema writer, Schema reader) {
        this.writer = writer;
        compare(writer, reader, "");
    }

    boolean dropsFields() {
        return !dropped.isEmpty();
    }

    /** A field of a value of the writer's schema that the reader lacks, unless all such fields are null. */
    Optional<String> lostField(@Nullable Object value) {
        return dropped.stream()
                .filter(path -> !(value instanceof IndexedRecord record
                        && writer.getType() == Schema.Type.RECORD
                        && writer.getField(path) != null
                        && record.get(writer.getField(path).pos()) == null))
                .findFirst();
    }

    private void compare(Schema from, Schema to, String path) {
        if (from.isUnion()) {
            from.getTypes().forEach(branch -> compare(branch, to, path));
        } else if (to.isUnion()) {
            Stream.concat(
                            to.getTypes().stream()
                                    .filter(branch -> branch.getName().equals(from.getName())),
                            to.getTypes().stream()
                                    .filter(branch ->
                                            from.getType() == Schema.Type.INT && branch.getType() == Schema.Type.LONG))
                    .findFirst()
                    .ifPresent(branch -> compare(from, branch, path));
        } else if (from.getLogicalType() != null
                && to.getLogicalType() != null
                && !meaning(from).equals(meaning(to))) {
            throw new SerializationException("The " + (path.isEmpty() ? "value" : "field " + path) + " is a "
                    + meaning(from) + " in one schema and a " + meaning(to)
                    + " in the other. Give the changed field a new name.");
        } else if (from.getType() == to.getType()) {
            switch (from.getType()) {
                case RECORD -> compareFields(from, to, path);
                case ARRAY -> compare(from.getElementType(), to.getElementType(), path);
                case MAP -> compare(from.getValueType(), to.getValueType(), path);
                default -> {}
            }
        }
    }

    private void compareFields(Schema from, Schema to, String path) {
        if (!visited.add(List.of(from.getFullName(), to.getFullName()))) {
            return;
        }
        for (Schema.Field field : from.getFields()) {
            String inner = path.isEmpty() ? field.name() : path + "." + field.name();
            to.getFields().stream()
                    .filter(other ->
                            other.name().equals(field.name()) || other.aliases().contains(field.name()))
                    .findFirst()
                    .ifPresentOrElse(other -> compare(field.schema(), other.schema(), inner), () -> dropped.add(inner));
        }
    }

    private static String meaning(Schema schema) {
        LogicalType type = schema.getLogicalType();
        return type instanceof LogicalTypes.Decimal decimal ? "decimal of scale " + decimal.getScale() : type.getName();
    }
}
