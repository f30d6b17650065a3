package io.fluxstreams.sql.type;

/**
 * Values by key.
 *
 * @param key the type of the keys
 * @param value the type of the values
 */
public record MapType(SqlType key, SqlType value) implements SqlType {
    @Override
    public Kind kind() {
        return Kind.MAP;
    }

    @Override
    public String toString() {
        return "MAP<" + key + ", " + value + ">";
    }
}
