package io.fluxstreams.internal.view;

import io.fluxstreams.internal.store.ViewSpec;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Gives the query server an application's views and tables. {@code FluxStreams} registers an accessor, so that these
 * types stay out of its public signatures and this package need not depend on it.
 */
public record QueryAccess(TableViews views, List<ViewSpec> tables) {
    private static volatile @Nullable Function<Object, QueryAccess> accessor;

    /** Called once, as the facade's class is initialized. */
    public static <T> void registerAccessor(Class<T> facade, Function<T, QueryAccess> parts) {
        accessor = app -> parts.apply(facade.cast(app));
    }

    public static QueryAccess of(Object app) {
        return Objects.requireNonNull(accessor).apply(app);
    }
}
