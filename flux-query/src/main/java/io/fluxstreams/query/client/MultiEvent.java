package io.fluxstreams.query.client;

import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableView;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One step of a subscription to several tables: an event of one of them, a new resume token, both, or a heartbeat. */
public final class MultiEvent {
    private final String table;
    private final @Nullable TableEvent<?, ?> event;
    private final @Nullable String token;

    MultiEvent(String table, @Nullable TableEvent<?, ?> event, @Nullable String token) {
        this.table = table;
        this.event = event;
        this.token = token;
    }

    /** Returns this step's event if it is of this view, which the {@link MultiWatch} was given; otherwise null. */
    @SuppressWarnings("unchecked") // That view decoded it.
    public <K, V> @Nullable TableEvent<K, V> event(TableView<K, V> view) {
        return view.name().equals(table) ? (TableEvent<K, V>) event : null;
    }

    /** Applies this step's event to a copy of a view's rows, as {@link TableEvent#applyTo} does, if it is of that view. */
    public <K, V> void applyTo(TableView<K, V> view, Map<K, V> copy) {
        TableEvent<K, V> own = event(view);
        if (own != null) {
            own.applyTo(copy);
        }
    }

    /** Returns the token that resumes all the tables after this step; null if the step has no new one. */
    public @Nullable String token() {
        return token;
    }

    @Override
    public String toString() {
        return table + ": " + (event == null ? "Progress" : event);
    }
}
