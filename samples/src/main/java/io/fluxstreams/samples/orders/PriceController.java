package io.fluxstreams.samples.orders;

import io.fluxstreams.FluxStreams;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** Plays somebody else's pricing service: it takes 20 to 200 ms, and fails one call in ten. */
@RestController
final class PriceController {
    static final Map<String, Long> UNIT_CENTS =
            Map.of("beans", 1850L, "filters", 420L, "grinder", 8900L, "kettle", 4500L, "mugs", 1200L, "tea", 750L);

    private final FluxStreams caller;

    PriceController(FluxStreams caller) {
        this.caller = caller;
    }

    /** A real pricing service would outlive its caller. This one closes with the web server, so the caller goes first. */
    @EventListener(ContextClosedEvent.class)
    void outliveCaller() {
        caller.stop().block();
    }

    @GetMapping("/prices")
    Mono<ResponseEntity<Long>> unitCents(@RequestParam String product) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        ResponseEntity<Long> answer = random.nextInt(10) == 0
                ? ResponseEntity.status(HttpStatus.SERVICE_UNAVAILABLE).build()
                : ResponseEntity.of(Optional.ofNullable(UNIT_CENTS.get(product)));
        return Mono.just(answer).delayElement(Duration.ofMillis(random.nextInt(20, 200)));
    }
}
