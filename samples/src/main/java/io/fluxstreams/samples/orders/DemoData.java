package io.fluxstreams.samples.orders;

import static io.fluxstreams.samples.orders.OrderTopology.CUSTOMERS;
import static io.fluxstreams.samples.orders.OrderTopology.ORDERS;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.samples.orders.OrderTopology.Totals;
import io.fluxstreams.spring.ViewOf;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableView;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.Ordered;
import org.springframework.stereotype.Component;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.util.retry.Retry;

/** Writes the customers, and then makes up {@code orders.rate} orders a second. */
@Component
final class DemoData implements ApplicationRunner {
    static final List<Customer> CAFES = List.of(
            new Customer("Harbour Cafe", "north"),
            new Customer("Station Kiosk", "east"),
            new Customer("Market Bakery", "south"),
            new Customer("Library Bar", "west"),
            new Customer("Riverside Deli", "north"),
            new Customer("Campus Canteen", "east"),
            new Customer("Garden Tearoom", "south"),
            new Customer("Hilltop Hotel", "west"));

    private static final Logger LOG = LoggerFactory.getLogger(DemoData.class);
    private static final List<String> PRODUCTS = List.copyOf(PriceController.UNIT_CENTS.keySet());
    private static final Duration HISTORY = Duration.ofMinutes(10);
    private static final int MAX_HISTORY_ORDERS = 2000;
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final FluxStreams app;
    private final TableView<String, Customer> customers;
    private final TableView<String, Totals> totals;
    private final int rate;
    private final Disposable.Swap generator = Disposables.swap();

    DemoData(
            FluxStreams app,
            @ViewOf("customers") TableView<String, Customer> customers,
            @ViewOf("customer-totals") TableView<String, Totals> totals,
            @Value("${orders.rate:0}") int rate) {
        this.app = app;
        this.customers = customers;
        this.totals = totals;
        this.rate = rate;
    }

    /** The service is not ready until this returns, so it takes no order before it knows the customers. */
    @Override
    public void run(ApplicationArguments arguments) {
        long now = System.currentTimeMillis();
        long longAgo = now - HISTORY.toMillis();
        app.start().block();
        app.send(CUSTOMERS, Flux.fromIterable(CAFES).map(cafe -> StreamRecord.of(idOf(cafe), cafe, longAgo)))
                .blockLast();
        customers
                .subscribe()
                .mapNotNull(event -> event instanceof TableEvent.Upsert<String, Customer> row ? row.key() : null)
                .filter(CAFES.stream().map(DemoData::idOf).toList()::contains)
                .distinct()
                .take(CAFES.size())
                .blockLast();
        if (rate > 0) {
            generator.update(app.send(ORDERS, history(now).concatWith(live()))
                    .doOnError(error -> LOG.warn("Cannot generate orders for now: {}", error.getMessage()))
                    .retryWhen(Retry.fixedDelay(Long.MAX_VALUE, Duration.ofSeconds(1)))
                    .subscribe());
        }
    }

    @EventListener(ContextClosedEvent.class)
    @org.springframework.core.annotation.Order(Ordered.HIGHEST_PRECEDENCE)
    void stop() {
        generator.dispose();
    }

    /** On the very first start, the minutes before it, so that the chart has something to show. */
    private Flux<StreamRecord<String, Order>> history(long now) {
        int count = (int) Math.min(rate * HISTORY.toSeconds(), MAX_HISTORY_ORDERS);
        return totals.withDeadline(PATIENCE)
                .scan()
                .hasElements()
                .flatMapMany(traded -> Flux.range(0, traded ? 0 : count))
                .map(i -> order(now - (count - i) * 1000L / rate));
    }

    private Flux<StreamRecord<String, Order>> live() {
        return Flux.interval(Duration.ofSeconds(1).dividedBy(rate))
                .onBackpressureDrop()
                .map(tick -> order(System.currentTimeMillis()));
    }

    /** The first customers order most, quantities swell and ebb over some minutes, and a few products have no price. */
    private static StreamRecord<String, Order> order(long time) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        int cafe = (int) (Math.pow(random.nextDouble(), 1.5) * CAFES.size());
        String id = idOf(CAFES.get(cafe));
        String product = random.nextInt(400) == 0 ? "samovar" : PRODUCTS.get(random.nextInt(PRODUCTS.size()));
        int most = (int) (6 + 4 * Math.sin(time / 80_000.0 + cafe % 4));
        return StreamRecord.of(id, new Order(id, product, 1 + random.nextInt(most)), time);
    }

    static String idOf(Customer cafe) {
        return cafe.name().toLowerCase(Locale.ROOT).replace(' ', '-');
    }
}
