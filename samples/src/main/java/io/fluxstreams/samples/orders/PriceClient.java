package io.fluxstreams.samples.orders;

import java.util.concurrent.TimeoutException;
import org.springframework.boot.web.server.context.WebServerInitializedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientException;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Mono;

/** Calls the pricing service, which is this very process. Its port is known before Flux Streams starts. */
@Component
final class PriceClient {
    private volatile WebClient web;

    PriceClient(WebClient.Builder builder) {
        web = builder.build();
    }

    @EventListener
    void locate(WebServerInitializedEvent server) {
        web = web.mutate()
                .baseUrl("http://127.0.0.1:" + server.getWebServer().getPort())
                .build();
    }

    Mono<Long> unitCents(String product) {
        return web.get()
                .uri("/prices?product={product}", product)
                .retrieve()
                .bodyToMono(Long.class)
                .single()
                .onErrorMap(
                        WebClientResponseException.NotFound.class,
                        error -> new IllegalArgumentException("The product \"" + product + "\" has no price."));
    }

    /** Whether another attempt could succeed. It cannot for a product that has no price. */
    static boolean mayPass(Throwable error) {
        return error instanceof WebClientResponseException answer
                ? !answer.getStatusCode().is4xxClientError()
                : error instanceof WebClientException || error instanceof TimeoutException;
    }
}
