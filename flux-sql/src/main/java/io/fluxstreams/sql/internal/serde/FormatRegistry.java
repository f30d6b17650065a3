package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.format.Format;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.type.Row;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.serialization.Serde;

/** The formats by name. Instances are immutable. */
public final class FormatRegistry {
    private final Map<String, Format> formats;

    private FormatRegistry(Map<String, Format> formats) {
        this.formats = formats;
    }

    /** The built-in formats, and those on the class path. */
    public static FormatRegistry standard() {
        FormatRegistry registry = new FormatRegistry(Map.of())
                .with(new JsonFormat())
                .with(new KafkaFormat())
                .with(new DelimitedFormat())
                .with(new NoneFormat())
                .with(SchemaFormat.avro())
                .with(SchemaFormat.protobuf())
                .with(SchemaFormat.json())
                .with(new BareProtobufFormat());
        for (Format format : ServiceLoader.load(Format.class)) {
            registry = registry.with(format);
        }
        return registry;
    }

    /** These formats and another, which replaces any of its name. */
    public FormatRegistry with(Format format) {
        Map<String, Format> more = new TreeMap<>(formats);
        more.put(format.name().toUpperCase(Locale.ROOT), format);
        return new FormatRegistry(more);
    }

    public Set<String> names() {
        return Collections.unmodifiableSet(formats.keySet());
    }

    /** The format of this name, in any letter case, or an {@code IllegalArgumentException}. */
    public Format get(String name) {
        Format format = formats.get(name.toUpperCase(Locale.ROOT));
        if (format == null) {
            throw new IllegalArgumentException(
                    "There is no format '" + name + "'. The formats are " + String.join(", ", names()) + ".");
        }
        return format;
    }

    /** Checks the options and the columns against the format, and gives its serde or an {@code IllegalArgumentException}. */
    public Serde<Row> serde(String name, FormatSpec spec) {
        Format format = get(name);
        for (String option : spec.options().keySet()) {
            if (!format.options().contains(option)) {
                throw new IllegalArgumentException("The format " + format.name() + " does not take "
                        + (spec.isKey() ? "KEY_" : "VALUE_") + option + ". Remove that option.");
            }
        }
        if (spec.wrapSingleValue() != null && spec.columns().size() != 1) {
            throw new IllegalArgumentException("WRAP_SINGLE_VALUE is for a value of one column, and this has "
                    + spec.columns().size() + ". Remove that option.");
        }
        return format.serde(spec);
    }
}
