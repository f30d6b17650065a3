package io.fluxstreams.view;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * What a subscription follows, and where it begins. Immutable.
 *
 * <pre>{@code
 * counts.subscribe(Watch.of(Selection.prefix("flu")).resumeFrom(lastEventId));
 * counts.subscribe(Watch.<String>of(Selection.all()).changesOnly());
 * }</pre>
 *
 * @param <K> the type of the table's keys
 */
public final class Watch<K> {
    private final Selection<K> selection;
    private final boolean snapshot;
    private final @Nullable String token;

    private Watch(Selection<K> selection, boolean snapshot, @Nullable String token) {
        this.selection = selection;
        this.snapshot = snapshot;
        this.token = token;
    }

    /** Follows the selected rows, beginning with a snapshot of them. */
    public static <K> Watch<K> of(Selection<K> selection) {
        return new Watch<>(requireNonNull(selection, "selection"), true, null);
    }

    /** Leaves out the first snapshot. One is still sent, after a reset, if changes would otherwise be missed. */
    public Watch<K> changesOnly() {
        return new Watch<>(selection, false, token);
    }

    /**
     * Makes the subscription resumable, so that it has {@link TableEvent.Progress} events, and continues from the token
     * of one. Null or an empty token begins afresh. A token that is malformed, expired, or of another table or selection
     * gives a reset and a snapshot, never an error.
     */
    public Watch<K> resumeFrom(@Nullable String token) {
        return new Watch<>(selection, snapshot, token == null ? "" : token);
    }

    /** Returns the rows to follow. */
    public Selection<K> selection() {
        return selection;
    }

    /** Returns whether a subscription that begins afresh begins with a snapshot. */
    public boolean snapshot() {
        return snapshot;
    }

    /** Returns whether the subscription has {@link TableEvent.Progress} events. */
    public boolean resumable() {
        return token != null;
    }

    /** Returns the token to continue from, which is empty to begin afresh. */
    public String token() {
        return token == null ? "" : token;
    }
}
