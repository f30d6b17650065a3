package io.fluxstreams.spring;

import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/**
 * Answers other instances ahead of the service's filters. They have no user's credentials and no CSRF token; the handler
 * checks their signature instead. A security filter chain of our own could let them pass too, but its mere presence
 * would turn off the one with which Spring Security protects a service by default.
 */
final class PeerFilter implements WebFilter, Ordered {
    private final Mount mount;

    PeerFilter(Mount mount) {
        this.mount = mount;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        return mount.isFromPeer(exchange) ? mount.answer(exchange) : chain.filter(exchange);
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
