package io.fluxstreams.spring;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.KStream;
import io.fluxstreams.Topology;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableView;
import io.fluxstreams.view.Watch;
import java.time.Duration;
import org.apache.kafka.common.serialization.Serdes;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The service that these tests run, and that docs/spring.md shows. */
@EnableAutoConfiguration
@Import({Shop.CountController.class, Shop.OtherController.class})
class Shop {
    static final Topic<String, String> CLICKS = Topic.of("clicks", Serdes.String(), Serdes.String());
    static final Topic<String, Page> PAGES = Topic.of("pages", Serdes.String(), JsonSerde.of(Page.class));

    record Page(String pageTitle) {}

    @Bean
    Topology topology() {
        Topology.Builder builder = Topology.builder();
        KStream<String, String> clicks = builder.stream(CLICKS);
        clicks.groupByKey().count("counts");
        builder.table("pages", PAGES);
        clicks.filter((page, user) -> user.equals("poison")).foreach((page, user) -> {
            throw new IllegalStateException("poisoned");
        });
        return builder.build();
    }

    @RestController
    static class CountController {
        private final FluxStreams app;
        private final TableView<String, Long> counts;
        private final EventStreams events;

        CountController(FluxStreams app, @ViewOf("counts") TableView<String, Long> counts, EventStreams events) {
            this.app = app;
            this.counts = counts;
            this.events = events;
        }

        @PostMapping("/clicks/{page}")
        Mono<Receipt> click(@PathVariable String page) {
            return app.send(CLICKS, page, "anonymous");
        }

        @GetMapping("/counts/{page}")
        Mono<Long> count(@PathVariable String page) {
            return counts.get(page).defaultIfEmpty(0L);
        }

        @GetMapping("/live")
        Flux<ServerSentEvent<String>> live(ServerWebExchange exchange) {
            return events.of(counts, exchange);
        }
    }

    @RestController
    record OtherController(FluxStreams app, @ViewOf("pages") TableView<String, Page> pages, EventStreams events) {
        @GetMapping("/pages/{prefix}")
        Flux<ServerSentEvent<String>> some(@PathVariable String prefix, ServerWebExchange exchange) {
            return events.of(pages, Watch.of(Selection.prefix(prefix)), exchange);
        }

        @GetMapping("/page-changes")
        Flux<ServerSentEvent<String>> changes(ServerWebExchange exchange) {
            return events.of(pages, Watch.of(Selection.<String>all()).changesOnly(), exchange);
        }

        @GetMapping("/ticks")
        Flux<ServerSentEvent<Long>> ticks(ServerWebExchange exchange) {
            Flux<Long> ticks = Flux.interval(Duration.ofMillis(100)).onBackpressureDrop();
            return events.untilShutdown(
                    ticks.map(tick -> ServerSentEvent.builder(tick).build()), exchange);
        }

        /** A request that is in progress until the test lets it go on, and that needs the application after that. */
        @PostMapping("/slow-clicks/{page}")
        Flux<String> slowClick(@PathVariable String page) {
            Mono<?> released = pages.subscribe(Watch.of(Selection.key(page)).changesOnly())
                    .ofType(TableEvent.Upsert.class)
                    .next();
            return released.then(app.send(CLICKS, page, "slow"))
                    .thenReturn("sent\n")
                    .flux()
                    .startWith("waiting\n");
        }
    }

    /** Spring Security is on these tests' class path, so a test that is not about it has to open the door. */
    static class Open {
        @Bean
        SecurityWebFilterChain open(ServerHttpSecurity http) {
            return http.csrf(ServerHttpSecurity.CsrfSpec::disable).build();
        }
    }
}
