package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.error.UnavailableException;
import io.fluxstreams.schemas.internal.registry.BoundedCache;
import io.fluxstreams.schemas.internal.registry.RefusedRequestException;
import io.fluxstreams.schemas.internal.registry.RegistryClient;
import io.fluxstreams.schemas.internal.serde.SerdeSettings;
import io.fluxstreams.sql.format.Format;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** A format whose schemas are in a registry: AVRO, PROTOBUF or JSON_SR. Its library is loaded when it is first used. */
final class SchemaFormat implements Format {
    static final String FULL_NAME = "SCHEMA_FULL_NAME";
    static final String SCHEMA_ID = "SCHEMA_ID";

    private static final String PREFIX = "schema.registry.";
    private static final int MAX_REGISTRIES = 16;

    private final String name;
    private final Supplier<RowSchemas> schemas;
    private final Set<String> options;
    private final BoundedCache<Map<String, Object>, RegistryClient> clients = new BoundedCache<>(MAX_REGISTRIES);

    private SchemaFormat(String name, Supplier<RowSchemas> schemas, String... more) {
        this.name = name;
        this.schemas = schemas;
        this.options = Stream.concat(Stream.of(FULL_NAME, SCHEMA_ID, Debezium.ENVELOPE), Stream.of(more))
                .collect(Collectors.toUnmodifiableSet());
    }

    static Format avro() {
        return new SchemaFormat("AVRO", () -> withLibraries("org.apache.avro:avro", () -> AvroRows.create()));
    }

    static Format protobuf() {
        return new SchemaFormat(
                "PROTOBUF",
                () -> withLibraries(BareProtobufFormat.LIBRARIES, () -> ProtobufRows.create()),
                BareProtobufFormat.NULLS);
    }

    static Format json() {
        return new SchemaFormat("JSON_SR", JsonSchemaRows::new);
    }

    /** Give it a lambda, because a method reference would load the library before this can explain its absence. */
    static <T> T withLibraries(String libraries, Supplier<T> use) {
        try {
            return use.get();
        } catch (NoClassDefFoundError e) {
            throw new IllegalArgumentException(
                    "This format needs " + libraries + ". Add that to your dependencies.", e);
        }
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public Set<String> options() {
        return options;
    }

    @Override
    public Set<String> uninheritedOptions() {
        return Set.of(FULL_NAME, SCHEMA_ID, Debezium.ENVELOPE);
    }

    @Override
    public Serde<Row> serde(FormatSpec spec) {
        return spec.isKey() && spec.columns().size() == 0
                ? NoneFormat.NOTHING
                : codec(spec).serde();
    }

    @Override
    public @Nullable StructType inferColumns(FormatSpec spec) {
        return asking(() -> codec(spec).infer()).orElse(null);
    }

    @Override
    public void checkSource(FormatSpec spec) {
        try {
            codec(spec).checkSource();
        } catch (UnavailableException | RefusedRequestException e) {
            // Each record is checked when it is read, so an application can start while the registry is away.
        }
    }

    @Override
    public void checkResult(FormatSpec spec) {
        asking(() -> codec(spec).prepareResult(false));
    }

    @Override
    public void registerResult(FormatSpec spec) {
        asking(() -> codec(spec).prepareResult(true));
    }

    private RegistryRows codec(FormatSpec spec) {
        // Both ksql.schema.registry.x and schema.registry.x stand for the setting x, and for schema.registry.x.
        Map<String, Object> settings = new HashMap<>();
        spec.settings().forEach((given, value) -> {
            String setting = given.replaceFirst("^ksql\\.", "");
            if (setting.startsWith(PREFIX)) {
                settings.put(setting, value);
                settings.put(setting.substring(PREFIX.length()), value);
            }
        });
        if (!settings.containsKey("url")) {
            throw new IllegalArgumentException("The format " + name
                    + " needs a schema registry. SET 'ksql.schema.registry.url' to its address first.");
        }
        return asking(() -> new RegistryRows(
                clients.get(settings, RegistryClient::new), SerdeSettings.of(settings), schemas.get(), spec));
    }

    /** Turns the registry's failures into refusals of the statement. */
    private static <T> T asking(Supplier<T> question) {
        try {
            return question.get();
        } catch (UnavailableException | SerializationException | ConfigException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }
}
