package io.fluxstreams.spring;

import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/**
 * Answers other instances before the service's filters run. Their requests have no user credentials and no CSRF token;
 * the handler checks their signature instead. A security filter chain of our own would also let them pass, but
 * declaring one would turn off Spring Security's default chain.
 */
final class PeerFilter implements WebFilter, Ordered {
    private final QueryHandlerMapping mapping;

    PeerFilter(QueryHandlerMapping mapping) {
        this.mapping = mapping;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        return mapping.isFromPeer(exchange) ? mapping.answer(exchange) : chain.filter(exchange);
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
