package io.fluxstreams.internal.config.catalog;

import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One of the application's own settings.
 *
 * @param defaultValue the value when none is given; null if there is none
 * @param defaultText the default as the manual states it
 */
public record Setting<T>(
        String name, SettingType<T> type, @Nullable T defaultValue, String defaultText) {

    /** The value in a map of validated settings, or else the default, if there is one. */
    public Optional<T> find(Map<String, Object> values) {
        Object value = values.get(name);
        return Optional.ofNullable(value == null ? defaultValue : type.parse(value));
    }

    /** The value of a setting that is required or has a default. */
    public T get(Map<String, Object> values) {
        return find(values).orElseThrow();
    }
}
