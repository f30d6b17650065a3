package io.fluxstreams.spring;

import io.fluxstreams.config.Settings;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Gives settings the context's registries for metrics and tracing, unless they have their own. */
final class Registries {
    private static final String TRACER = "io.micrometer.tracing.Tracer";

    private Registries() {}

    static Settings addTo(Settings settings, ListableBeanFactory beans, FluxStreamsProperties properties) {
        MeterRegistry meters = settings.meterRegistry() == null
                ? beans.getBeanProvider(MeterRegistry.class).getIfUnique()
                : null;
        ObservationRegistry observations = settings.observationRegistry() == null
                ? forTracing(beans, properties.tracing().enabled())
                : null;
        if (meters == null && observations == null) {
            return settings;
        }
        Settings.Builder builder = settings.toBuilder();
        Optional.ofNullable(meters).ifPresent(builder::meterRegistry);
        Optional.ofNullable(observations).ifPresent(builder::observationRegistry);
        return builder.build();
    }

    /** Actuator has a registry even without a tracer. Observing records would then cost time and give no trace. */
    static @Nullable ObservationRegistry forTracing(ListableBeanFactory beans, boolean enabled) {
        ClassLoader loader = Registries.class.getClassLoader();
        if (!enabled || !ClassUtils.isPresent(TRACER, loader)) {
            return null;
        }
        Class<?> type = ClassUtils.resolveClassName(TRACER, loader);
        Object tracer = beans.getBeanProvider(type).getIfUnique();
        // Without a bridge to a tracing library, Boot supplies Tracer.NOOP, which is a class within Tracer.
        return tracer == null || type.equals(tracer.getClass().getEnclosingClass())
                ? null
                : beans.getBeanProvider(ObservationRegistry.class).getIfUnique();
    }
}
