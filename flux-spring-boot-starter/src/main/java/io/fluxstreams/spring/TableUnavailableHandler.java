package io.fluxstreams.spring;

import io.fluxstreams.view.TableUnavailableException;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;
import reactor.core.publisher.Mono;

/**
 * Answers 503 instead of 500 when a controller reads a table that is unavailable. Spring Boot still writes the body.
 */
final class TableUnavailableHandler implements WebExceptionHandler, Ordered {
    /** Just before Spring Boot's handler. */
    private static final int ORDER = -2;

    @Override
    public Mono<Void> handle(ServerWebExchange exchange, Throwable error) {
        if (!(error instanceof TableUnavailableException)
                || exchange.getResponse().isCommitted()) {
            return Mono.error(error);
        }
        exchange.getResponse().getHeaders().set(HttpHeaders.RETRY_AFTER, "1");
        return Mono.error(new ResponseStatusException(HttpStatus.SERVICE_UNAVAILABLE, error.getMessage(), error));
    }

    @Override
    public int getOrder() {
        return ORDER;
    }
}
