package io.fluxstreams.sql.server.internal.query;

import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.config.ServerLimit;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.publisher.Flux;

/** Counts the queries of one kind, and refuses one too many. */
final class Quota {
    private final AtomicInteger used = new AtomicInteger();
    private final int most;
    private final String refusal;

    Quota(ServerConfig config, ServerLimit limit, String what) {
        most = config.limit(limit);
        refusal = "This server runs " + most + " " + what + ", which is all that " + limit.property()
                + " allows. Try again when one has ended.";
    }

    /** The flux, which holds a place while it is subscribed to. */
    <T> Flux<T> around(Flux<T> flux) {
        return Flux.using(this::take, unused -> flux, unused -> release());
    }

    int take() {
        if (used.getAndUpdate(count -> Math.min(most, count + 1)) == most) {
            throw new Refusal(Refusal.TOO_MANY, refusal);
        }
        return most;
    }

    void release() {
        used.decrementAndGet();
    }

    boolean isUnused() {
        return used.get() == 0;
    }
}
