package io.fluxstreams.sql.type;

/**
 * A column of a row, or a field of a struct.
 *
 * @param name its exact name, which is in upper case unless it was quoted
 * @param type its type
 */
public record Field(String name, SqlType type) {
    @Override
    public String toString() {
        return "`" + name.replace("`", "``") + "` " + type;
    }
}
