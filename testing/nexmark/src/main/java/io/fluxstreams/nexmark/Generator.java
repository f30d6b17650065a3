package io.fluxstreams.nexmark;

import io.fluxstreams.nexmark.Event.Kind;
import java.time.Instant;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/**
 * The input, in time order and always the same. Each round of 50 events has a person, three auctions and 46 bids, which
 * refer only to earlier people and auctions. No two have the same time, so every ranking has one right answer.
 *
 * <p>The labels come first. An hour after the last event come a few more for every partition, which close the windows.
 *
 * @param events how many people, auctions and bids there are, apart from those last ones
 * @param labels how many labels
 * @param millisApart the time between events
 */
record Generator(long events, int labels, int millisApart) {
    /** Just before midnight, so that the daily reports have two days. */
    private static final long START = Instant.parse("2026-01-01T23:59:40Z").toEpochMilli();

    private static final int ROUND = 50;
    private static final int AUCTIONS_A_ROUND = 3;
    private static final int CLOSING_ROUNDS = 40;
    private static final long HOUR = 3_600_000;

    /** The hot auction, seller and bidder each give way after so many new auctions or people. */
    private static final int HOT_SPELL = 100;

    private static final int OPEN_AUCTIONS = 100;
    private static final int ACTIVE_PEOPLE = 1_000;
    private static final int CHANNELS = 10_000;
    private static final List<String> STATES = List.of("AZ", "CA", "ID", "OR", "WA", "WY");
    private static final List<String> HOT_CHANNELS = List.of("Apple", "Google", "Facebook", "Baidu");

    /** The time after which there are only the events that close windows. */
    long end() {
        return START + events * millisApart;
    }

    void forEach(Consumer<Event> action) {
        for (long id = 0; id < labels; id++) {
            action.accept(Event.of(Kind.LABEL, id, "label " + id, START - 1));
        }
        for (long index = 0; index < events; index++) {
            action.accept(event(index, START + index * millisApart));
        }
        long time = end() + HOUR;
        for (long round = 0; round < CLOSING_ROUNDS; round++) {
            for (int place = 0; place <= AUCTIONS_A_ROUND + 2; place++) {
                action.accept(event((events / ROUND + 1 + round) * ROUND + place, time++));
            }
            action.accept(Event.of(Kind.LABEL, -1 - round, "unused", time++));
        }
    }

    private Event event(long index, long time) {
        SplittableRandom random = new SplittableRandom(index);
        long round = index / ROUND;
        long place = index % ROUND;
        if (place == 0) {
            return person(random, round, time);
        }
        return place <= AUCTIONS_A_ROUND
                ? auction(random, round * AUCTIONS_A_ROUND + place - 1, round, time)
                : bid(random, (round + 1) * AUCTIONS_A_ROUND - 1, round, time);
    }

    private static Event person(SplittableRandom random, long id, long time) {
        return Event.of(
                Kind.PERSON,
                id,
                letters(random, 6) + " " + letters(random, 7),
                letters(random, 7) + "@" + letters(random, 5) + ".example",
                letters(random, 19),
                letters(random, 10),
                STATES.get(random.nextInt(STATES.size())),
                letters(random, 120),
                time);
    }

    private Event auction(SplittableRandom random, long id, long lastPerson, long time) {
        long price = price(random);
        long open = (long) OPEN_AUCTIONS * ROUND / AUCTIONS_A_ROUND * millisApart;
        return Event.of(
                Kind.AUCTION,
                id,
                letters(random, 20),
                letters(random, 100),
                price,
                price + price(random),
                time + 1 + random.nextLong(2 * open),
                random.nextInt(4) > 0 ? hot(lastPerson) : recent(random, lastPerson, ACTIVE_PEOPLE),
                10 + random.nextLong(5),
                letters(random, 330),
                time);
    }

    private static Event bid(SplittableRandom random, long lastAuction, long lastPerson, long time) {
        boolean hotChannel = random.nextBoolean();
        int channel = random.nextInt(hotChannel ? HOT_CHANNELS.size() : CHANNELS);
        SplittableRandom site = new SplittableRandom(-1L - channel);
        String url = "https://shop.example/" + letters(site, 5) + "/" + letters(site, 5) + "/" + letters(site, 5)
                + "/item.htm?query=1" + (hotChannel || channel % 10 == 0 ? "" : "&channel_id=" + channel);
        return Event.of(
                Kind.BID,
                random.nextBoolean() ? hot(lastAuction) : recent(random, lastAuction, OPEN_AUCTIONS),
                random.nextInt(4) > 0 ? Math.max(0, hot(lastPerson) - 1) : recent(random, lastPerson, ACTIVE_PEOPLE),
                price(random),
                hotChannel ? HOT_CHANNELS.get(channel) : "channel-" + channel,
                url,
                letters(random, 68),
                time);
    }

    private static long hot(long lastId) {
        return lastId - lastId % HOT_SPELL;
    }

    private static long recent(SplittableRandom random, long lastId, int among) {
        return lastId - random.nextLong(Math.min(among, lastId + 1));
    }

    /** In cents, from a dollar to about a million, with every doubling equally likely. */
    private static long price(SplittableRandom random) {
        long least = 100L << random.nextInt(20);
        return least + random.nextLong(least);
    }

    private static String letters(SplittableRandom random, int length) {
        char[] text = new char[length];
        for (int i = 0; i < length; i++) {
            text[i] = (char) ('a' + random.nextInt(26));
        }
        return new String(text);
    }
}
