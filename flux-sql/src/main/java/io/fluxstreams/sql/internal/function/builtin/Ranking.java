package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.Aggregate;
import io.fluxstreams.sql.internal.value.SizeLimits;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps the first few values by an order. Of two that are equal in it, the earlier comes first. */
class Ranking<I, E, R> implements Aggregate<I, List<E>, R> {
    private final int limit;
    private final Comparator<? super E> order;
    private final boolean distinct;
    private final Function<I, Optional<E>> entry;
    private final Function<List<E>, @Nullable R> result;

    /** The entry is empty for a value that is to be left out. */
    Ranking(
            int limit,
            Comparator<? super E> order,
            boolean distinct,
            Function<I, Optional<E>> entry,
            Function<List<E>, @Nullable R> result) {
        if (limit < 1 || limit > SizeLimits.MAX_ELEMENTS) {
            throw new IllegalArgumentException("The number of values to keep must be from 1 to "
                    + SizeLimits.MAX_ELEMENTS + ", not " + limit + ".");
        }
        this.limit = limit;
        this.order = order;
        this.distinct = distinct;
        this.entry = entry;
        this.result = result;
    }

    @Override
    public List<E> initial() {
        return List.of();
    }

    @Override
    public List<E> add(List<E> state, I value) {
        Optional<E> added = entry.apply(value);
        return added.isEmpty() || (state.size() == limit && order.compare(added.get(), state.get(limit - 1)) >= 0)
                ? state
                : merge(state, List.of(added.get()));
    }

    @Override
    public List<E> merge(List<E> first, List<E> second) {
        List<E> merged = new ArrayList<>(Math.min(limit, first.size() + second.size()));
        int i = 0;
        int j = 0;
        while (merged.size() < limit && (i < first.size() || j < second.size())) {
            E next = j == second.size() || (i < first.size() && order.compare(first.get(i), second.get(j)) <= 0)
                    ? first.get(i++)
                    : second.get(j++);
            if (!distinct || merged.isEmpty() || !next.equals(merged.get(merged.size() - 1))) {
                merged.add(next);
            }
        }
        return merged;
    }

    @Override
    public @Nullable R result(List<E> state) {
        return result.apply(state);
    }
}
