package io.fluxstreams.view;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.internal.selection.SelectionCriteria;
import io.fluxstreams.table.Indexed;
import io.fluxstreams.window.Windowed;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Which rows of a table to read. Keys are compared in their serialized form. Immutable.
 *
 * <pre>{@code
 * counts.scan(Selection.prefix("flu"));
 * countsPerMinute.scan(Selection.key("flux").inWindows(noon, null));
 * }</pre>
 *
 * @param <K> the type of the table's keys
 */
public final class Selection<K> {
    static {
        SelectionCriteria.registerAccessor(Selection.class, selection -> selection.terms);
    }

    private final SelectionCriteria terms;

    private Selection(SelectionCriteria terms) {
        this.terms = terms;
    }

    /** Selects every row. */
    public static <K> Selection<K> all() {
        return range(null, null);
    }

    /** Selects one key. */
    public static <K> Selection<K> key(K key) {
        return keys(List.of(requireNonNull(key, "key")));
    }

    /** Selects these keys. */
    public static <K> Selection<K> keys(Collection<? extends K> keys) {
        return new Selection<>(new SelectionCriteria(List.copyOf(keys), null, null, null, null, null));
    }

    /** Selects the keys whose bytes begin with those of {@code prefix}, which suits strings and byte arrays. */
    public static <K> Selection<K> prefix(K prefix) {
        return new Selection<>(new SelectionCriteria(null, requireNonNull(prefix, "prefix"), null, null, null, null));
    }

    /** Selects the keys from one up to but excluding another. Null leaves an end open. */
    public static <K> Selection<K> range(@Nullable K from, @Nullable K to) {
        return new Selection<>(new SelectionCriteria(null, null, from, to, null, null));
    }

    /**
     * Selects, in a windowed table, those windows of these keys that start at or after {@code since} and before {@code
     * until}. Null leaves an end open.
     */
    public Selection<Windowed<K>> inWindows(@Nullable Instant since, @Nullable Instant until) {
        return new Selection<>(
                new SelectionCriteria(terms.keys(), terms.prefix(), terms.from(), terms.to(), since, until));
    }

    /**
     * Selects, in a secondary index, the rows that have these values. They are compared in the index's order, and a tuple
     * may lack its last elements.
     *
     * @param <R> the type of the indexed table's keys
     */
    public <R> Selection<Indexed<K, R>> inIndex() {
        return new Selection<>(terms);
    }
}
