package io.fluxstreams.schemas.internal.serde;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A value that is made when it is first needed, and again only if that failed. All threads get the same one. */
public final class Lazy<T> implements Supplier<T> {
    private final Supplier<T> maker;
    private final AtomicReference<@Nullable T> value = new AtomicReference<>();

    public Lazy(Supplier<T> maker) {
        this.maker = maker;
    }

    @Override
    public T get() {
        if (value.get() == null) {
            value.compareAndSet(null, maker.get());
        }
        return requireNonNull(value.get());
    }
}
