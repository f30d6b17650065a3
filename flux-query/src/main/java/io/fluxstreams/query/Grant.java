package io.fluxstreams.query;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.table.KeyFilter;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** An {@link Authorizer}'s answer. */
public final class Grant {
    private static final Grant ALL = new Grant(true, null, null);
    private static final Grant NONE = new Grant(false, null, null);

    private final boolean allowed;
    private final @Nullable Function<Object, Mono<Boolean>> keys;
    private final @Nullable String challenge;

    private Grant(boolean allowed, @Nullable Function<Object, Mono<Boolean>> keys, @Nullable String challenge) {
        this.allowed = allowed;
        this.keys = keys;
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
        return new Grant(true, requireNonNull(test, "test"), null);
    }

    /** Refuses with 403. */
    public static Grant none() {
        return NONE;
    }

    /** Refuses with 401, and this {@code WWW-Authenticate} header, such as {@code Bearer}. */
    public static Grant unauthenticated(String challenge) {
        return new Grant(false, null, requireNonNull(challenge, "challenge"));
    }

    boolean allowed() {
        return allowed;
    }

    /** Returns the keys that this grant allows, or throws its refusal. */
    KeyFilter orRefuse(String what) {
        if (challenge != null) {
            throw new Problem(401, "Credentials are needed to read " + what + ".").with("WWW-Authenticate", challenge);
        } else if (!allowed) {
            throw new Problem(403, "You may not read " + what + ".");
        }
        return new KeyFilter(keys);
    }
}
