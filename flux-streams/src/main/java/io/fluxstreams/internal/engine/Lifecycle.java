package io.fluxstreams.internal.engine;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.State;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/**
 * An instance's {@link State} and its transitions. Thread-safe. Subscribers are notified on Reactor's bounded elastic
 * threads, so a slow one cannot delay a transition.
 */
public final class Lifecycle {
    private static final Logger LOG = LoggerFactory.getLogger(Lifecycle.class);
    private static final int START_WARNING_SECONDS = 10;

    private final String name;
    private final Sinks.Many<State> states = Sinks.many().replay().latestOrDefault(State.CREATED);
    private final Sinks.Empty<Void> running = Sinks.empty();
    private final Sinks.Empty<Void> terminated = Sinks.empty();
    private final CompletableFuture<Void> stopRequested = new CompletableFuture<>();
    private final CompletableFuture<Void> failed = new CompletableFuture<>();
    private volatile State state = State.CREATED;
    private volatile @Nullable Throwable failure;
    private volatile boolean paused;
    private volatile boolean hasRun;

    public Lifecycle(String name) {
        this.name = name;
    }

    public State state() {
        return state;
    }

    public Flux<State> states() {
        // hide() prevents operator fusion, with which the current state would be read only after the thread switch.
        return states.asFlux().hide().publishOn(Schedulers.boundedElastic());
    }

    public Mono<Void> running() {
        return running.asMono().publishOn(Schedulers.boundedElastic());
    }

    public Mono<Void> terminated() {
        return terminated.asMono().publishOn(Schedulers.boundedElastic());
    }

    /** Completes on a request to stop, or on a fatal error. */
    public CompletableFuture<Void> stopRequested() {
        return stopRequested;
    }

    /** Completes on a fatal error. */
    public CompletableFuture<Void> failed() {
        return failed;
    }

    public boolean hasFailed() {
        return failure != null;
    }

    /** Why the instance has failed, for people; null if it has not. */
    public @Nullable String failure() {
        return describe(failure);
    }

    public static @Nullable String describe(@Nullable Throwable cause) {
        return cause == null ? null : cause instanceof FluxStreamsException ? cause.getMessage() : cause.toString();
    }

    /** Whether all the instance's tasks have been running at some time. */
    public boolean hasRun() {
        return hasRun;
    }

    /** The health of an instance that has no tasks yet, or no longer. */
    public Health health() {
        return new Health(
                state, false, 0, List.of(), List.of(), List.of(), List.of(), List.of(), List.of(), false, failure(),
                false);
    }

    public boolean isPaused() {
        return paused;
    }

    public void setPaused(boolean paused) {
        this.paused = paused;
    }

    /** Logs a warning later if nobody has subscribed to the start. Callers would otherwise wait silently for ever. */
    public void warnIfNeverStarted() {
        Disposable warning = Schedulers.parallel()
                .schedule(
                        () -> LOG.warn(
                                "{} has not started. start() was called {} s ago, but its Mono does nothing until it is"
                                        + " subscribed to.",
                                name,
                                START_WARNING_SECONDS),
                        START_WARNING_SECONDS,
                        TimeUnit.SECONDS);
        states.asFlux().any(now -> now != State.CREATED).subscribe(left -> warning.dispose());
    }

    /** Returns false if the instance has started or been stopped before. */
    public synchronized boolean start() {
        boolean first = state == State.CREATED;
        if (first) {
            enter(State.STARTING);
        }
        return first;
    }

    /** Moves between the states of a started instance. */
    public synchronized void transitionTo(State next) {
        if (!stopRequested.isDone() && next != state) {
            boolean runs = next == State.RUNNING || next == State.PAUSED;
            if (runs) {
                hasRun = true;
            }
            enter(next);
            if (runs) {
                running.tryEmitEmpty();
            }
        }
    }

    /** Returns true if the instance never started, in which case the caller must call {@link #terminate}. */
    public synchronized boolean stop() {
        boolean unstarted = state == State.CREATED;
        if (!stopRequested.isDone()) {
            enter(State.STOPPING);
            stopRequested.complete(null);
        }
        return unstarted;
    }

    /** The first failure is the one reported. */
    public synchronized void fail(Throwable reported) {
        if (failure == null && state != State.STOPPED) {
            Throwable cause = explainOutOfMemory(reported);
            failure = cause;
            LOG.error("{} stops: {}", name, cause.getMessage(), cause instanceof FluxStreamsException ? null : cause);
            stop();
            failed.complete(null);
        }
    }

    /** Enters the final state. Call it once everything has been released. */
    public synchronized void terminate() {
        Throwable cause = failure;
        enter(cause == null ? State.STOPPED : State.FAILED);
        states.tryEmitComplete();
        if (cause == null) {
            running.tryEmitError(new FluxStreamsException(
                    "The application was stopped before it was running. Create a new one to start again."));
            terminated.tryEmitEmpty();
        } else {
            running.tryEmitError(cause);
            terminated.tryEmitError(cause);
        }
    }

    /** Whichever part runs out of memory first would give a remedy for some other fault. */
    private static Throwable explainOutOfMemory(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof OutOfMemoryError) {
                return new FluxStreamsException(
                        "The JVM ran out of memory (" + cause.getMessage() + "), with a heap of "
                                + (Runtime.getRuntime().maxMemory() >> 20) + " MiB. Give it more, lower"
                                + " buffer.max.bytes and statestore.cache.max.bytes, or hold less in your own code.",
                        cause);
            }
        }
        return failure;
    }

    private void enter(State next) {
        LOG.info("{} is {}.", name, next);
        state = next;
        states.tryEmitNext(next);
    }
}
