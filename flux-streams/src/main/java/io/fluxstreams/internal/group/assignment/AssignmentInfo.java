package io.fluxstreams.internal.group.assignment;

import io.fluxstreams.internal.store.StorePartition;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/**
 * The user data of a member's assignment: which stores every member of the group holds.
 *
 * <p>Layout, in the terms of {@link ProtocolCodec}: the mark {@code FXRS}, version 1, settled (int8), the receiver's
 * index (int32), and a list of members. Each is an instance id and an address (texts), a fingerprint (int32), and lists
 * of active, standby and warming stores, each a store name and a partition (int32).
 *
 * @param settled false while a task is moving between two owners, in which case another rebalance follows
 * @param self the receiver's index in {@code members}
 */
public record AssignmentInfo(boolean settled, int self, List<MemberStores> members) {
    private static final int MARK = 0x46585253;
    /** Sorted lists compress better. */
    private static final Comparator<StorePartition> BY_NAME =
            Comparator.comparing(StorePartition::store).thenComparingInt(StorePartition::partition);

    /**
     * One member's stores.
     *
     * @param fingerprint the {@link SubscriptionInfo#fingerprint} of the subscription that this answers
     * @param warming the standbys whose tasks move here once they have caught up
     */
    public record MemberStores(
            String instance,
            String address,
            int fingerprint,
            Set<StorePartition> active,
            Set<StorePartition> standby,
            Set<StorePartition> warming) {}

    public MemberStores own() {
        return members.get(self);
    }

    public byte[] encode() {
        return ProtocolCodec.encode(MARK, out -> {
            out.writeBoolean(settled);
            out.writeInt(self);
            ProtocolCodec.writeList(out, members, member -> {
                out.writeUTF(member.instance());
                out.writeUTF(member.address());
                out.writeInt(member.fingerprint());
                for (Set<StorePartition> stores : List.of(member.active(), member.standby(), member.warming())) {
                    ProtocolCodec.writeList(
                            out, stores.stream().sorted(BY_NAME).toList(), store -> ProtocolCodec.write(out, store));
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
                        in.readBoolean(), in.readInt(), ProtocolCodec.readList(in, AssignmentInfo::readMember)));
    }

    private static MemberStores readMember(DataInputStream in) throws IOException {
        return new MemberStores(
                in.readUTF(),
                in.readUTF(),
                in.readInt(),
                readStorePartitions(in),
                readStorePartitions(in),
                readStorePartitions(in));
    }

    private static Set<StorePartition> readStorePartitions(DataInputStream in) throws IOException {
        return Set.copyOf(ProtocolCodec.readList(in, ProtocolCodec::readStorePartition));
    }
}
