package io.fluxstreams.samples.payments;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.samples.host.Host;
import io.fluxstreams.samples.host.SampleOptions;
import io.fluxstreams.samples.host.Workspace;
import io.fluxstreams.samples.payments.Payment.Status;
import io.fluxstreams.view.TableUnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Runs {@link Payments}, with made-up traffic if the broker is its own. */
@Command(name = "payments", description = "Checks cards for velocity, times out settlements and ranks merchants.")
public final class PaymentsCommand implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(PaymentsCommand.class);
    private static final List<String> MERCHANTS = List.of("bakery", "books", "cinema", "garage", "grocer");

    @Mixin
    SampleOptions options = new SampleOptions();

    /** For picocli, which sets the flags. */
    public PaymentsCommand() {}

    @Override
    public Integer call() throws InterruptedException {
        try (Workspace workspace = new Workspace(options.dataDir())) {
            Host host = new Host(options, "payments", workspace);
            host.createTopic(Payments.EVENTS.name());
            FluxStreams app = host.serve(Payments.topology(), "leaderboard", "payments", "by-merchant", "suspicious");
            if (host.ownsBroker()) {
                Host.await(app, showReceipt(app, host.port()).then(traffic(app)));
            }
            app.terminated().block();
        }
        return 0;
    }

    private static Mono<?> showReceipt(FluxStreams app, int port) {
        Payment payment = randomPayment();
        return app.send(Payments.EVENTS, payment.id(), payment)
                .doOnNext(receipt -> LOG.info(
                        "To read a write: curl 'http://127.0.0.1:{}/tables/payments/rows/{}?after={}'",
                        port,
                        payment.id(),
                        receipt.token()));
    }

    private static Mono<Void> traffic(FluxStreams app) {
        return Flux.interval(Duration.ofMillis(500))
                .onBackpressureDrop()
                .flatMap(tick -> pay(app, randomPayment()))
                .then();
    }

    /** Settles nine in ten of the payments that pass the check. The others become overdue. */
    private static Mono<?> pay(FluxStreams app, Payment payment) {
        return Payments.authorize(app, payment)
                .onErrorReturn(TableUnavailableException.class, false)
                .filter(passed -> passed && ThreadLocalRandom.current().nextInt(10) > 0)
                .delayElement(Duration.ofSeconds(2))
                .flatMap(passed -> app.send(Payments.EVENTS, payment.id(), payment.with(Status.SETTLED)));
    }

    private static Payment randomPayment() {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        return new Payment(
                UUID.randomUUID().toString(),
                random.nextInt(5) == 0 ? "stolen" : "c" + random.nextInt(200),
                MERCHANTS.get(random.nextInt(MERCHANTS.size())),
                random.nextLong(100, 10_000),
                Status.AUTHORIZED);
    }
}
