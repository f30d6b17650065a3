package io.fluxstreams.sql.internal.catalog;

import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * How the keys or the values of a topic are written.
 *
 * @param format its name in upper case
 * @param options the format's, without their prefix
 * @param wrap WRAP_SINGLE_VALUE, if it is given
 * @param nullKeys whether the only column of a table's key can be null, as after GROUP BY in standard SQL
 */
public record Encoding(
        String format,
        Map<String, String> options,
        @Nullable Boolean wrap,
        boolean nullKeys) {
    public static final String NONE = "NONE";

    public Encoding(String format, Map<String, String> options, @Nullable Boolean wrap) {
        this(format, options, wrap, false);
    }

    public static Encoding of(String format) {
        return new Encoding(format, Map.of(), null);
    }

    public boolean isNone() {
        return format.equals(NONE);
    }

    @Override
    public String toString() {
        return format
                + (options.isEmpty() ? "" : new TreeMap<>(options))
                + (wrap == null ? "" : " wrap=" + wrap)
                + (nullKeys ? " nulls" : "");
    }
}
