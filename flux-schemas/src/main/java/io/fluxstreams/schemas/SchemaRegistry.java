package io.fluxstreams.schemas;

import io.fluxstreams.schemas.internal.registry.RegistryClient;
import io.fluxstreams.schemas.internal.serde.SerdeSettings;
import java.util.Map;

/**
 * A schema registry, reached through its REST API, with the settings of the serdes that use it. Thread-safe.
 *
 * <p>It connects when a schema is first needed, and caches what it is told. There is nothing to close.
 */
public final class SchemaRegistry {
    final RegistryClient client;
    final SerdeSettings settings;

    private SchemaRegistry(Map<String, ?> settings) {
        this.client = new RegistryClient(settings);
        this.settings = SerdeSettings.of(settings);
    }

    /** The registry at a URL, with the default settings. */
    public static SchemaRegistry of(String url) {
        return of(Map.of("schema.registry.url", url));
    }

    /**
     * The registry that {@code schema.registry.url} names. Settings have the names that Confluent's serdes give them.
     * Others are ignored, so the map may be the whole application's.
     *
     * @throws org.apache.kafka.common.config.ConfigException if a setting is missing or wrong, or chooses schemas
     *     in a way that is not supported
     */
    public static SchemaRegistry of(Map<String, ?> settings) {
        return new SchemaRegistry(settings);
    }
}
