package io.fluxstreams.internal.kafka;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.kafka.KafkaClientMetrics;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.jspecify.annotations.Nullable;

/** Publishes the Kafka clients' own metrics, if there is a registry for them. Each binding returns what ends it. */
public final class ClientMeters {
    public static final ClientMeters NONE = new ClientMeters(null);

    private final @Nullable MeterRegistry registry;

    public ClientMeters(@Nullable MeterRegistry registry) {
        this.registry = registry;
    }

    Runnable bind(Consumer<?, ?> consumer) {
        return registry == null ? () -> {} : bind(new KafkaClientMetrics(consumer), registry);
    }

    Runnable bind(Producer<?, ?> producer) {
        return registry == null ? () -> {} : bind(new KafkaClientMetrics(producer), registry);
    }

    private static Runnable bind(KafkaClientMetrics metrics, MeterRegistry registry) {
        metrics.bindTo(registry);
        return metrics::close;
    }
}
