package io.fluxstreams.benchmarks;

import static io.fluxstreams.benchmarks.Wire.text;

import io.fluxstreams.KStream;
import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.benchmarks.NexmarkEvent.Auction;
import io.fluxstreams.benchmarks.NexmarkEvent.Bid;
import io.fluxstreams.benchmarks.NexmarkEvent.Person;
import io.fluxstreams.record.Topic;
import io.fluxstreams.window.WindowedSerdes;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;

/**
 * Monitor new users: the names of the people who registered and opened an auction in one tumbling window of 10 s. The
 * join is an aggregation of both kinds of event, which keeps one row for each person rather than every auction.
 */
final class NexmarkQ8 extends NexmarkQuery {
    private static final Duration SIZE = Duration.ofSeconds(10);

    /** What a person did in a window. The name is empty unless they registered in it. */
    private record Activity(String name, boolean sold) {
        static final Activity NONE = new Activity("", false);
        static final Serde<Activity> SERDE = Wire.serde(
                it -> Wire.texts(1, it.name).put((byte) (it.sold ? 1 : 0)).array(),
                in -> new Activity(text(in), in.get() == 1));

        Activity with(NexmarkEvent event) {
            return event instanceof Person person ? new Activity(person.name(), sold) : new Activity(name, true);
        }

        boolean isNewSeller() {
            return sold && !name.isEmpty();
        }
    }

    @Override
    public boolean writesTable() {
        return true;
    }

    @Override
    public Consumer<Event> model(Tally expected) {
        long size = SIZE.toMillis();
        Map<Long, Person> people = new HashMap<>();
        return event -> {
            NexmarkEvent next = NexmarkEvent.of(event);
            if (next instanceof Person person) {
                people.put(person.id(), person);
            } else if (next instanceof Auction auction) {
                // A person's first auction settles it: no later one can be in the window if this one is not.
                Person seller = people.remove(auction.seller());
                if (seller != null && seller.time() / size == auction.time() / size) {
                    expected.set(Wire.longs(seller.id(), seller.time() / size * size), Event.bytes(seller.name()));
                }
            }
        };
    }

    @Override
    void flux(KStream<Long, NexmarkEvent> events, String output) {
        events.filterNot((key, event) -> event instanceof Bid)
                .groupByKey()
                .windowedBy(Windows.tumbling(SIZE))
                .aggregate("activity", Aggregation.of(() -> Activity.NONE, Activity::with, Activity.SERDE))
                .filter((person, activity) -> activity.isNewSeller())
                .mapValues((person, activity) -> activity.name())
                .to(Topic.of(output, WindowedSerdes.time(Serdes.Long(), SIZE), Serdes.String()));
    }

    @Override
    void peer(org.apache.kafka.streams.kstream.KStream<Long, NexmarkEvent> events, String output) {
        var keys = org.apache.kafka.streams.kstream.WindowedSerdes.timeWindowedSerdeFrom(Long.class, SIZE.toMillis());
        events.filterNot((key, event) -> event instanceof Bid)
                .groupByKey()
                .windowedBy(TimeWindows.ofSizeWithNoGrace(SIZE))
                .aggregate(
                        () -> Activity.NONE,
                        (person, event, activity) -> activity.with(event),
                        Materialized.with(Serdes.Long(), Activity.SERDE))
                // Its filter of a table would write a tombstone for every row that does not pass.
                .toStream()
                .filter((person, activity) -> activity.isNewSeller())
                .mapValues((person, activity) -> activity.name())
                .to(output, Produced.with(keys, Serdes.String()));
    }
}
