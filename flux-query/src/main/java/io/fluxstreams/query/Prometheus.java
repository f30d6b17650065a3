package io.fluxstreams.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.Optional;

/** The metrics route. The Prometheus registry is an optional dependency, and only this class names it. */
final class Prometheus {
    private static final boolean PRESENT =
            Prometheus.class.getResource("/io/micrometer/prometheusmetrics/PrometheusMeterRegistry.class") != null;

    private Prometheus() {}

    /** Runs every gauge, and so may block. */
    static QueryResponse scrape(MeterRegistry registry) {
        return text(registry)
                .map(text -> QueryResponse.of(200, "text/plain; version=0.0.4; charset=utf-8", text.getBytes(UTF_8)))
                .orElseThrow(() -> new Problem(
                        404,
                        "The application has no Prometheus registry. Add micrometer-registry-prometheus, and give a"
                                + " PrometheusMeterRegistry to Settings.Builder.meterRegistry."));
    }

    private static Optional<String> text(MeterRegistry registry) {
        if (registry instanceof CompositeMeterRegistry composite) {
            return composite.getRegistries().stream()
                    .flatMap(member -> text(member).stream())
                    .findFirst();
        }
        return PRESENT && registry instanceof PrometheusMeterRegistry prometheus
                ? Optional.of(prometheus.scrape())
                : Optional.empty();
    }
}
