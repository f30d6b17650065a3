package io.fluxstreams.query.internal.table;

import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * What an authorized request may see of a table. With neither function, that is everything.
 *
 * @param keyTest says whether a key may be seen
 * @param mask is given a row's key and value, and emits the value to show, or nothing to hide the row
 */
public record Visibility(
        @Nullable Function<Object, Mono<Boolean>> keyTest,
        @Nullable BiFunction<Object, Object, Mono<?>> mask) {
    boolean hidesRows() {
        return keyTest != null || mask != null;
    }

    boolean dependsOnValues() {
        return mask != null;
    }

    Mono<Boolean> allows(Object key) {
        return keyTest == null ? Mono.just(true) : keyTest.apply(key).defaultIfEmpty(false);
    }

    Mono<?> show(Object key, Object value) {
        return mask == null ? Mono.just(value) : Mono.defer(() -> mask.apply(key, value));
    }
}
