package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.KeyWindow;
import io.fluxstreams.sql.internal.plan.Inputs.Slot;
import io.fluxstreams.sql.internal.plan.Relation.KeyColumn;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.window.Windows;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What WINDOW means to the DSL. */
final class WindowClauses {
    private static final Duration DAY = Duration.ofHours(24);

    private WindowClauses() {}

    static Windows windows(Query.WindowClause clause, boolean isFinal) {
        return clause.at().locating(() -> withTimes(shape(clause), clause, isFinal));
    }

    static KeyWindow inKey(Query.WindowClause clause) {
        return new KeyWindow(
                (clause.type() == Query.WindowType.SESSION || clause.period() != null) ? null : clause.size());
    }

    /** What decides the windows' bounds. */
    static String form(Query.WindowClause clause) {
        return clause.type() + " " + clause.size() + " " + clause.advance()
                + (clause.period() == null ? "" : " " + clause.period() + " " + zone(clause))
                + (clause.processingTime() ? " processing time" : "");
    }

    /** A stream whose records have the times that the windows go by. */
    static Relation timed(Block block, Relation input, Query.WindowClause clause) {
        if (input.step().isTable()) {
            throw clause.at().error("A table cannot be aggregated in windows. Declare its topic as a stream.");
        }
        return clause.processingTime()
                ? input.then(new Step.Restamp(input.step(), block.names().of("clock")))
                : input;
    }

    /** Without aggregates, WINDOW gives each row the bounds of each window that it is in. */
    static Relation assigned(Block block, Relation given, Query.WindowClause clause) {
        if (clause.type() == Query.WindowType.SESSION || clause.type() == Query.WindowType.SLIDING) {
            throw clause.at()
                    .error("The bounds of " + clause.type()
                            + " windows depend on later rows, so they need an aggregate or GROUP BY.");
        }
        Relation input = timed(block, given, clause);
        block.dependOn(form(clause));
        List<Slot> slots = new ArrayList<>(input.slots());
        Column.WINDOW_BOUNDS.forEach(bound -> slots.add(block.inputs.addSynthetic(bound)));
        return new Relation(
                block.inputs, new Step.AssignWindows(input.step(), windows(clause, false)), slots, input.key());
    }

    /**
     * A windowed table as an ordinary one, which keeps its rows when their windows expire.
     *
     * @param key its key, or nothing if that is the same for all rows
     * @param alias that of the source whose columns the bounds are, if any
     */
    static Relation flattened(Block block, Relation input, List<KeyColumn> key, @Nullable Name alias, Span at) {
        Key old = input.step().key();
        List<SqlType> types = new ArrayList<>(key.isEmpty() ? List.of() : old.types());
        List<KeyColumn> columns = new ArrayList<>(key);
        for (Column bound : Column.WINDOW_BOUNDS.subList(
                0, Objects.requireNonNull(old.window()).size() == null ? 2 : 1)) {
            types.add(bound.type());
            columns.add(new KeyColumn(
                    List.of(new Expression.Reference(alias, new Name(bound.name(), at), at)), bound.name()));
        }
        return input.then(new Step.Flatten(
                        input.step(), Key.of(types, old.mayHoldNull()), block.store("windows", input.step())))
                .withKey(columns);
    }

    private static Windows shape(Query.WindowClause clause) {
        return switch (clause.type()) {
            case TUMBLING -> Windows.tumbling(clause.size());
            case HOPPING -> Windows.hopping(clause.size(), Objects.requireNonNull(clause.advance()));
            case SESSION -> Windows.session(clause.size());
            case SLIDING -> Windows.sliding(clause.size());
            case CALENDAR -> Windows.calendar(Objects.requireNonNull(clause.period()), zone(clause));
        };
    }

    private static ZoneId zone(Query.WindowClause clause) {
        try {
            return ZoneId.of(clause.zone() == null ? "UTC" : clause.zone());
        } catch (DateTimeException e) {
            throw clause.at()
                    .error("There is no time zone '" + clause.zone()
                            + "'. Write one such as 'Europe/Berlin' or '+01:00'.");
        }
    }

    private static Windows withTimes(Windows shape, Query.WindowClause clause, boolean isFinal) {
        Duration grace = clause.grace();
        if (grace == null) {
            // The default gives way to a shorter retention, which could not otherwise be kept.
            Duration open =
                    (clause.retention() != null && clause.retention().compareTo(DAY) < 0) ? clause.retention() : DAY;
            grace = (isFinal || clause.processingTime() || open.compareTo(clause.size()) < 0)
                    ? Duration.ZERO
                    : open.minus(clause.size());
        }
        Windows windows = shape.withGrace(grace);
        if (clause.retention() != null) {
            windows = windows.withRetention(clause.retention());
        } else if (windows.retention().compareTo(DAY) < 0) {
            windows = windows.withRetention(DAY);
        }
        return isFinal ? windows.finalResults() : windows;
    }
}
