package io.fluxstreams.sql.type;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The type of a {@link Row}: a struct, or the columns of a key, a value or a result.
 *
 * @param fields its fields in order, whose names differ
 */
public record StructType(List<Field> fields) implements SqlType {
    /** Refuses two fields of one name. */
    public StructType {
        fields = List.copyOf(fields);
        Set<String> names = new HashSet<>();
        for (Field field : fields) {
            if (!names.add(field.name())) {
                throw new IllegalArgumentException(
                        "The name `" + field.name() + "` is used twice. Rename one of them.");
            }
        }
    }

    /** The type with these fields. */
    public static StructType of(Field... fields) {
        return new StructType(List.of(fields));
    }

    /** The number of fields. */
    public int size() {
        return fields.size();
    }

    /** The field at a position, counted from 0. */
    public Field field(int index) {
        return fields.get(index);
    }

    /** The position of the field of exactly this name, or -1. */
    public int indexOf(String name) {
        for (int i = 0; i < fields.size(); i++) {
            if (fields.get(i).name().equals(name)) {
                return i;
            }
        }
        return -1;
    }

    @Override
    public Kind kind() {
        return Kind.STRUCT;
    }

    @Override
    public String toString() {
        return fields.stream().map(Field::toString).collect(Collectors.joining(", ", "STRUCT<", ">"));
    }
}
