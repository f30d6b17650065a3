package io.fluxstreams.status;

import java.util.concurrent.CompletableFuture;

/** Stands for an application's own code that blocks. It is outside the engine's packages, as such code is. */
public final class SlowLedger {
    private SlowLedger() {}

    public static String post(String entry, CompletableFuture<Void> unlocked) {
        unlocked.join();
        return entry;
    }
}
