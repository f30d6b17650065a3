package io.fluxstreams.spring;

import io.fluxstreams.FluxStreams;
import java.util.Optional;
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
        return () -> report(app.health());
    }

    static Health report(io.fluxstreams.status.Health health) {
        Status working = health.ready() ? Status.UP : Status.OUT_OF_SERVICE;
        Health.Builder report = Health.status(health.live() && !health.stalled() ? working : Status.DOWN);
        Optional.ofNullable(health.failure()).ifPresent(failure -> report.withDetail("failure", failure));
        return report.withDetail("state", health.state())
                .withDetail("stalled", health.stalled())
                .withDetail("stalls", health.stalls())
                .withDetail("disconnected", health.disconnected())
                .withDetail("lag", health.lag())
                .withDetail("lags", health.lags())
                .withDetail("restores", health.restores())
                .withDetail("watermarks", health.watermarks())
                .withDetail("fills", health.fills())
                .withDetail("waiting", health.waiting())
                .build();
    }
}
