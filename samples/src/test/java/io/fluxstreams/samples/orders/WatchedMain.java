package io.fluxstreams.samples.orders;

import io.fluxstreams.samples.Main;
import io.fluxstreams.testsupport.BlockHoundListener;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import reactor.core.publisher.Mono;

/** The launcher under BlockHound. Blocking calls are printed, since a retry could swallow one that was thrown. */
final class WatchedMain {
    static final String BLOCKED = "Blocking call: ";

    private WatchedMain() {}

    public static void main(String[] args) {
        BlockHoundListener.install(builder -> builder.allowBlockingCallsInside(WatchedMain.class.getName(), "report")
                .blockingMethodCallback(WatchedMain::report));
        // One on purpose, so that the test can tell a clean run from a deaf watcher.
        Mono.delay(Duration.ZERO).doOnNext(tick -> LockSupport.parkNanos(1)).block();
        Main.main(args);
    }

    private static void report(Object method) {
        new Error(BLOCKED + method + " on " + Thread.currentThread().getName()).printStackTrace();
    }
}
