package io.fluxstreams.benchmarks;

import io.fluxstreams.KStream;
import io.fluxstreams.benchmarks.NexmarkEvent.Bid;
import io.fluxstreams.record.Topic;
import java.util.function.Consumer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.kstream.Produced;

/** Currency conversion: every bid, with its price in euros. */
final class NexmarkQ1 extends NexmarkQuery {
    @Override
    public boolean writesTable() {
        return false;
    }

    @Override
    public Consumer<Event> model(Tally expected) {
        return event -> {
            if (NexmarkEvent.of(event) instanceof Bid bid) {
                long euros = bid.price() * 908 / 1000;
                expected.append(
                        Wire.longs(bid.auction()),
                        new Bid(bid.extra(), bid.auction(), bid.bidder(), euros, bid.time()).bytes());
            }
        };
    }

    @Override
    void flux(KStream<Long, NexmarkEvent> events, String output) {
        events.filter((key, event) -> event instanceof Bid)
                .mapValues((auction, bid) -> inEuros((Bid) bid))
                .to(Topic.of(output, Serdes.Long(), Bid.BIDS));
    }

    @Override
    void peer(org.apache.kafka.streams.kstream.KStream<Long, NexmarkEvent> events, String output) {
        events.filter((key, event) -> event instanceof Bid)
                .mapValues((auction, bid) -> inEuros((Bid) bid))
                .to(output, Produced.with(Serdes.Long(), Bid.BIDS));
    }

    private static Bid inEuros(Bid bid) {
        return new Bid(bid.extra(), bid.auction(), bid.bidder(), bid.price() * 908 / 1000, bid.time());
    }
}
