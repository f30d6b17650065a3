package io.fluxstreams.sql.type;

import io.fluxstreams.record.Immutable;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.annotation.JsonSerialize;

/**
 * The values of a key, of a record's value, of a result or of a struct. {@link SqlType} gives the Java class of each.
 * Two rows are equal if their values are, whatever their columns are called. Jackson writes a row as an object.
 */
@Immutable
@JsonSerialize(using = RowSerializer.class)
public final class Row {
    private final StructType type;
    private final @Nullable Object[] values;

    private Row(StructType type, @Nullable Object[] values) {
        if (values.length != type.size()) {
            throw new IllegalArgumentException(type + " needs " + type.size() + " values, not " + values.length + ".");
        }
        this.type = type;
        this.values = values;
    }

    /** A row with one value for each field. It keeps the array, so change neither that nor any value afterwards. */
    public static Row of(StructType type, @Nullable Object... values) {
        return new Row(type, values);
    }

    /** The names and types of the values. */
    public StructType type() {
        return type;
    }

    /** The number of values. */
    public int size() {
        return values.length;
    }

    /** The value at a position, counted from 0. */
    public @Nullable Object get(int index) {
        return values[index];
    }

    /** The value of the column of this name, or else of this name in upper case. */
    public @Nullable Object get(String name) {
        int index = type.indexOf(name);
        if (index < 0) {
            index = type.indexOf(name.toUpperCase(Locale.ROOT));
        }
        if (index < 0) {
            throw new IllegalArgumentException("There is no column `" + name + "` in " + type + ".");
        }
        return values[index];
    }

    /** The values in order. */
    public List<@Nullable Object> values() {
        return Collections.unmodifiableList(Arrays.asList(values));
    }

    /** A copy of the values. */
    public @Nullable Object[] toArray() {
        return Arrays.copyOf(values, values.length, Object[].class);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Row row && Arrays.equals(values, row.values);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(values);
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(", ", "{", "}");
        for (int i = 0; i < values.length; i++) {
            text.add(type.field(i).name() + "=" + values[i]);
        }
        return text.toString();
    }
}
