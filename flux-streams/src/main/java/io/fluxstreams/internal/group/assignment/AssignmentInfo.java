package io.fluxstreams.internal.group.assignment;

import io.fluxstreams.internal.store.StorePartition;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/**
 * What the leader tells a member, beside its partitions: where every store is.
 *
 * <p>Layout, in the terms of {@link ProtocolCodec}: the mark {@code FXRS}, version 1, settled (int8), the receiver's index
 * (int32), and a list of seats. A seat is the instance id and the address (texts), the fingerprint (int32), and lists of
 * active, standby and warming shards, each a store name and a partition (int32).
 *
 * @param settled false while a task is between two owners, and so another rebalance is about to follow
 * @param self the index of the receiver's seat
 */
public record AssignmentInfo(boolean settled, int self, List<Seat> seats) {
    private static final int MARK = 0x46585253;
    private static final Comparator<StorePartition> COMPRESSIBLE =
            Comparator.comparing(StorePartition::store).thenComparingInt(StorePartition::partition);

    /**
     * One member's stores.
     *
     * @param fingerprint of the offer that this answers
     * @param warming those of the standbys whose tasks move here once they have caught up
     */
    public record Seat(
            String instance,
            String address,
            int fingerprint,
            Set<StorePartition> active,
            Set<StorePartition> standby,
            Set<StorePartition> warming) {}

    public Seat own() {
        return seats.get(self);
    }

    public byte[] encode() {
        return ProtocolCodec.encode(MARK, out -> {
            out.writeBoolean(settled);
            out.writeInt(self);
            ProtocolCodec.writeAll(out, seats, seat -> {
                out.writeUTF(seat.instance());
                out.writeUTF(seat.address());
                out.writeInt(seat.fingerprint());
                for (Set<StorePartition> shards : List.of(seat.active(), seat.standby(), seat.warming())) {
                    ProtocolCodec.writeAll(
                            out,
                            shards.stream().sorted(COMPRESSIBLE).toList(),
                            shard -> ProtocolCodec.write(out, shard));
                }
            });
        });
    }

    public static AssignmentInfo decode(byte[] bytes) {
        return ProtocolCodec.decode(
                bytes,
                MARK,
                "an assignment",
                in -> new AssignmentInfo(
                        in.readBoolean(), in.readInt(), ProtocolCodec.readAll(in, AssignmentInfo::readSeat)));
    }

    private static Seat readSeat(DataInputStream in) throws IOException {
        return new Seat(in.readUTF(), in.readUTF(), in.readInt(), readShards(in), readShards(in), readShards(in));
    }

    private static Set<StorePartition> readShards(DataInputStream in) throws IOException {
        return Set.copyOf(ProtocolCodec.readAll(in, ProtocolCodec::readShard));
    }
}
