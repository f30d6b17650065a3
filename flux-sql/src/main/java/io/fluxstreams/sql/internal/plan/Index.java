package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.syntax.Name;
import java.util.List;
import java.util.stream.Collectors;

/** An index of CREATE INDEX: a copy of all the rows of a stored table, in the order of some columns. */
public record Index(String name, List<Part> parts) {
    /** One of its columns. */
    public record Part(Column column, boolean descending, boolean nullsFirst) {
        @Override
        public String toString() {
            return Name.quoted(column.name()) + (descending ? " DESC" : "") + (nullsFirst ? " NULLS FIRST" : "");
        }
    }

    @Override
    public String toString() {
        return Name.quoted(name) + parts.stream().map(Part::toString).collect(Collectors.joining(", ", " (", ")"));
    }
}
