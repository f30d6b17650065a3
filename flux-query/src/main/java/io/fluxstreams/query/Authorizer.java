package io.fluxstreams.query;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Decides what a request may see. It is asked once per request and table, on the instance that the client called, and
 * must not block.
 *
 * <pre>{@code
 * options.withAuthorizer((request, table) -> users.byToken(request.header("Authorization"))
 *         .map(user -> Grant.keys(key -> accounts.isOwner(user, key)))
 *         .defaultIfEmpty(Grant.unauthenticated("Bearer")));
 * }</pre>
 */
@FunctionalInterface
public interface Authorizer {
    /**
     * Emits what the request may see. Completing empty refuses it, and an error fails it.
     *
     * @param table the table that is asked for, which need not exist, or for an exposed secondary index the table that it indexes; or null for what describes the application: the
     *     list of tables, the instances, the topology, the metrics and the details of its health
     */
    Mono<Grant> authorize(QueryRequest request, @Nullable String table);
}
