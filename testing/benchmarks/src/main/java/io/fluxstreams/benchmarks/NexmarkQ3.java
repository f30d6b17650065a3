package io.fluxstreams.benchmarks;

import static io.fluxstreams.benchmarks.Wire.text;

import io.fluxstreams.KStream;
import io.fluxstreams.benchmarks.NexmarkEvent.Auction;
import io.fluxstreams.benchmarks.NexmarkEvent.Bid;
import io.fluxstreams.benchmarks.NexmarkEvent.Person;
import io.fluxstreams.record.Topic;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;

/**
 * Local item suggestion: the auctions in category 10 whose sellers live in Oregon, Idaho or California. People register
 * before they sell, so a stream-table join finds every pair.
 */
final class NexmarkQ3 extends NexmarkQuery {
    private static final int CATEGORY = 10;
    private static final Set<String> STATES = Set.of("OR", "ID", "CA");

    private record Seller(String name, String city, String state) {
        static final Serde<Seller> SERDE = Wire.serde(
                seller -> Wire.texts(0, seller.name, seller.city, seller.state).array(),
                in -> new Seller(text(in), text(in), text(in)));

        static Seller of(Person person) {
            return new Seller(person.name(), person.city(), person.state());
        }
    }

    private record Suggestion(String name, String city, String state, long auction) {
        static final Serde<Suggestion> SERDE = Wire.serde(
                it -> Wire.texts(Long.BYTES, it.name, it.city, it.state)
                        .putLong(it.auction)
                        .array(),
                in -> new Suggestion(text(in), text(in), text(in), in.getLong()));

        static Suggestion of(NexmarkEvent auction, Seller seller) {
            return new Suggestion(seller.name, seller.city, seller.state, ((Auction) auction).id());
        }
    }

    @Override
    public boolean writesTable() {
        return false;
    }

    @Override
    public Consumer<Event> model(Tally expected) {
        Map<Long, Person> locals = new HashMap<>();
        return event -> {
            NexmarkEvent next = NexmarkEvent.of(event);
            if (next instanceof Person person && STATES.contains(person.state())) {
                locals.put(person.id(), person);
            } else if (next instanceof Auction auction && auction.category() == CATEGORY) {
                Person seller = locals.get(auction.seller());
                if (seller != null) {
                    expected.append(
                            Wire.longs(seller.id()),
                            Wire.texts(Long.BYTES, seller.name(), seller.city(), seller.state())
                                    .putLong(auction.id())
                                    .array());
                }
            }
        };
    }

    @Override
    void flux(KStream<Long, NexmarkEvent> events, String output) {
        var rest = events.filterNot((key, event) -> event instanceof Bid);
        var sellers = rest.filter(NexmarkQ3::isLocalPerson)
                .mapValues((id, person) -> Seller.of((Person) person))
                .withValueSerde(Seller.SERDE)
                .toTable("sellers");
        rest.filter(NexmarkQ3::isWantedAuction)
                .join(sellers, Suggestion::of)
                .to(Topic.of(output, Serdes.Long(), Suggestion.SERDE));
    }

    @Override
    void peer(org.apache.kafka.streams.kstream.KStream<Long, NexmarkEvent> events, String output) {
        var rest = events.filterNot((key, event) -> event instanceof Bid);
        var sellers = rest.filter(NexmarkQ3::isLocalPerson)
                .mapValues((id, person) -> Seller.of((Person) person))
                .toTable(Materialized.with(Serdes.Long(), Seller.SERDE));
        rest.filter(NexmarkQ3::isWantedAuction)
                .join(sellers, Suggestion::of)
                .to(output, Produced.with(Serdes.Long(), Suggestion.SERDE));
    }

    private static boolean isLocalPerson(Long key, NexmarkEvent event) {
        return event instanceof Person person && STATES.contains(person.state());
    }

    private static boolean isWantedAuction(Long key, NexmarkEvent event) {
        return event instanceof Auction auction && auction.category() == CATEGORY;
    }
}
