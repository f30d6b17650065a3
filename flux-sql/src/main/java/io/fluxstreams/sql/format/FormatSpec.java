package io.fluxstreams.sql.format;

import io.fluxstreams.sql.type.StructType;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a statement asks of a {@link Format}, for the keys or the values of one topic. Instances are immutable. */
public final class FormatSpec {
    private final String topic;
    private final boolean key;
    private final StructType columns;
    private final @Nullable Boolean wrap;
    private final @Nullable Set<String> wanted;
    private final Map<String, String> options;
    private final Map<String, ?> settings;

    private FormatSpec(
            String topic,
            boolean key,
            StructType columns,
            @Nullable Boolean wrap,
            @Nullable Set<String> wanted,
            Map<String, String> options,
            Map<String, ?> settings) {
        this.topic = topic;
        this.key = key;
        this.columns = columns;
        this.wrap = wrap;
        this.wanted = wanted;
        this.options = options;
        this.settings = settings;
    }

    /** For a topic's keys. There may be no columns, and every key is then read as null. */
    public static FormatSpec ofKey(String topic, StructType columns) {
        return new FormatSpec(topic, true, columns, null, null, Map.of(), Map.of());
    }

    /** For a topic's values. */
    public static FormatSpec ofValue(String topic, StructType columns) {
        return new FormatSpec(topic, false, columns, null, null, Map.of(), Map.of());
    }

    /** With the statement's WRAP_SINGLE_VALUE, or null if it has none. */
    public FormatSpec withWrapSingleValue(@Nullable Boolean wrap) {
        return new FormatSpec(topic, key, columns, wrap, wanted, options, settings);
    }

    /** Says that only these columns will be read. Rows keep their full width, but the others may be null in them. */
    public FormatSpec withWanted(Set<String> columnNames) {
        return new FormatSpec(topic, key, columns, wrap, Set.copyOf(columnNames), options, settings);
    }

    /** With options of WITH, in upper case and without their prefix KEY_ or VALUE_, such as DELIMITER. */
    public FormatSpec withOptions(Map<String, String> options) {
        return new FormatSpec(topic, key, columns, wrap, wanted, Map.copyOf(options), settings);
    }

    /** With the application's settings, such as a registry's address. */
    public FormatSpec withSettings(Map<String, ?> settings) {
        return new FormatSpec(topic, key, columns, wrap, wanted, options, Map.copyOf(settings));
    }

    /** The topic's name. */
    public String topic() {
        return topic;
    }

    /** Whether this is for keys. */
    public boolean isKey() {
        return key;
    }

    /** The type of the rows. */
    public StructType columns() {
        return columns;
    }

    /** The statement's WRAP_SINGLE_VALUE; null if it has none. */
    public @Nullable Boolean wrapSingleValue() {
        return wrap;
    }

    /** Whether there is one column, to be written as it is rather than in an object. A single key always is. */
    public boolean isBare() {
        return columns.size() == 1 && (key || Boolean.FALSE.equals(wrap));
    }

    /** Whether anything will read the column at this position. */
    public boolean isWanted(int column) {
        return wanted == null || wanted.contains(columns.field(column).name());
    }

    /** The format's options. */
    public Map<String, String> options() {
        return options;
    }

    /** The application's settings. */
    public Map<String, ?> settings() {
        return settings;
    }
}
