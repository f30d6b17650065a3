package io.fluxstreams.benchmarks;

import io.fluxstreams.KStream;
import io.fluxstreams.benchmarks.NexmarkEvent.Bid;
import io.fluxstreams.record.Topic;
import java.util.function.Consumer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.kstream.Produced;

/** Selection: the prices that are bid in every 123rd auction. */
final class NexmarkQ2 extends NexmarkQuery {
    private static final int EVERY = 123;

    @Override
    public boolean writesTable() {
        return false;
    }

    @Override
    public Consumer<Event> model(Tally expected) {
        return event -> {
            if (NexmarkEvent.of(event) instanceof Bid bid && bid.auction() % EVERY == 0) {
                expected.append(Wire.longs(bid.auction()), Wire.longs(bid.price()));
            }
        };
    }

    @Override
    void flux(KStream<Long, NexmarkEvent> events, String output) {
        events.filter(NexmarkQ2::isSelected)
                .mapValues((auction, bid) -> ((Bid) bid).price())
                .to(Topic.of(output, Serdes.Long(), Serdes.Long()));
    }

    @Override
    void peer(org.apache.kafka.streams.kstream.KStream<Long, NexmarkEvent> events, String output) {
        events.filter(NexmarkQ2::isSelected)
                .mapValues((auction, bid) -> ((Bid) bid).price())
                .to(output, Produced.with(Serdes.Long(), Serdes.Long()));
    }

    private static boolean isSelected(Long key, NexmarkEvent event) {
        return event instanceof Bid && key % EVERY == 0;
    }
}
