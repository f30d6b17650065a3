package io.fluxstreams.schemas.internal.registry;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;

/** Reads settings that may be given as text or as objects. */
public record SettingReader(Map<String, ?> settings) {
    public String text(String name, String otherwise) {
        Object value = settings.get(name);
        if (value instanceof Password password) {
            return password.value();
        }
        if (value instanceof Class<?> type) {
            return type.getName();
        }
        return value == null || value.toString().isBlank()
                ? otherwise
                : value.toString().strip();
    }

    public boolean flag(String name, boolean otherwise) {
        return choice(name, String.valueOf(otherwise), "true", "false").equals("true");
    }

    public int number(String name, int otherwise, int least) {
        int value = (Integer) ConfigDef.parseType(name, text(name, String.valueOf(otherwise)), ConfigDef.Type.INT);
        if (value < least) {
            throw new ConfigException(name, value, "It must be at least " + least + ".");
        }
        return value;
    }

    /** One of some words. Where the setting names a class, Confluent's package is ignored. */
    public String choice(String name, String otherwise, String... choices) {
        String value = text(name, otherwise);
        return Stream.of(choices)
                .filter(value.replaceFirst("^io\\.confluent\\..*\\.", "")::equalsIgnoreCase)
                .findFirst()
                .orElseThrow(() -> new ConfigException(name, value, "Use " + String.join(" or ", choices) + "."));
    }

    List<String> list(String name) {
        Stream<String> items = settings.get(name) instanceof Collection<?> given
                ? given.stream().map(String::valueOf)
                : Stream.of(text(name, "").split(",", -1));
        return items.map(String::strip).filter(item -> !item.isEmpty()).toList();
    }

    /** Leaves out the values, which may be secret. */
    @Override
    public String toString() {
        return settings.keySet().toString();
    }
}
