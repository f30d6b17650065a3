package io.fluxstreams.query.client;

import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableView;
import java.util.Optional;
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

    /** Returns the event if it is of this table, which is one of the views that the {@link MultiWatch} was given. */
    @SuppressWarnings("unchecked") // That view decoded it.
    public <K, V> Optional<TableEvent<K, V>> of(TableView<K, V> view) {
        return view.name().equals(table) ? Optional.ofNullable((TableEvent<K, V>) event) : Optional.empty();
    }

    /** Returns the token that resumes all the tables after this step, if the step has a new one. */
    public Optional<String> token() {
        return Optional.ofNullable(token);
    }

    @Override
    public String toString() {
        return table + ": " + (event == null ? "Progress" : event);
    }
}
