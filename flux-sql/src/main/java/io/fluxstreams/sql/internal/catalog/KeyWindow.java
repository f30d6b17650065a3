package io.fluxstreams.sql.internal.catalog;

import io.fluxstreams.window.Windowed;
import io.fluxstreams.window.WindowedSerdes;
import java.time.Duration;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * The window that ends each key of a windowed topic.
 *
 * @param size null for sessions
 */
public record KeyWindow(@Nullable Duration size) {
    public <K> Serde<Windowed<K>> serde(Serde<K> inner) {
        return size == null ? WindowedSerdes.session(inner) : WindowedSerdes.time(inner, size);
    }

    @Override
    public String toString() {
        return size == null ? "session windows" : "windows of " + size.toMillis() + " ms";
    }
}
