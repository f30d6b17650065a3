package io.fluxstreams.faults;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.GroupedStream;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.config.Settings;
import io.fluxstreams.join.JoinWindow;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.Topic;
import io.fluxstreams.state.StoreException;
import io.fluxstreams.view.TableUnavailableException;
import io.fluxstreams.view.TableView;
import io.fluxstreams.window.Windows;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serdes;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * The application under test, as a process. An order is {@code "ID ACCOUNT CENTS"} under its id, and a payment is a
 * word under the same id. A rate is a word under its account, and a discount is {@code "WORD ACCOUNT"} under any key.
 */
final class Shop {
    static final int PARTITIONS = 3;
    static final int ACCOUNTS = 60;
    static final long FEE = 7;
    static final Duration WINDOW = Duration.ofSeconds(1);

    static final String ORDERS = "orders";
    static final String PAYMENTS = "payments";
    static final String RATES = "rates";
    static final String DISCOUNTS = "discounts";
    static final List<String> INPUTS = List.of(ORDERS, PAYMENTS, RATES, DISCOUNTS);

    static final String PRICED = "priced";
    static final String PAID = "paid";
    static final String BILLED = "billed";
    static final String POSTINGS = "postings";
    static final String COUNTS = "counts";
    static final String WINDOWS = "windows";
    static final String BALANCES = "balances";
    static final List<String> OUTPUTS = List.of(PRICED, PAID, BILLED, POSTINGS, COUNTS, WINDOWS, BALANCES);

    private Shop() {}

    /**
     * The arguments are a settings file, and a file whose appearance asks for the local rows of the balances. It prints
     * {@code PID n} first, {@code RUNNING} once it is, and then {@code ROW account cents}.
     */
    public static void main(String[] args) {
        System.out.println("PID " + ProcessHandle.current().pid());
        FluxStreams app = FluxStreams.create(topology(), Settings.load(Path.of(args[0])));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> app.stop().block(), "stop"));
        Child.dieWithParent();
        app.start().subscribe(null, error -> {}, () -> System.out.println("RUNNING"));
        printRowsOnRequest(app.view(BALANCES), Path.of(args[1]));
        try {
            app.terminated().block();
        } catch (RuntimeException e) {
            boolean disk = Stream.<Throwable>iterate(e, Objects::nonNull, Throwable::getCause)
                    .anyMatch(cause ->
                            cause instanceof StoreException store && store.reason() == StoreException.Reason.IO);
            System.out.println((disk ? "DISK_FAILED " : "FAILED ") + e.getMessage());
            e.printStackTrace();
            System.exit(1);
        }
    }

    private static Topology topology() {
        Topology.Builder builder = Topology.builder();
        KStream<String, String> priced = builder.stream(topic(ORDERS))
                .mapAsync((id, order) -> price(order))
                .withValueSerde(Serdes.String());
        priced.to(topic(PRICED));

        // The input is in order, so neither this join nor the windows need any grace.
        JoinWindow together = JoinWindow.of(WINDOW);
        priced.join("paid", builder.stream(topic(PAYMENTS)), (order, payment) -> order + " " + payment, together)
                .to(topic(PAID));

        // The orders cross a repartition to get here, and so do the discounts. The rates do not.
        KTable<String, String> discounts = builder.stream(topic(DISCOUNTS))
                .selectKey((id, discount) -> field(discount, 1), Serdes.String())
                .toTable(DISCOUNTS);
        priced.selectKey((id, order) -> field(order, 1), Serdes.String())
                .join(builder.table(RATES, topic(RATES)), (order, rate) -> order + " " + rate)
                .join(discounts, (order, discount) -> order + " " + field(discount, 0))
                .to(topic(BILLED));

        KStream<String, String> postings = priced.selectKey((id, order) -> field(order, 1), Serdes.String())
                .repartition("by-account");
        postings.to(topic(POSTINGS));
        GroupedStream<String, String> accounts = postings.groupByKey();
        accounts.count(COUNTS)
                .toStream()
                .mapValues((account, count) -> String.valueOf(count))
                .to(topic(COUNTS));
        accounts.windowedBy(Windows.tumbling(WINDOW).finalResults())
                .count(WINDOWS)
                .toStream()
                .map((window, count) ->
                        new KeyValue<>(window.key(), window.window().start() + " " + count))
                .to(topic(WINDOWS));

        // This one is summed before its repartition too.
        priced.groupBy((id, order) -> field(order, 1), Serdes.String())
                .aggregate(BALANCES, Aggregations.<String>summingLong(order -> Long.parseLong(field(order, 2))))
                .mapValues((account, cents) -> String.valueOf(cents))
                .to(topic(BALANCES));
        return builder.build();
    }

    /** Answers come back out of order. */
    private static Mono<String> price(String order) {
        long cents = Long.parseLong(field(order, 2));
        return Mono.delay(Duration.ofMillis(cents % 20))
                .thenReturn(field(order, 0) + " " + field(order, 1) + " " + (cents + FEE));
    }

    private static void printRowsOnRequest(TableView<String, Long> balances, Path request) {
        TableView<String, Long> local = balances.withDeadline(Duration.ofMillis(100));
        Flux.interval(Duration.ofMillis(300), Schedulers.boundedElastic())
                .onBackpressureDrop()
                .filter(tick -> Files.exists(request))
                .concatMap(tick -> Flux.range(0, ACCOUNTS)
                        .flatMap(account -> local.row("a" + account).onErrorComplete(TableUnavailableException.class)))
                .subscribe(row -> System.out.println("ROW " + row.key() + " " + row.value()));
    }

    private static String field(String line, int index) {
        return line.split(" ", -1)[index];
    }

    private static Topic<String, String> topic(String name) {
        return Topic.of(name, Serdes.String(), Serdes.String());
    }
}
