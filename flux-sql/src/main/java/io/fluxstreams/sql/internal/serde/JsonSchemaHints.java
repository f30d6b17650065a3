package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.type.SqlType;

/** What a schema says of a JSON value, beyond what its text and its column's type do. Asked once, when a reader is made. */
interface JsonSchemaHints {
    /** For plain JSON. */
    JsonSchemaHints NONE = new JsonSchemaHints() {};

    /** Those of the property that a column reads. */
    default JsonSchemaHints field(String column) {
        return this;
    }

    /** Those of an array's elements, or a map's values. */
    default JsonSchemaHints element() {
        return this;
    }

    /** Whether the value is a key or part of one, so that nothing of it may be left out or rounded. */
    default boolean isKey() {
        return false;
    }

    /** The reader of a type that is not nested. */
    default JsonReader single(SqlType type, JsonReader usual) {
        return usual;
    }
}
