package io.fluxstreams.spring;

import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.util.unit.DataSize;

/**
 * Builds settings from Spring's properties, in layers that each override the earlier ones. It reads {@code
 * spring.kafka.*} by name, so that Spring for Apache Kafka need not be on the class path.
 */
final class SettingsReader {
    /** The names below {@code spring.kafka.ssl}, and Kafka's for them. */
    private static final Map<String, String> SSL = Map.of(
            "protocol", "ssl.protocol",
            "key-password", "ssl.key.password",
            "key-store-certificate-chain", "ssl.keystore.certificate.chain",
            "key-store-key", "ssl.keystore.key",
            "key-store-password", "ssl.keystore.password",
            "key-store-type", "ssl.keystore.type",
            "trust-store-certificates", "ssl.truststore.certificates",
            "trust-store-password", "ssl.truststore.password",
            "trust-store-type", "ssl.truststore.type");

    private final Binder binder;
    private final Map<String, Object> values = new HashMap<>();

    private SettingsReader(Environment environment) {
        binder = Binder.get(environment);
    }

    static Settings read(FluxStreamsProperties own, Environment environment) {
        SettingsReader reader = new SettingsReader(environment);
        reader.put("bootstrap.servers", "localhost:9092");
        reader.copy("spring.application.name", "application.id");
        reader.readClientProperties("spring.kafka");
        reader.readStreamsProperties("spring.kafka.streams");
        reader.readOwnProperties(own);
        reader.check(own);
        return Settings.from(reader.values);
    }

    private void readClientProperties(String prefix) {
        put("bootstrap.servers", find(prefix + ".bootstrap-servers", Bindable.listOf(String.class)));
        copy(prefix + ".client-id", "client.id");
        copy(prefix + ".security.protocol", "security.protocol");
        SSL.forEach((name, setting) -> copy(prefix + ".ssl." + name, setting));
        put("ssl.keystore.location", file(prefix + ".ssl.key-store-location"));
        put("ssl.truststore.location", file(prefix + ".ssl.trust-store-location"));
        binder.bind(prefix + ".properties", Bindable.mapOf(String.class, String.class))
                .ifBound(values::putAll);
    }

    private void readStreamsProperties(String prefix) {
        copy(prefix + ".application-id", "application.id");
        copy(prefix + ".replication-factor", "replication.factor");
        copy(prefix + ".state-dir", "state.dir");
        put("statestore.cache.max.bytes", find(prefix + ".state-store-cache-max-size", Bindable.of(DataSize.class)));
        readClientProperties(prefix);
    }

    private void readOwnProperties(FluxStreamsProperties own) {
        put("application.id", own.applicationId());
        put("bootstrap.servers", own.bootstrapServers());
        put("application.server", own.applicationServer());
        if (own.guarantee() != null) {
            put(
                    "processing.guarantee",
                    switch (own.guarantee()) {
                        case EXACTLY_ONCE -> "exactly_once_v2";
                        case AT_LEAST_ONCE -> "at_least_once";
                    });
        }
        put("state.dir", own.stateDir());
        put("num.stream.threads", own.threads());
        put("num.standby.replicas", own.standbyReplicas());
        put("replication.factor", own.replicationFactor());
        put("commit.interval.ms", own.commitInterval());
        put("statestore.cache.max.bytes", own.cacheSize());
        put("auto.offset.reset", own.offsetReset());
        String deadLetters = own.deadLetterTopic();
        if (deadLetters != null && !deadLetters.isBlank()) {
            put("errors.dead.letter.queue.topic.name", deadLetters);
        }
        put("error.policy", own.errorPolicy());
        List<String> retryOn = own.retryOn();
        if (retryOn != null && !retryOn.isEmpty()) {
            put("error.retry.on", String.join(",", retryOn));
        }
        put("health.readiness", own.readiness());
        put("tracing.follow", own.tracing().follow());
        put("tracing.start.probability", own.tracing().startProbability());
        values.putAll(own.properties());
    }

    private void check(FluxStreamsProperties own) {
        if (!values.containsKey("application.id")) {
            throw new FluxStreamsException("The application has no id, which names its consumer group and its topics."
                    + " Set flux-streams.application-id or spring.application.name.");
        }
        boolean hasOwnTls = own.properties().keySet().stream().anyMatch(name -> name.startsWith("ssl."));
        for (String bundle : List.of("spring.kafka.ssl.bundle", "spring.kafka.streams.ssl.bundle")) {
            if (text(bundle) != null && !hasOwnTls) {
                throw new FluxStreamsException(bundle + " is set, and Flux Streams does not read SSL bundles. Name the"
                        + " key and trust stores in flux-streams.properties.ssl.*, by Kafka's names.");
            }
        }
    }

    private @Nullable String file(String property) {
        String location = text(property);
        try {
            return location == null
                    ? null
                    : new DefaultResourceLoader()
                            .getResource(location)
                            .getFile()
                            .getAbsolutePath();
        } catch (IOException e) {
            throw new FluxStreamsException(
                    property + " is '" + location
                            + "', which is not a file. Kafka needs one, as in file:/etc/store.p12.",
                    e);
        }
    }

    private void copy(String property, String setting) {
        put(setting, text(property));
    }

    private @Nullable String text(String property) {
        String text = find(property, Bindable.of(String.class));
        return text == null || text.isBlank() ? null : text;
    }

    private <T> @Nullable T find(String property, Bindable<T> type) {
        return binder.bind(property, type).orElse(null);
    }

    /** An empty value, which is what a placeholder such as <code>${BROKERS:}</code> leaves, overrides nothing. */
    private void put(String setting, @Nullable Object value) {
        if (value instanceof DataSize size) {
            values.put(setting, size.toBytes());
        } else if (value != null && !value.equals("") && !value.equals(List.of())) {
            values.put(setting, value);
        }
    }
}
