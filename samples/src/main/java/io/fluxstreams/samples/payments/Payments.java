package io.fluxstreams.samples.payments;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.ProcessorContext;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.processor.Timers;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.samples.payments.Payment.Status;
import io.fluxstreams.table.SortOrder;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.Objects;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import reactor.core.publisher.Mono;

/** The topology, and a call that reads its own write. */
final class Payments {
    /** A payment, and how many its card has had in the minute up to it. */
    record Check(Payment payment, long inLastMinute) {
        boolean passed() {
            return inLastMinute <= MAX_PER_MINUTE;
        }
    }

    private static final Serde<Payment> JSON = JsonSerde.of(Payment.class);

    /** Keyed by id. A payment is first authorized, and then settled. */
    static final Topic<String, Payment> EVENTS = Topic.of("payments", Serdes.String(), JSON);

    private static final int MAX_PER_MINUTE = 5;
    private static final Duration SETTLE_WITHIN = Duration.ofSeconds(30);
    private static final Duration KEEP = Duration.ofDays(1);

    private static final Store<String, Payment> UNSETTLED = Store.of("unsettled", Serdes.String(), JSON);
    private static final Timers<String> DUE = Timers.of("due", Serdes.String(), TimeDomain.STREAM_TIME);

    private Payments() {}

    static Topology topology() {
        Topology.Builder builder = Topology.builder();
        KStream<String, Payment> events = builder.stream(EVENTS).filter((id, payment) -> id != null && payment != null);

        events.filter((id, payment) -> payment.status() == Status.AUTHORIZED)
                .groupBy((id, payment) -> payment.card(), Serdes.String())
                .windowedBy(Windows.sliding(Duration.ofMinutes(1)).withGrace(Duration.ofSeconds(10)))
                .attach("recent", Aggregations.counting(), Check::new)
                .selectKey((card, check) -> check.payment().id(), Serdes.String())
                .withValueSerde(JsonSerde.of(Check.class))
                .toTable("checks")
                .expireAfter(KEEP, TimeDomain.STREAM_TIME)
                .filter((id, check) -> !check.passed())
                .materialize("suspicious");

        KTable<String, Payment> payments = events.process("settlement", Settlement::new, UNSETTLED, DUE)
                .assumePartitioned()
                .withKeySerde(Serdes.String())
                .withValueSerde(JSON)
                .toTable("payments")
                .expireAfter(KEEP, TimeDomain.STREAM_TIME);

        payments.index("by-merchant", (id, payment) -> payment.merchant(), SortOrder.strings());

        payments.filter((id, payment) -> payment.status() == Status.SETTLED)
                .groupBy((id, payment) -> payment.merchant(), Serdes.String())
                .aggregate("revenue", Aggregations.summingLong(Payment::cents))
                .top("leaderboard", 3, (merchant, cents) -> cents, SortOrder.longs());
        return builder.build();
    }

    /** Sends a payment, and tells whether it has passed the velocity check. One that came too late has no check. */
    static Mono<Boolean> authorize(FluxStreams app, Payment payment) {
        return app.send(EVENTS, payment.id(), payment)
                .flatMap(receipt ->
                        app.<String, Check>view("checks").after(receipt).get(payment.id()))
                .map(Check::passed)
                .defaultIfEmpty(false);
    }

    /** Passes every event on, and adds one for a payment that is not settled in time. */
    private static final class Settlement implements Processor<String, Payment, String, Payment> {
        @Override
        public void init(ProcessorContext<String, Payment> context) {
            context.onTimer(DUE, (id, time) -> {
                Payment payment =
                        Objects.requireNonNull(context.store(UNSETTLED).get(id));
                context.store(UNSETTLED).delete(id);
                context.forward(StreamRecord.of(id, payment.with(Status.OVERDUE), time));
            });
        }

        @Override
        public void process(StreamRecord<String, Payment> event, ProcessorContext<String, Payment> context) {
            String id = Objects.requireNonNull(event.key());
            if (Objects.requireNonNull(event.value()).status() == Status.AUTHORIZED) {
                context.store(UNSETTLED).put(id, event.value());
                context.timers(DUE).set(id, event.time().plus(SETTLE_WITHIN));
            } else {
                context.store(UNSETTLED).delete(id);
                context.timers(DUE).cancel(id);
            }
            context.forward(event);
        }
    }
}
