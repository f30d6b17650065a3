package io.fluxstreams.query.internal.table;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The keys that an authorized request may see: those that pass the test, or all if there is none. */
public record KeyFilter(@Nullable Function<Object, Mono<Boolean>> test) {
    boolean dependsOnKey() {
        return test != null;
    }

    Mono<Boolean> allows(Object key) {
        return test == null ? Mono.just(true) : test.apply(key).defaultIfEmpty(false);
    }
}
