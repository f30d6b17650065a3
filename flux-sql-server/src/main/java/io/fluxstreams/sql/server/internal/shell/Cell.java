package io.fluxstreams.sql.server.internal.shell;

import org.jspecify.annotations.Nullable;

/** A value of a result. Numbers, arrays and objects keep the server's spelling, so no digit is lost. */
record Cell(Kind kind, String text) {
    static final Cell NULL = new Cell(Kind.NULL, "NULL");

    enum Kind {
        NULL,
        NUMBER,
        TEXT,
        /** A boolean, an array or an object. */
        JSON
    }

    static Cell of(@Nullable String text) {
        return text == null ? NULL : new Cell(Kind.TEXT, text);
    }
}
