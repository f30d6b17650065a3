package io.fluxstreams.internal.config.catalog;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;

/** The prefixes that direct a setting to certain Kafka clients, or to the internal topics. */
public enum SettingPrefix {
    CONSUMER("consumer."),
    MAIN_CONSUMER("main.consumer."),
    RESTORE_CONSUMER("restore.consumer."),
    GLOBAL_CONSUMER("global.consumer."),
    PRODUCER("producer."),
    ADMIN("admin."),
    TOPIC("topic.");

    private static final Map<String, ConfigDef.ConfigKey> CONSUMER_KEYS =
            ConsumerConfig.configDef().configKeys();
    private static final Map<String, ConfigDef.ConfigKey> PRODUCER_KEYS =
            ProducerConfig.configDef().configKeys();
    private static final Map<String, ConfigDef.ConfigKey> ADMIN_KEYS =
            AdminClientConfig.configDef().configKeys();

    final String prefix;

    SettingPrefix(String prefix) {
        this.prefix = prefix;
    }

    /** The settings for this client, or for topics. A more specific prefix overrides a less specific one, or none. */
    public Map<String, Object> select(Map<String, Object> values) {
        Map<String, Object> selected = new HashMap<>();
        if (this != TOPIC) {
            values.forEach((name, value) -> {
                boolean unprefixed = of(name).isEmpty() && !SettingCatalog.all().containsKey(name);
                if (unprefixed && (keys().containsKey(name) || clientKey(name).isEmpty())) {
                    selected.put(name, value);
                }
            });
        }
        if (isConsumer()) {
            CONSUMER.copyPrefixed(values, selected);
        }
        copyPrefixed(values, selected);
        return selected;
    }

    static Optional<SettingPrefix> of(String name) {
        return Arrays.stream(values()).filter(s -> name.startsWith(s.prefix)).findFirst();
    }

    /** Kafka's definition of a setting, if a client that it applies to has one. The name may have a prefix. */
    static Optional<ConfigDef.ConfigKey> clientKey(String name) {
        Optional<SettingPrefix> found = of(name);
        return found.isPresent()
                ? Optional.ofNullable(found.get().keys().get(strip(name)))
                : Optional.ofNullable(
                        CONSUMER_KEYS.getOrDefault(name, PRODUCER_KEYS.getOrDefault(name, ADMIN_KEYS.get(name))));
    }

    static String strip(String name) {
        return of(name).map(found -> name.substring(found.prefix.length())).orElse(name);
    }

    Map<String, ConfigDef.ConfigKey> keys() {
        return isConsumer() ? CONSUMER_KEYS : this == PRODUCER ? PRODUCER_KEYS : this == ADMIN ? ADMIN_KEYS : Map.of();
    }

    private boolean isConsumer() {
        return prefix.endsWith("consumer.");
    }

    private void copyPrefixed(Map<String, Object> from, Map<String, Object> to) {
        from.forEach((name, value) -> {
            if (name.startsWith(prefix)) {
                to.put(name.substring(prefix.length()), value);
            }
        });
    }
}
