package io.fluxstreams.query;

import io.fluxstreams.query.internal.http.RequestTarget;
import java.net.InetSocketAddress;
import java.security.Principal;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * An HTTP request, as a web server hands it to a {@link QueryHandler} and as an {@link Authorizer} sees it. Implement it
 * to mount the handler, or to test an authorizer: any method that is added will have a default.
 */
public interface QueryRequest {
    /** Returns the method, in capitals. */
    String method();

    /** Returns the path, base path included, and the query, both still percent-encoded: {@code /tables?a=b%20c}. */
    String target();

    /** Returns the first value of a header, whatever the case of its name, or null. */
    @Nullable
    String header(String name);

    /** Returns the other end of the connection, never an address that a header claims; null if it is not known. */
    @Nullable
    InetSocketAddress remoteAddress();

    /** Emits the body. Only requests between instances have one. */
    Flux<byte[]> body();

    /** Emits the caller, if the web server has authenticated one. */
    default Mono<Principal> principal() {
        return Mono.empty();
    }

    /** Returns the decoded value of a query parameter, or null if it is absent or empty. */
    default @Nullable String parameter(String name) {
        return RequestTarget.parse(target()).text(name);
    }
}
