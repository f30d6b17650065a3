package io.fluxstreams.benchmarks;

import io.fluxstreams.KStream;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.benchmarks.NexmarkEvent.Bid;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.Topic;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;

/**
 * Hot items: by the start of each window of 10 s, every 2 s, the auction with the most bids, or the oldest of several.
 * Counts only grow, so the greatest of all their updates is the greatest final count.
 */
final class NexmarkQ5 extends NexmarkQuery {
    private static final Duration SIZE = Duration.ofSeconds(10);
    private static final Duration ADVANCE = Duration.ofSeconds(2);

    private record Item(long auction, long bids) {
        static final Serde<Item> SERDE =
                Wire.serde(item -> Wire.longs(item.auction, item.bids), in -> new Item(in.getLong(), in.getLong()));

        Item hotter(Item other) {
            return other.bids > bids || (other.bids == bids && other.auction < auction) ? other : this;
        }
    }

    /** One window of the model. */
    private static final class Ranking {
        private final Map<Long, Integer> counts = new HashMap<>();
        private long leader;
        private int most;

        /** Counts a bid, and tells whether its auction now leads. */
        boolean add(long auction) {
            int count = counts.merge(auction, 1, Integer::sum);
            if (count < most || (count == most && auction > leader)) {
                return false;
            }
            leader = auction;
            most = count;
            return true;
        }
    }

    @Override
    public long probeRecords() {
        return 100_000;
    }

    @Override
    public boolean writesTable() {
        return true;
    }

    @Override
    public Consumer<Event> model(Tally expected) {
        long size = SIZE.toMillis();
        long advance = ADVANCE.toMillis();
        Map<Long, Ranking> windows = new HashMap<>();
        return event -> {
            if (NexmarkEvent.of(event) instanceof Bid bid) {
                long latest = bid.time() - bid.time() % advance;
                windows.remove(latest - size);
                for (long start = latest; start + size > bid.time(); start -= advance) {
                    Ranking window = windows.computeIfAbsent(start, first -> new Ranking());
                    if (window.add(bid.auction())) {
                        expected.set(Wire.longs(start), Wire.longs(window.leader, window.most));
                    }
                }
            }
        };
    }

    @Override
    void flux(KStream<Long, NexmarkEvent> events, String output) {
        events.filter((key, event) -> event instanceof Bid)
                .groupByKey()
                .windowedBy(Windows.hopping(SIZE, ADVANCE))
                .count("bids")
                .toStream()
                .map((auction, bids) -> new KeyValue<>(auction.window().start(), new Item(auction.key(), bids)))
                .withKeySerde(Serdes.Long())
                .groupByKey()
                .aggregate(
                        "hottest",
                        Aggregations.reducing(Item::hotter, Item.SERDE).withCommutativeMerge(Item::hotter))
                .to(Topic.of(output, Serdes.Long(), Item.SERDE));
    }

    @Override
    void peer(org.apache.kafka.streams.kstream.KStream<Long, NexmarkEvent> events, String output) {
        events.filter((key, event) -> event instanceof Bid)
                .groupByKey()
                .windowedBy(TimeWindows.ofSizeWithNoGrace(SIZE).advanceBy(ADVANCE))
                .count(Materialized.as("bids"))
                .toStream()
                .map((auction, bids) ->
                        org.apache.kafka.streams.KeyValue.pair(auction.window().start(), new Item(auction.key(), bids)))
                .groupByKey(Grouped.with("hottest", Serdes.Long(), Item.SERDE))
                .reduce(Item::hotter, Materialized.as("hottest"))
                .toStream()
                .to(output, Produced.with(Serdes.Long(), Item.SERDE));
    }
}
