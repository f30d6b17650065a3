package io.fluxstreams.samples.orders;

import io.fluxstreams.spring.EventStreams;
import io.fluxstreams.spring.ViewOf;
import io.fluxstreams.view.TableView;
import io.fluxstreams.window.Windowed;
import java.io.IOException;
import org.springframework.core.io.ClassPathResource;
import org.springframework.http.ResponseEntity;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;

/** The page, and the stream behind its chart. It takes the rest from the HTTP contract under {@code /streams}. */
@RestController
final class DashboardController {
    private static final String POLICY = "default-src 'none'; script-src 'self' 'unsafe-inline';"
            + " style-src 'unsafe-inline'; connect-src 'self'; img-src data:; frame-ancestors 'none'";

    private final TableView<Windowed<String>, Long> revenue;
    private final EventStreams events;

    /** Read once, since reading it for a request would block a network thread. */
    private final byte[] page;

    DashboardController(@ViewOf("revenue-per-minute") TableView<Windowed<String>, Long> revenue, EventStreams events)
            throws IOException {
        this.revenue = revenue;
        this.events = events;
        this.page = new ClassPathResource("dashboard.html", DashboardController.class).getContentAsByteArray();
    }

    @GetMapping("/")
    ResponseEntity<byte[]> page() {
        return ResponseEntity.ok()
                .header("Content-Type", "text/html; charset=utf-8")
                .header("Content-Security-Policy", POLICY)
                .body(page);
    }

    /** The page takes the current minute from here, since the viewer's clock may be wrong. */
    @GetMapping("/time")
    long time() {
        return System.currentTimeMillis();
    }

    @GetMapping("/revenue")
    Flux<ServerSentEvent<String>> revenue(ServerWebExchange exchange) {
        return events.of(revenue, exchange);
    }
}
