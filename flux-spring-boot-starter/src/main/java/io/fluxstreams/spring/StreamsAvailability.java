package io.fluxstreams.spring;

import io.fluxstreams.status.Health;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.availability.ApplicationAvailabilityBean;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.AvailabilityState;
import org.springframework.boot.availability.LivenessState;
import org.springframework.boot.availability.ReadinessState;

/**
 * Reports Spring's own liveness and readiness, unless those of Flux Streams are worse. Publishing availability events
 * instead would overwrite those of Spring and of the service, or be overwritten by them.
 */
final class StreamsAvailability extends ApplicationAvailabilityBean {
    private final Supplier<Health> health;

    StreamsAvailability(Supplier<Health> health) {
        this.health = health;
    }

    @Override
    public <S extends AvailabilityState> @Nullable AvailabilityChangeEvent<S> getLastChangeEvent(Class<S> type) {
        if (type == LivenessState.class && !health.get().live()) {
            return new AvailabilityChangeEvent<>(this, type.cast(LivenessState.BROKEN));
        } else if (type == ReadinessState.class && !health.get().ready()) {
            return new AvailabilityChangeEvent<>(this, type.cast(ReadinessState.REFUSING_TRAFFIC));
        }
        return super.getLastChangeEvent(type);
    }
}
