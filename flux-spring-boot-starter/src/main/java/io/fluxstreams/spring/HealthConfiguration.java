package io.fluxstreams.spring;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.query.internal.status.StatusRoutes;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.context.annotation.Bean;

/** The {@code fluxStreams} component of Actuator's health. */
@ConditionalOnClass(HealthIndicator.class)
final class HealthConfiguration {
    @Bean
    @ConditionalOnEnabledHealthIndicator("flux-streams")
    @ConditionalOnMissingBean(name = "fluxStreamsHealthIndicator")
    HealthIndicator fluxStreamsHealthIndicator(FluxStreams app) {
        return () -> {
            io.fluxstreams.status.Health health = app.health();
            return report(health, StatusRoutes.failure(app, health).block());
        };
    }

    /** Quotes no record, since many services show these details to anyone. */
    static Health report(io.fluxstreams.status.Health health, @Nullable String failure) {
        Status working = health.ready() ? Status.UP : Status.OUT_OF_SERVICE;
        Health.Builder report = Health.status(health.live() && !health.stalled() ? working : Status.DOWN);
        Optional.ofNullable(failure).ifPresent(text -> report.withDetail("failure", text));
        return report.withDetail("state", health.state())
                .withDetail("stalled", health.stalled())
                .withDetail("stalls", health.stalls())
                .withDetail("disconnected", health.disconnected())
                .withDetail("lag", health.lag())
                .withDetail("lags", health.lags())
                .withDetail("restores", health.restores())
                .withDetail("watermarks", health.watermarks())
                .withDetail("fills", health.fills())
                .withDetail("waiting", health.waiting().size())
                .build();
    }
}
