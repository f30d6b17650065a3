package io.fluxstreams.query.internal.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.http.Response;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.Optional;

/** The metrics route. The Prometheus registry is an optional dependency, and only this class names it. */
public final class MetricsRoute {
    private static final boolean PRESENT =
            MetricsRoute.class.getResource("/io/micrometer/prometheusmetrics/PrometheusMeterRegistry.class") != null;

    private MetricsRoute() {}

    /** Runs every gauge, and so may block. */
    public static Response scrape(MeterRegistry registry) {
        return text(registry)
                .map(text -> Response.of(200, "text/plain; version=0.0.4; charset=utf-8", text.getBytes(UTF_8)))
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
