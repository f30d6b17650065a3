package io.fluxstreams.spring;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.State;
import java.time.Duration;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.context.SmartLifecycle;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Starts the application after the web server, whose address it needs and whose probes must answer during a restore.
 * Stops it after the graceful shutdown, so that requests in progress can still query and send.
 */
final class ApplicationLifecycle implements SmartLifecycle, DisposableBean {
    private static final int PHASE = WebServerApplicationContext.GRACEFUL_SHUTDOWN_PHASE - 512;
    private static final Duration POLL_INTERVAL = Duration.ofMillis(20);
    private static final Duration DESTROY_TIMEOUT = Duration.ofSeconds(10);

    private final FluxStreams app;
    private final boolean autoStartup;

    ApplicationLifecycle(FluxStreams app, boolean autoStartup) {
        this.app = app;
        this.autoStartup = autoStartup;
    }

    /**
     * Waits for the checks of brokers and topics, so that their failure fails the context. Does not wait for a restore.
     */
    @Override
    public void start() {
        if (!app.health().live()) {
            throw new FluxStreamsException("Flux Streams has stopped, and runs only once. Create a new context.");
        }
        Mono<Void> checked = Flux.interval(POLL_INTERVAL)
                .onBackpressureDrop()
                .filter(tick -> hasPassedStartupChecks(app.health()))
                .next()
                .then();
        app.start().or(checked).block();
    }

    @Override
    public void stop() {
        app.stop().block();
    }

    @Override
    public void stop(Runnable done) {
        app.stop().doFinally(signal -> done.run()).subscribe();
    }

    /**
     * If the context fails or is interrupted while starting, Spring does not call stop on a bean it has not seen run.
     */
    @Override
    public void destroy() {
        if (app.health().live()) {
            app.stop().timeout(DESTROY_TIMEOUT, Mono.empty()).block();
        }
    }

    @Override
    public boolean isRunning() {
        Health health = app.health();
        return health.live() && health.state() != State.CREATED;
    }

    @Override
    public boolean isAutoStartup() {
        return autoStartup;
    }

    /** Spring's tests pause a cached context by stopping it, and an application cannot start twice. */
    @Override
    public boolean isPauseable() {
        return false;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }

    private static boolean hasPassedStartupChecks(Health health) {
        return switch (health.state()) {
            case REBALANCING, RESTORING, RUNNING, PAUSED -> true;
            case STARTING -> !health.restores().isEmpty();
            case CREATED, STOPPING, STOPPED, FAILED -> false;
        };
    }
}
