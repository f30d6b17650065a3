package io.fluxstreams.internal.view;

import io.fluxstreams.internal.store.TableSpec;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a query server needs of an application beyond its public methods. The facade lends it through {@link #lend},
 * which keeps these types out of its signatures and the facade out of this package.
 */
public record QueryAccess(TableViews views, List<TableSpec<?, ?, ?>> tables) {
    private static volatile @Nullable Function<Object, QueryAccess> access;

    /** Called once, as the facade's class is initialized. */
    public static <T> void lend(Class<T> facade, Function<T, QueryAccess> parts) {
        access = app -> parts.apply(facade.cast(app));
    }

    public static QueryAccess of(Object app) {
        return Objects.requireNonNull(access).apply(app);
    }
}
