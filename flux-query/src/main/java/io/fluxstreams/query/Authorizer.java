package io.fluxstreams.query;

import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Decides what a request may see. It is asked once per request and table, on the instance that the client called, and
 * must not block.
 *
 * <pre>{@code
 * options.withAuthorizer(Authorizer.forTables((request, table) -> users.byToken(request.header("Authorization"))
 *                 .map(user -> Grant.keys(key -> accounts.isOwner(user, key)))
 *                 .defaultIfEmpty(Grant.unauthenticated("Bearer")))
 *         .withStatus(request -> operators.byToken(request.header("Authorization")).map(operator -> Grant.all())));
 * }</pre>
 *
 * <p>Prefer {@link #forTables} to implementing this directly. An implementation is also asked without a table, and any
 * grant but a refusal then opens the metrics and the topology.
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

    /**
     * An authorizer that is asked about tables only, and refuses the application's status: the list of tables, the
     * instances, the topology, the metrics and the details of health. Probes still get their answers.
     *
     * @param tables is given the request and the table, which is never null
     */
    static Authorizer forTables(BiFunction<QueryRequest, String, Mono<Grant>> tables) {
        Objects.requireNonNull(tables, "tables");
        return (request, table) -> table == null ? Mono.just(Grant.none()) : tables.apply(request, table);
    }

    /**
     * This authorizer for tables, and a function of its own for the application's status, which the table browser needs.
     *
     * @param status emits {@link Grant#all()} to allow it. Completing empty refuses it
     */
    default Authorizer withStatus(Function<QueryRequest, Mono<Grant>> status) {
        Objects.requireNonNull(status, "status");
        return (request, table) -> table == null ? status.apply(request) : authorize(request, table);
    }
}
