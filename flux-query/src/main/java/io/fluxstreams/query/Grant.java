package io.fluxstreams.query;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.table.Visibility;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** An {@link Authorizer}'s answer. */
public final class Grant {
    private static final Grant ALL = new Grant(new Visibility(null, null), null);
    private static final Grant NONE = new Grant(null, null);

    /** Null for a refusal. */
    private final @Nullable Visibility visibility;

    private final @Nullable String challenge;

    private final Set<String> indexes;

    private Grant(@Nullable Visibility visibility, @Nullable String challenge) {
        this(visibility, challenge, Set.of());
    }

    private Grant(@Nullable Visibility visibility, @Nullable String challenge, Set<String> indexes) {
        this.indexes = indexes;
        this.visibility = visibility;
        this.challenge = challenge;
    }

    /** Allows every row. */
    public static Grant all() {
        return ALL;
    }

    /**
     * Allows the rows whose keys pass a test. A request that names another key gets 403; scans and subscriptions leave
     * other rows out. The test is given the key without its window, is run for every row and every change, and must not
     * block. Completing empty refuses the key.
     */
    public static Grant keys(Function<Object, Mono<Boolean>> test) {
        return new Grant(new Visibility(requireNonNull(test, "test"), null), null);
    }

    /**
     * Decides by each row's key and value what is shown of it. The function emits the value itself, or any other object
     * to show in its place, or completes empty to hide the row.
     *
     * <pre>{@code
     * Grant.rows((String id, Payment payment) -> payment.merchant().equals(user)
     *         ? Mono.just(payment.withoutCard())
     *         : Mono.empty());
     * }</pre>
     *
     * <p>A hidden row looks like one that does not exist. To a subscriber, a row that becomes hidden is deleted, and each
     * connection begins with a snapshot. The function is given the key without its window, is run for every row and
     * every change, and must not block.
     *
     * @param <K> the type of the table's keys, which is not checked until a row is read
     * @param <V> the type of its values, likewise
     */
    @SuppressWarnings("unchecked")
    public static <K, V> Grant rows(BiFunction<K, V, Mono<?>> show) {
        requireNonNull(show, "show");
        return new Grant(new Visibility(null, (key, value) -> show.apply((K) key, (V) value)), null);
    }

    /** Refuses with 403. */
    public static Grant none() {
        return NONE;
    }

    /** Refuses with 401, and this {@code WWW-Authenticate} header, such as {@code Bearer}. */
    public static Grant unauthenticated(String challenge) {
        return new Grant(null, requireNonNull(challenge, "challenge"));
    }

    /**
     * This grant, for a caller who may know the values by which these secondary indexes have its rows. Otherwise a row that
     * {@link #rows} masks is found in an index only if the index's function gives the same for what is shown.
     */
    public Grant showingIndexes(String... names) {
        Set<String> all = new HashSet<>(indexes);
        all.addAll(List.of(names));
        return new Grant(visibility, challenge, all);
    }

    boolean showsIndex(String name) {
        return indexes.contains(name);
    }

    boolean allowed() {
        return visibility != null;
    }

    /** Returns what this grant allows, or throws its refusal. */
    Visibility orRefuse(String what) {
        if (challenge != null) {
            throw new Problem(401, "Credentials are needed to read " + what + ".").with("WWW-Authenticate", challenge);
        } else if (visibility == null) {
            throw new Problem(403, "You may not read " + what + ".");
        }
        return visibility;
    }
}
