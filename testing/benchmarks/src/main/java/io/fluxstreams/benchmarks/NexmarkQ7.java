package io.fluxstreams.benchmarks;

import io.fluxstreams.KStream;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.benchmarks.NexmarkEvent.Bid;
import io.fluxstreams.record.Topic;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;

/**
 * Highest bid: by the start of each tumbling window of 10 s, the bid with the highest price. Each auction's highest is
 * found first, where its bids lie, so that they need not all go to one partition.
 */
final class NexmarkQ7 extends NexmarkQuery {
    private static final Duration SIZE = Duration.ofSeconds(10);

    /** Ties are broken by content, since partitions have no order among them. */
    private static final BinaryOperator<Bid> HIGHER = BinaryOperator.maxBy(Comparator.comparingLong(Bid::price)
            .thenComparingLong(bid -> -bid.time())
            .thenComparingLong(Bid::auction)
            .thenComparingLong(Bid::bidder));

    @Override
    public boolean writesTable() {
        return true;
    }

    @Override
    public Consumer<Event> model(Tally expected) {
        Map<Long, long[]> best = new HashMap<>();
        return event -> {
            if (NexmarkEvent.of(event) instanceof Bid bid) {
                long start = bid.time() - bid.time() % SIZE.toMillis();
                long[] rank = {bid.price(), -bid.time(), bid.auction(), bid.bidder()};
                long[] sofar = best.get(start);
                if (sofar == null || Arrays.compare(rank, sofar) > 0) {
                    best.put(start, rank);
                    expected.set(Wire.longs(start), event.value());
                }
            }
        };
    }

    @Override
    void flux(KStream<Long, NexmarkEvent> events, String output) {
        var highest = Aggregations.reducing(HIGHER, Bid.BIDS).withCommutativeMerge(HIGHER);
        events.filter((key, event) -> event instanceof Bid)
                .mapValues((auction, bid) -> (Bid) bid)
                .groupByKey()
                .windowedBy(Windows.tumbling(SIZE))
                .aggregate("by-auction", highest)
                .toStream()
                .groupBy((auction, bid) -> auction.window().start(), Serdes.Long())
                .aggregate("highest", highest)
                .to(Topic.of(output, Serdes.Long(), Bid.BIDS));
    }

    @Override
    void peer(org.apache.kafka.streams.kstream.KStream<Long, NexmarkEvent> events, String output) {
        events.filter((key, event) -> event instanceof Bid)
                .mapValues((auction, bid) -> (Bid) bid)
                .groupByKey(Grouped.with(Serdes.Long(), Bid.BIDS))
                .windowedBy(TimeWindows.ofSizeWithNoGrace(SIZE))
                .reduce(HIGHER::apply, Materialized.as("by-auction"))
                .toStream()
                .groupBy((auction, bid) -> auction.window().start(), Grouped.with("highest", Serdes.Long(), Bid.BIDS))
                .reduce(HIGHER::apply, Materialized.as("highest"))
                .toStream()
                .to(output, Produced.with(Serdes.Long(), Bid.BIDS));
    }
}
