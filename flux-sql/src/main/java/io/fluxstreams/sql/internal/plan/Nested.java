package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Encoding;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.catalog.TimestampColumn;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.type.StructType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A planned subquery, view or union. Its rows have all its columns.
 *
 * @param time the position of a column that has the records' timestamps, or -1
 * @param fingerprint differs whenever its rows may
 */
record Nested(Step step, List<String> names, List<KeyPart> key, int time, String fingerprint) {
    /** A column of the key: the positions of the columns that have its value, and a name for it. */
    record KeyPart(List<Integer> columns, String label) {}

    /** With other names for its first columns. */
    Nested renamed(List<Name> given) {
        List<String> others = new ArrayList<>(names);
        for (int i = 0; i < given.size(); i++) {
            if (i == names.size()) {
                throw given.get(i).at().error("There are more names here than the query has columns.");
            }
            others.set(i, given.get(i).text());
        }
        for (Name name : given) {
            if (Collections.frequency(others, name.text()) > 1) {
                throw name.at().error("Two columns are called " + name + ". Give one another name.");
            }
        }
        return new Nested(step, others, key, time, fingerprint + others);
    }

    /** What it looks like to the query that reads it. */
    Source shape(String name) {
        StructType row = step.row();
        return new Source(
                name,
                step.isTable() ? Statement.Kind.TABLE : Statement.Kind.STREAM,
                IntStream.range(0, names.size())
                        .mapToObj(i -> Column.of(names.get(i), row.field(i).type(), Column.Role.VALUE))
                        .toList(),
                null,
                Encoding.of(Encoding.NONE),
                Encoding.of(Encoding.NONE),
                null,
                time < 0 ? null : new TimestampColumn(names.get(time), null),
                true);
    }
}
