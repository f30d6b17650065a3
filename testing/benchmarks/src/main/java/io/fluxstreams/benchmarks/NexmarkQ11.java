package io.fluxstreams.benchmarks;

import io.fluxstreams.KStream;
import io.fluxstreams.benchmarks.NexmarkEvent.Bid;
import io.fluxstreams.record.Topic;
import io.fluxstreams.window.WindowedSerdes;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.SessionWindows;

/** User sessions: the number of bids in each of a person's sessions, which end after 10 s without a bid. */
final class NexmarkQ11 extends NexmarkQuery {
    private static final Duration GAP = Duration.ofSeconds(10);

    /** Without any, the store of Kafka Streams can expire a session that a bid exactly one gap later belongs to. */
    private static final Duration GRACE = Duration.ofSeconds(1);

    private record Session(long first, long last, long bids) {
        byte[] key(long bidder) {
            return Wire.longs(bidder, last, first);
        }
    }

    @Override
    BidKey bidKey() {
        return BidKey.BIDDER;
    }

    @Override
    public long probeRecords() {
        return 50_000;
    }

    @Override
    public boolean writesTable() {
        return true;
    }

    @Override
    public Consumer<Event> model(Tally expected) {
        Map<Long, Session> latest = new HashMap<>();
        return event -> {
            if (NexmarkEvent.of(event) instanceof Bid bid) {
                Session before = latest.get(bid.bidder());
                Session now = new Session(bid.time(), bid.time(), 1);
                if (before != null && bid.time() - before.last <= GAP.toMillis()) {
                    expected.set(before.key(bid.bidder()), null);
                    now = new Session(before.first, bid.time(), before.bids + 1);
                }
                latest.put(bid.bidder(), now);
                expected.set(now.key(bid.bidder()), Wire.longs(now.bids));
            }
        };
    }

    @Override
    void flux(KStream<Long, NexmarkEvent> events, String output) {
        events.filter((key, event) -> event instanceof Bid)
                .groupByKey()
                .windowedBy(Windows.session(GAP).withGrace(GRACE))
                .count("sessions")
                .to(Topic.of(output, WindowedSerdes.session(Serdes.Long()), Serdes.Long()));
    }

    @Override
    void peer(org.apache.kafka.streams.kstream.KStream<Long, NexmarkEvent> events, String output) {
        var keys = org.apache.kafka.streams.kstream.WindowedSerdes.sessionWindowedSerdeFrom(Long.class);
        events.filter((key, event) -> event instanceof Bid)
                .groupByKey()
                .windowedBy(SessionWindows.ofInactivityGapAndGrace(GAP, GRACE))
                .count(Materialized.as("sessions"))
                .toStream()
                .to(output, Produced.with(keys, Serdes.Long()));
    }
}
