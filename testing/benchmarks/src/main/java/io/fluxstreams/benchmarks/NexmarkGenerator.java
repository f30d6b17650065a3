package io.fluxstreams.benchmarks;

import io.fluxstreams.benchmarks.NexmarkEvent.Auction;
import io.fluxstreams.benchmarks.NexmarkEvent.Bid;
import io.fluxstreams.benchmarks.NexmarkEvent.Person;
import java.util.List;

/**
 * NEXMark's input, at 10,000 events a second and in time order. Each round of 50 events has a person of 200 bytes, three
 * auctions of 500 and 46 bids of 100. An event refers only to people and auctions that came before it.
 */
final class NexmarkGenerator {
    private static final int ROUND = 50;
    private static final int AUCTIONS_A_ROUND = 3;
    private static final int EVENTS_A_MILLI = 10;

    /** The hot auction, seller and bidder each give way after so many new auctions or people. */
    private static final int HOT_SPELL = 100;

    private static final int OPEN_AUCTIONS = 100;
    private static final int ACTIVE_PEOPLE = 1_000;

    /** The people of the last 100 s. One bid in a hundred is theirs, so that a person can have several sessions. */
    private static final int RETURNING_PEOPLE = 20_000;

    private static final List<String> STATES = List.of("AZ", "CA", "ID", "NV", "OR", "WA");

    /** What is left to chance in an event. Each has dice of its own. */
    private enum Draw {
        PERSON_IS_HOT,
        PERSON,
        AUCTION_IS_HOT,
        AUCTION,
        MAGNITUDE,
        PRICE,
        GROUP,
        TEXT;

        private static final int COUNT = values().length;

        @SuppressWarnings("EnumOrdinal")
        long seed(long index) {
            return index * COUNT + ordinal();
        }

        int below(long index, long bound) {
            return Dice.uniform(seed(index), (int) bound);
        }
    }

    private NexmarkGenerator() {}

    /** The same index always gives the same event. */
    static NexmarkEvent event(long index) {
        long round = index / ROUND;
        long place = index % ROUND;
        long time = Event.START + index / EVENTS_A_MILLI;
        if (place == 0) {
            return person(index, round, time);
        }
        if (place <= AUCTIONS_A_ROUND) {
            return auction(index, round * AUCTIONS_A_ROUND + place - 1, round, time);
        }
        return bid(index, (round + 1) * AUCTIONS_A_ROUND - 1, round, time);
    }

    private static Person person(long index, long id, long time) {
        String text = letters(index, 169);
        return new Person(
                text.substring(0, 14),
                text.substring(14, 36),
                text.substring(36, 55),
                text.substring(55, 65),
                STATES.get(Draw.GROUP.below(index, STATES.size())),
                text.substring(65),
                id,
                time);
    }

    private static Auction auction(long index, long id, long lastPerson, long time) {
        String text = letters(index, 439);
        long seller = Draw.PERSON_IS_HOT.below(index, 100) < 75
                ? hot(lastPerson)
                : recent(Draw.PERSON, index, lastPerson, ACTIVE_PEOPLE);
        long price = price(index);
        long category = 10L + Draw.GROUP.below(index, 5);
        return new Auction(
                text.substring(0, 20), text.substring(20), id, seller, category, price, 2 * price, time + 1_000, time);
    }

    private static Bid bid(long index, long lastAuction, long lastPerson, long time) {
        long auction = Draw.AUCTION_IS_HOT.below(index, 100) < 50
                ? hot(lastAuction)
                : recent(Draw.AUCTION, index, lastAuction, OPEN_AUCTIONS);
        int percentile = Draw.PERSON_IS_HOT.below(index, 100);
        // The hot bidder is the one who registered just before the hot seller.
        long bidder = percentile < 75
                ? Math.max(0, hot(lastPerson) - 1)
                : recent(Draw.PERSON, index, lastPerson, percentile < 99 ? ACTIVE_PEOPLE : RETURNING_PEOPLE);
        return new Bid(letters(index, 65), auction, bidder, price(index), time);
    }

    private static long hot(long lastId) {
        return lastId - lastId % HOT_SPELL;
    }

    private static long recent(Draw draw, long index, long lastId, int among) {
        return lastId - draw.below(index, Math.min(among, lastId + 1));
    }

    /** From a dollar to about a million, with every doubling equally likely. */
    private static long price(long index) {
        long least = 100L << Draw.MAGNITUDE.below(index, 20);
        return least + Draw.PRICE.below(index, least);
    }

    private static String letters(long index, int length) {
        return Event.text(Dice.letters(Draw.TEXT.seed(index), length));
    }
}
