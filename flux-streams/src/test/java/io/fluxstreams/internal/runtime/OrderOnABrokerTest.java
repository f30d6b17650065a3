package io.fluxstreams.internal.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.join.Grace;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.status.Health;
import io.fluxstreams.window.Windows;
import io.micrometer.core.instrument.Timer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Order and idleness across a repartition, on a broker and with the default settings. */
@Tag("slow")
class OrderOnABrokerTest {
    private static final int ORDERS = 100_000;
    private static final int CURRENCIES = 5;
    private static final int ORDERS_PER_RATE = 50;

    /** Spreads the orders over three hours. */
    private static final long MILLIS_PER_ORDER = 108;

    @TempDir
    Path directory;

    /** An order is its currency and number. A rate is the number of the first order that it holds for. */
    @Test
    void everyOrderOfABacklogMeetsTheRateOfItsTime() {
        try (Rig rig = new Rig(directory, 4);
                var producer = rig.producer(Map.of("linger.ms", 20))) {
            List<String> rateTopics = List.of(rig.id + "-plain", rig.id + "-rekeyed", rig.id + "-versioned");
            rateTopics.forEach(topic -> Rig.BROKER.createTopic(topic, 3));
            Random random = new Random(1);
            for (int i = 0; i <= ORDERS; i++) {
                long time = i * MILLIS_PER_ORDER;
                for (int currency = 0; i % ORDERS_PER_RATE == 0 && currency < CURRENCIES; currency++) {
                    for (String topic : rateTopics) {
                        String key = topic.endsWith("rekeyed") ? "feed" + i : "c" + currency;
                        var unused = producer.send(new ProducerRecord<>(
                                topic, null, time, Rig.bytes(key), Rig.bytes("c" + currency + " " + i)));
                    }
                }
                // One partition has most of the orders, and one has none. The last order ends the grace of the others.
                int partition = random.nextInt(10) > 1 ? 0 : 1 + random.nextInt(2);
                var unused = producer.send(new ProducerRecord<>(
                        rig.in,
                        partition,
                        i < ORDERS ? time : time + 6_000,
                        Rig.bytes("o" + i),
                        Rig.bytes("c" + random.nextInt(CURRENCIES) + " " + i)));
            }
            producer.flush();

            Topology.Builder builder = Topology.builder();
            KStream<String, String> orders =
                    builder.stream(Rig.strings(rig.in)).selectKey((id, order) -> currency(order), Serdes.String());
            KTable<String, String> rekeyed = builder.stream(Rig.strings(rateTopics.get(1)))
                    .selectKey((id, rate) -> currency(rate), Serdes.String())
                    .toTable("rekeyed");
            KTable<String, String> versioned =
                    builder.table("versioned", Rig.strings(rateTopics.get(2))).versioned(Duration.ofHours(1));
            Map<String, KStream<String, String>> joins = Map.of(
                    "plain",
                            orders.join(
                                    builder.table("plain", Rig.strings(rateTopics.get(0))),
                                    OrderOnABrokerTest::verdict),
                    "rekeyed", orders.join(rekeyed, OrderOnABrokerTest::verdict),
                    "versioned",
                            orders.join(
                                    versioned, OrderOnABrokerTest::verdict, Grace.of("wait", Duration.ofSeconds(5))));
            new TreeMap<>(joins)
                    .forEach((name, join) -> join.filter((key, verdict) -> !verdict.equals("last"))
                            .selectKey((key, verdict) -> name, Serdes.String())
                            .to(Rig.strings(rig.out)));
            rig.start("a", builder.build());

            Rig.eventually(() -> assertThat(rig.end(rig.out, 0)).isGreaterThan(3L * ORDERS));
            Map<String, Long> right = Map.of("right", (long) ORDERS);
            Rig.eventually(() -> {
                Map<String, Map<String, Long>> verdicts = new HashMap<>();
                rig.output(value -> new String(value, UTF_8))
                        .forEach((join, all) -> verdicts.put(
                                join,
                                all.stream()
                                        .collect(Collectors.groupingBy(verdict -> verdict, Collectors.counting()))));
                assertThat(verdicts).isEqualTo(Map.of("plain", right, "rekeyed", right, "versioned", right));
            });
        }
    }

    @Test
    void healthAndMetricsNameThePartitionThatHoldsAWindowOpenAndAnIdleApplicationCommitsNothing() {
        try (Rig rig = new Rig(directory, 2)) {
            Sinks.One<String> answer = Sinks.one();
            Topology.Builder builder = Topology.builder();
            builder.stream(Rig.strings(rig.in))
                    .mapAsync((key, value) -> value.equals("slow") ? answer.asMono() : Mono.just(value))
                    .groupBy((key, value) -> "all", Serdes.String())
                    .windowedBy(Windows.tumbling(Duration.ofSeconds(1)).finalResults())
                    .count("seconds")
                    .toStream()
                    .map((window, count) -> new KeyValue<>(window.key(), count.toString()))
                    .to(Rig.strings(rig.out));
            rig.send(new ProducerRecord<>(rig.in, 1, 100L, Rig.bytes("a"), Rig.bytes("slow")));
            rig.send(new ProducerRecord<>(rig.in, 0, 200L, Rig.bytes("b"), Rig.bytes("fast")));
            rig.send(new ProducerRecord<>(rig.in, 0, 5_000L, Rig.bytes("c"), Rig.bytes("fast")));
            Rig.App app = rig.start("a", builder.build());

            Health.Upstream slow = new Health.Upstream(rig.in, 1);
            Rig.eventually(() -> {
                assertThat(app.engine().health().watermarks())
                        .containsExactly(
                                new Health.Watermark("seconds", 0, -1, slow),
                                new Health.Watermark("seconds", 1, -1, slow));
                assertThat(gauge(app, "watermark.held.by")).isEqualTo(1);
            });
            answer.tryEmitValue("done").orThrow();
            Rig.eventually(() -> {
                assertThat(rig.output(value -> new String(value, UTF_8))).isEqualTo(Map.of("all", List.of("2")));
                assertThat(gauge(app, "watermark")).isEqualTo(5_000);
                assertThat(gauge(app, "watermark.held.by")).isEqualTo(-1);
            });
            assertThat(app.count("records.processed"))
                    .as("three records in each of two stages")
                    .isEqualTo(6);

            Timer commits = app.meters().get("flux.streams.commit").timer();
            Rig.eventually(() -> {
                long before = commits.count();
                Thread.sleep(3_000);
                assertThat(commits.count()).isEqualTo(before);
            });
        }
    }

    private static double gauge(Rig.App app, String name) {
        return app.meters()
                .get("flux.streams." + name)
                .tags("operator", "seconds", "partition", "0")
                .gauge()
                .value();
    }

    private static String currency(String text) {
        return text.substring(0, 2);
    }

    private static String verdict(String order, String rate) {
        int number = Integer.parseInt(order.substring(3));
        return number == ORDERS
                ? "last"
                : rate.equals(currency(order) + " " + (number - number % ORDERS_PER_RATE)) ? "right" : "wrong";
    }
}
