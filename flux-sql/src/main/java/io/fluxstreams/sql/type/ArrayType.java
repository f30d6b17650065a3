package io.fluxstreams.sql.type;

/**
 * A list of values.
 *
 * @param element the type of each
 */
public record ArrayType(SqlType element) implements SqlType {
    @Override
    public Kind kind() {
        return Kind.ARRAY;
    }

    @Override
    public String toString() {
        return "ARRAY<" + element + ">";
    }
}
