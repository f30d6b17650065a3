package io.fluxstreams.query.tutorial;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.config.Settings;
import io.fluxstreams.query.QueryOptions;
import io.fluxstreams.query.QueryServer;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serdes;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The program of docs/tutorial.md. */
public final class Revenue {
    public record Order(String region, String item, int quantity) {}

    public record Sale(String region, long cents) {}

    public static final Topic<String, Order> ORDERS =
            Topic.of("shop-orders", Serdes.String(), JsonSerde.of(Order.class));

    private Revenue() {}

    public static Topology topology(Function<String, Mono<Long>> priceOf) {
        Topology.Builder builder = Topology.builder();
        builder.stream(ORDERS)
                .mapAsync((id, order) ->
                        priceOf.apply(order.item()).map(price -> new Sale(order.region(), price * order.quantity())))
                .groupBy((id, sale) -> sale.region(), Serdes.String())
                .aggregate("revenue", Aggregations.summingLong(Sale::cents));
        return builder.build();
    }

    public static void main(String[] args) {
        Settings settings = Settings.builder("revenue", "127.0.0.1:9092").build();
        FluxStreams app = FluxStreams.create(topology(item -> Mono.just(250L)), settings);
        run(app, QueryOptions.defaults()).block();
    }

    static Mono<Void> run(FluxStreams app, QueryOptions options) {
        Flux<StreamRecord<String, Order>> orders = Flux.interval(Duration.ofMillis(500))
                .onBackpressureDrop()
                .map(n -> StreamRecord.of("o" + n, new Order(n % 3 == 0 ? "north" : "south", "tea", 1), Instant.now()));

        return Mono.usingWhen(
                QueryServer.start(app, options.expose("revenue")),
                server -> app.start().thenMany(app.send(ORDERS, orders)).then().or(app.terminated()),
                server -> server.stop().then(app.stop()));
    }
}
