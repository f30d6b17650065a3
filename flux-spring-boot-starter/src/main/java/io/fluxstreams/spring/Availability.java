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
 * The service's liveness and readiness: Spring's own, unless the application's are worse. Publishing events instead
 * would overwrite those of Spring and of the service, or be overwritten by them.
 */
final class Availability extends ApplicationAvailabilityBean {
    private final Supplier<Health> health;

    Availability(Supplier<Health> health) {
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
