package io.fluxstreams.benchmarks;

import static io.fluxstreams.benchmarks.Wire.text;

import java.nio.ByteBuffer;
import org.apache.kafka.common.serialization.Serde;

/**
 * What happens in NEXMark's auction house. Prices are in cents, and {@code extra} is padding. The bytes are the texts,
 * the numbers, and last a letter for the kind.
 */
sealed interface NexmarkEvent {
    Serde<NexmarkEvent> SERDE = Wire.serde(NexmarkEvent::bytes, NexmarkEvent::read);

    long time();

    byte[] bytes();

    static NexmarkEvent of(Event event) {
        return read(ByteBuffer.wrap(event.value()));
    }

    private static NexmarkEvent read(ByteBuffer in) {
        byte kind = in.get(in.limit() - 1);
        return switch (kind) {
            case 'P' -> Person.read(in);
            case 'A' -> Auction.read(in);
            case 'B' -> Bid.read(in);
            default -> throw new IllegalArgumentException("No NEXMark event ends in the byte " + kind);
        };
    }

    /** Somebody registers. */
    record Person(String name, String email, String card, String city, String state, String extra, long id, long time)
            implements NexmarkEvent {
        @Override
        public byte[] bytes() {
            return Wire.texts(2 * Long.BYTES + 1, name, email, card, city, state, extra)
                    .putLong(id)
                    .putLong(time)
                    .put((byte) 'P')
                    .array();
        }

        private static Person read(ByteBuffer in) {
            return new Person(text(in), text(in), text(in), text(in), text(in), text(in), in.getLong(), in.getLong());
        }
    }

    /** A person offers an item. */
    record Auction(
            String item,
            String description,
            long id,
            long seller,
            long category,
            long initialBid,
            long reserve,
            long expires,
            long time)
            implements NexmarkEvent {
        @Override
        public byte[] bytes() {
            return Wire.texts(7 * Long.BYTES + 1, item, description)
                    .put(Wire.longs(id, seller, category, initialBid, reserve, expires, time))
                    .put((byte) 'A')
                    .array();
        }

        private static Auction read(ByteBuffer in) {
            return new Auction(
                    text(in),
                    text(in),
                    in.getLong(),
                    in.getLong(),
                    in.getLong(),
                    in.getLong(),
                    in.getLong(),
                    in.getLong(),
                    in.getLong());
        }
    }

    /** A person bids in an auction. */
    record Bid(String extra, long auction, long bidder, long price, long time) implements NexmarkEvent {
        static final Serde<Bid> BIDS = Wire.serde(Bid::bytes, Bid::read);

        @Override
        public byte[] bytes() {
            return Wire.texts(4 * Long.BYTES + 1, extra)
                    .putLong(auction)
                    .putLong(bidder)
                    .putLong(price)
                    .putLong(time)
                    .put((byte) 'B')
                    .array();
        }

        private static Bid read(ByteBuffer in) {
            return new Bid(text(in), in.getLong(), in.getLong(), in.getLong(), in.getLong());
        }
    }
}
