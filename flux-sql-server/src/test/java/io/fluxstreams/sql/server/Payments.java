package io.fluxstreams.sql.server;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summarizingLong;

import io.fluxstreams.broker.LocalBroker;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** A stream whose records follow from their numbers, 30 queries on it, and their results as plain Java computes them. */
final class Payments implements AutoCloseable {
    static final int ACCOUNTS = 1_000;

    /** A persistent query, and the rows that it has after some number of payments. */
    record Query(String kind, String name, String select, Function<Integer, Stream<String>> rows) {
        String statement() {
            return "CREATE %s IF NOT EXISTS %s AS %s;".formatted(kind, name, select);
        }
    }

    /** Each payment is a millisecond later than the last, and the brokers refuse times in the future. */
    private final long firstTime;

    private final String topic;
    private final KafkaProducer<String, String> producer = new KafkaProducer<>(
            Map.of("bootstrap.servers", LocalBroker.shared().bootstrapServers(), "batch.size", 1 << 16),
            new StringSerializer(),
            new StringSerializer());

    private volatile int sent;

    Payments(TestServer server) {
        this(server, 40_000_000);
    }

    /** Declares the stream for at most so many payments, and a table of the shops' regions that is older than any. */
    Payments(TestServer server, long most) {
        firstTime = System.currentTimeMillis() - most;
        topic = server.topic("payments");
        server.ksql(server.createStream("payments", "account STRING KEY, id INT, shop INT, cents BIGINT")
                + server.createStream("shops", "shop INT PRIMARY KEY, region INT")
                        .replace("STREAM", "TABLE"));
        for (int shop = 0; shop < 17; shop++) {
            server.ksql("INSERT INTO shops (ROWTIME, shop, region) VALUES (%d, %d, %d);"
                    .formatted(firstTime - 1, shop, shop % 4));
        }
    }

    int sent() {
        return sent;
    }

    /** One thread at a time calls this. */
    @SuppressWarnings("FutureReturnValueIgnored") // A lost record fails the comparison.
    void send(int count) {
        int from = sent;
        for (int id = from; id < from + count; id++) {
            String value = "{\"ID\":" + id + ",\"SHOP\":" + (id % 17) + ",\"CENTS\":" + cents(id) + "}";
            producer.send(new ProducerRecord<>(topic, null, firstTime + id, "a" + (id % ACCOUNTS), value));
        }
        producer.flush();
        sent = from + count;
    }

    /** Five each of: a sum by key, a sum across a repartition, a filter, windows, a join, and a table's aggregation. */
    List<Query> queries() {
        List<Query> queries = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            int least = 100 * i;
            IntPredicate counts = id -> cents(id) >= least;
            String sums = ", COUNT(*) AS n, SUM(cents) AS cents FROM payments ";
            String where = " WHERE cents >= " + least;
            queries.add(table(
                    "by_account" + i,
                    "account" + sums + where + " GROUP BY account",
                    counts,
                    id -> "\"a" + (id % ACCOUNTS) + "\""));
            queries.add(table("by_shop" + i, "shop" + sums + where + " GROUP BY shop", counts, id -> "" + (id % 17)));
            queries.add(new Query(
                    "STREAM",
                    "large" + i,
                    "SELECT account, id FROM payments" + where,
                    sent -> IntStream.range(0, sent)
                            .filter(counts)
                            .mapToObj(id -> "[\"a" + (id % ACCOUNTS) + "\"," + id + "]")));
            queries.add(table(
                    "by_second" + i,
                    "shop" + sums + "WINDOW TUMBLING (SIZE 1 SECOND)" + where + " GROUP BY shop",
                    counts,
                    id -> {
                        long start = (firstTime + id) / 1000 * 1000;
                        return (id % 17) + "," + start + "," + (start + 1000);
                    }));
            queries.add(table(
                    "by_region" + i,
                    "region" + sums + "JOIN shops ON payments.shop = shops.shop" + where + " GROUP BY region",
                    counts,
                    id -> "" + (id % 17 % 4)));
            queries.add(table(
                    "by_parity" + i,
                    "shop % 2 AS parity, SUM(n) AS n, SUM(cents) AS cents FROM by_shop" + i + " GROUP BY shop % 2",
                    counts,
                    id -> "" + (id % 17 % 2)));
        }
        return queries;
    }

    @Override
    public void close() {
        producer.close();
    }

    private static Query table(String name, String select, IntPredicate counts, Function<Integer, String> key) {
        return new Query("TABLE", name, "SELECT " + select, sent -> {
            Map<String, LongSummaryStatistics> groups = IntStream.range(0, sent)
                    .filter(counts)
                    .boxed()
                    .collect(groupingBy(key, summarizingLong(Payments::cents)));
            return groups.entrySet().stream()
                    .map(group -> "[" + group.getKey() + "," + group.getValue().getCount() + ","
                            + group.getValue().getSum() + "]");
        });
    }

    private static long cents(int id) {
        return id * 7919L % 997;
    }
}
