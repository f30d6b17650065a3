package io.fluxstreams.internal.group.assignment;

import io.fluxstreams.internal.store.StorePartition;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.CRC32;

/**
 * What a member tells the leader: who it is, what it can run, and what state it holds.
 *
 * <p>Layout, in the terms of {@link ProtocolCodec}: the mark {@code FXOF}, version 1, the instance id and the address (texts); a
 * list of stages, each a list of topic (text) and partition count (int32) and a list of store names; a list of copies,
 * each a store name, a partition (int32), an offset (int64) and whether it keeps up (int8); whether it is leaving (int8).
 *
 * @param address the {@code application.server} setting, or empty
 * @param leaving whether the member will leave the group as soon as it has its answer
 */
public record SubscriptionInfo(
        String instance, String address, List<StageLayout> stages, List<StoreOffset> storeOffsets, boolean leaving) {
    private static final int MARK = 0x46584f46;

    /**
     * A local copy of a store's partition.
     *
     * @param offset how far it has followed the changelog
     * @param caughtUp whether it is a standby within the acceptable lag. Members report at different moments, so under
     *     load the offsets alone would not show that.
     */
    public record StoreOffset(StorePartition store, long offset, boolean caughtUp) {}

    /** Stands for who it is and what it can run, so that a member can tell whether a info was made for it as it is. */
    public int fingerprint() {
        CRC32 sum = new CRC32();
        sum.update((instance + '\n' + address + '\n').getBytes(StandardCharsets.UTF_8));
        sum.update(ProtocolCodec.uncompressed(this::writeStages));
        return (int) sum.getValue();
    }

    public byte[] encode() {
        return ProtocolCodec.encode(MARK, out -> {
            out.writeUTF(instance);
            out.writeUTF(address);
            writeStages(out);
            ProtocolCodec.writeList(out, storeOffsets, local -> {
                ProtocolCodec.write(out, local.store());
                out.writeLong(local.offset());
                out.writeBoolean(local.caughtUp());
            });
            out.writeBoolean(leaving);
        });
    }

    public static SubscriptionInfo decode(byte[] bytes) {
        return ProtocolCodec.decode(
                bytes,
                MARK,
                "its subscription",
                in -> new SubscriptionInfo(
                        in.readUTF(),
                        in.readUTF(),
                        ProtocolCodec.readList(in, SubscriptionInfo::readStage),
                        ProtocolCodec.readList(
                                in,
                                local -> new StoreOffset(ProtocolCodec.readStorePartition(local), local.readLong(), local.readBoolean())),
                        in.readBoolean()));
    }

    private void writeStages(DataOutputStream out) throws IOException {
        ProtocolCodec.writeList(out, stages, stage -> {
            ProtocolCodec.writeList(out, stage.inputs().entrySet(), input -> {
                out.writeUTF(input.getKey());
                out.writeInt(input.getValue());
            });
            ProtocolCodec.writeList(out, stage.stores(), out::writeUTF);
        });
    }

    private static StageLayout readStage(DataInputStream in) throws IOException {
        Map<String, Integer> inputs = new TreeMap<>();
        ProtocolCodec.readList(in, input -> Map.entry(input.readUTF(), input.readInt()))
                .forEach(input -> inputs.put(input.getKey(), input.getValue()));
        return new StageLayout(inputs, ProtocolCodec.readList(in, name -> name.readUTF()));
    }
}
