package io.fluxstreams.schemas.internal.serde;

import io.fluxstreams.schemas.internal.registry.SettingReader;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** How the subject of a topic's keys or values is named: in one of Confluent's three ways, or by the user's function. */
public final class SubjectStrategy {
    private static final String BY_TOPIC = "TopicNameStrategy";
    private static final String BY_RECORD = "RecordNameStrategy";

    private final String part;
    private final String name;
    private final @Nullable BiFunction<String, @Nullable String, ?> custom;

    /** @param part {@code key} or {@code value} */
    SubjectStrategy(SettingReader reader, String part) {
        String setting = part + ".subject.name.strategy";
        Map<String, ?> settings = reader.settings();
        Object given = settings.get(setting);
        String text = reader.text(setting, BY_TOPIC);
        boolean own = given instanceof BiFunction || (text.contains(".") && !text.startsWith("io.confluent."));
        this.part = part;
        this.custom = own ? function(setting, given, text) : null;
        this.name = own ? setting : reader.choice(setting, BY_TOPIC, BY_TOPIC, BY_RECORD, "TopicRecordNameStrategy");
    }

    boolean isByTopic() {
        return name.equals(BY_TOPIC);
    }

    String subject(String topic, @Nullable String recordName) {
        if (custom != null) {
            if (custom.apply(topic, recordName) instanceof String subject && !subject.isEmpty()) {
                return subject;
            }
            throw new SerializationException(name + " gave no subject for topic " + topic + ". It must return a name.");
        }
        if (isByTopic()) {
            return topic + "-" + part;
        }
        if (recordName == null) {
            throw new SerializationException(name + " needs a schema with a name, and that of the " + part
                    + "s of topic " + topic + " has none. Use a record, or give a JSON Schema a title.");
        }
        return name.equals(BY_RECORD) ? recordName : topic + "-" + recordName;
    }

    /** A class is not initialized until it is known to be such a function. */
    @SuppressWarnings("unchecked")
    private static BiFunction<String, @Nullable String, ?> function(
            String setting, @Nullable Object given, String className) {
        if (given instanceof BiFunction) {
            return (BiFunction<String, @Nullable String, ?>) given;
        }
        try {
            Class<?> type = given instanceof Class<?> loaded
                    ? loaded
                    : Class.forName(className, false, Utils.getContextOrKafkaClassLoader());
            return type.asSubclass(BiFunction.class).getConstructor().newInstance();
        } catch (ReflectiveOperationException | ClassCastException | LinkageError e) {
            throw new ConfigException(
                    setting,
                    className,
                    "A strategy of your own must be a public class on the class path, with a"
                            + " constructor without parameters, that implements BiFunction<String, String, String>. It is given the topic and the"
                            + " record's name, and returns the subject. This one gave " + e + ".");
        }
    }
}
