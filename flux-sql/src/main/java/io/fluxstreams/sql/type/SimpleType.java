package io.fluxstreams.sql.type;

/** A type without parameters. The constants of {@link SqlType} are its only instances. */
record SimpleType(SqlType.Kind kind) implements SqlType {
    @Override
    public String toString() {
        return kind.name();
    }
}
