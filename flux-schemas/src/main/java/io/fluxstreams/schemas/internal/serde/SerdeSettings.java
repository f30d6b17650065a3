package io.fluxstreams.schemas.internal.serde;

import io.fluxstreams.schemas.internal.registry.SettingReader;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * How serdes choose a schema, and where they put its id.
 *
 * @param schemaId {@code use.schema.id}, or -1
 * @param latestSeconds for how long a subject's latest version is remembered; -1 for ever
 */
public record SerdeSettings(
        boolean registers,
        boolean usesLatest,
        int schemaId,
        int latestSeconds,
        Part keys,
        Part values,
        boolean convertsLogicalTypes,
        boolean validatesJson) {
    private static final String IN_PREFIX = "PrefixSchemaIdSerializer";

    /** The settings that keys and values each have. The name is {@code key} or {@code value}. */
    public record Part(String name, SubjectStrategy strategy, boolean idInHeader) {
        private static Part of(SettingReader reader, String name) {
            return new Part(
                    name,
                    new SubjectStrategy(reader, name),
                    !reader.choice(name + ".schema.id.serializer", IN_PREFIX, IN_PREFIX, "HeaderSchemaIdSerializer")
                            .equals(IN_PREFIX));
        }

        public boolean isByTopic() {
            return strategy.isByTopic();
        }

        public String subject(String topic, @Nullable String recordName) {
            return strategy.subject(topic, recordName);
        }

        String header() {
            return name.equals("key") ? "__key_schema_id" : "__value_schema_id";
        }
    }

    public static SerdeSettings of(Map<String, ?> settings) {
        SettingReader reader = new SettingReader(settings);
        refuseUnsupported(reader);
        return new SerdeSettings(
                reader.flag("auto.register.schemas", true),
                reader.flag("use.latest.version", false),
                reader.number("use.schema.id", -1, -1),
                reader.number("latest.cache.ttl.sec", -1, -1),
                Part.of(reader, "key"),
                Part.of(reader, "value"),
                reader.flag("avro.use.logical.type.converters", false),
                reader.flag("json.fail.invalid.schema", false));
    }

    /** These settings, but writing with the schema of an id. */
    public SerdeSettings withSchemaId(int id) {
        return new SerdeSettings(false, false, id, latestSeconds, keys, values, convertsLogicalTypes, validatesJson);
    }

    /** To ignore these would be to use other schemas than Confluent's serdes do, or to write a field unencrypted. */
    private static void refuseUnsupported(SettingReader reader) {
        requireDefault(reader, "context.name.strategy", "NullContextNameStrategy");
        requireDefault(reader, "reference.subject.name.strategy", "DefaultReferenceSubjectNameStrategy");
        for (String name : List.of("use.latest.with.metadata", "rule.executors")) {
            if (!reader.text(name, "").isEmpty()) {
                throw new ConfigException(name + " is not supported. Remove it, or use Confluent's own serdes.");
            }
        }
    }

    private static void requireDefault(SettingReader reader, String name, String usual) {
        var unused = reader.choice(name, usual, usual);
    }
}
