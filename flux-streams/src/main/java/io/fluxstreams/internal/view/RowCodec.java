package io.fluxstreams.internal.view;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.SerdeTraits;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.selection.SelectionCriteria;
import io.fluxstreams.internal.store.IndexKeys;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.store.ViewSpec;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.state.KeyRange;
import io.fluxstreams.window.Window;
import io.fluxstreams.window.Windowed;
import java.util.HexFormat;
import java.util.List;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** Converts between a table's objects and its bytes. The serdes are the user's, so any method may block. */
public final class RowCodec {
    private final TableSpec<Object, Object, Object> spec;
    private final String name;
    private final Serde<Object> keySerde;
    private final @Nullable BiFunction<Object, Object, @Nullable Object> shown;
    private final String topic;
    private final boolean usesHeaders;
    private final @Nullable IndexFilters indexFilters;

    @SuppressWarnings("unchecked") // Views are typed where they are handed out.
    RowCodec(ViewSpec view, String topic) {
        this.spec = (TableSpec<Object, Object, Object>) view.table();
        this.name = view.name();
        this.keySerde = (Serde<Object>) view.keySerde();
        this.shown = (BiFunction<Object, Object, @Nullable Object>) view.values();
        this.topic = topic;
        this.usesHeaders = SerdeTraits.usesHeaders(keySerde)
                || SerdeTraits.usesHeaders(spec.store().serde());
        IndexKeys<Object, Object, Object> index = IndexKeys.of(keySerde);
        this.indexFilters = index == null ? null : new IndexFilters(name, topic, index);
    }

    /** Null unless the table is a secondary index. */
    public @Nullable IndexKeys<Object, Object, Object> index() {
        return indexFilters == null ? null : indexFilters.index();
    }

    public boolean windowed() {
        return spec.kind() == TableSpec.Kind.WINDOWED;
    }

    public Serde<Object> keySerde() {
        return keySerde;
    }

    /** A row's key, without its window. */
    public Object key(SerializedRow row) {
        return key(row, keySerde);
    }

    private Object key(SerializedRow row, Serde<Object> serde) {
        Object key = deserialize(serde, windowed() ? WindowKeys.key(row.key()) : row.key(), "key", row);
        if (key == null) {
            throw unreadable("key", row, null);
        }
        return key;
    }

    public @Nullable Window window(SerializedRow row) {
        return windowed() ? WindowKeys.window(row.key()) : null;
    }

    /** A row's key as users see it. */
    Object fullKey(SerializedRow row) {
        return inWindow(key(row), row);
    }

    private Object inWindow(Object key, SerializedRow row) {
        return windowed() ? new Windowed<>(key, WindowKeys.window(row.key())) : key;
    }

    /** A row's value, or null if it is deleted or its aggregation finishes as null. */
    public @Nullable Object value(SerializedRow row) {
        Object stored = row.value() == null ? null : deserialize(spec.store().serde(), row.value(), "value", row);
        Object value = stored == null ? null : spec.finish().apply(stored);
        return value == null || shown == null ? value : shown.apply(inWindow(key(row, spec.keySerde()), row), value);
    }

    /** Selects the row of a key as users see it. */
    public RowFilter row(Object fullKey) {
        if (indexFilters != null) {
            return indexFilters.row(fullKey);
        }
        if (windowed() && fullKey instanceof Windowed<?> windowed) {
            byte[] key = serialize(windowed.key());
            Window window = windowed.window();
            return RowFilter.row(key, WindowKeys.encode(key, window.start(), window.end()));
        }
        if (windowed()) {
            throw new FluxStreamsException("Table '" + name + "' has windows, so a row's key is a Windowed. For"
                    + " all windows of a key, scan Selection.key(key).inWindows(null, null).");
        }
        byte[] key = serialize(fullKey);
        return RowFilter.row(key, key);
    }

    /** Selects the listed keys, plus the keys that match both the prefix and the bounds. */
    public RowFilter filter(SelectionCriteria criteria) {
        if (!windowed() && criteria.hasWindowBounds()) {
            throw new FluxStreamsException("Table '" + name + "' has no windows. Select it by key alone.");
        }
        if (indexFilters != null) {
            return indexFilters.filter(criteria);
        }
        KeyRange range = null;
        if (criteria.prefix() != null || criteria.from() != null || criteria.to() != null) {
            range = KeyRange.range(bound(criteria.from()), bound(criteria.to()));
            range = criteria.prefix() == null ? range : range.intersect(KeyRange.prefix(serialize(criteria.prefix())));
        }
        List<byte[]> keys = criteria.keys() == null
                ? null
                : criteria.keys().stream().map(this::serialize).toList();
        return RowFilter.of(windowed(), keys, range, criteria.sinceMillis(), criteria.untilMillis());
    }

    private @Nullable Object deserialize(Serde<Object> serde, byte[] bytes, String part, SerializedRow row) {
        try {
            return usesHeaders
                    ? new TopicCodec<>(serde, topic).read(bytes)
                    : SerdeTraits.forState(serde).deserializer().deserialize(topic, bytes);
        } catch (RuntimeException e) {
            throw unreadable(part, row, e);
        }
    }

    private FluxStreamsException unreadable(String part, SerializedRow row, @Nullable Throwable cause) {
        String key = HexFormat.of().formatHex(row.key(), 0, Math.min(row.key().length, 64));
        return new FluxStreamsException(
                "Table '" + name + "' has a row whose " + part + " its serde cannot read, under the key 0x" + key
                        + " in topic " + topic + ". Use a serde that reads it, or overwrite the row.",
                cause);
    }

    private byte @Nullable [] bound(@Nullable Object key) {
        return key == null ? null : serialize(key);
    }

    private byte[] serialize(Object key) {
        if (windowed() && key instanceof Windowed) {
            throw new FluxStreamsException("Table '" + name + "' is selected by key and time, not by Windowed"
                    + " keys. Use Selection.key(key).inWindows(since, until).");
        }
        byte[] bytes = TopicCodec.forKeys(keySerde, topic).writeOrNull(key);
        if (bytes == null) {
            throw new FluxStreamsException(
                    "The key serde of table '" + name + "' turned a key into null, which no row has.");
        }
        return bytes;
    }
}
