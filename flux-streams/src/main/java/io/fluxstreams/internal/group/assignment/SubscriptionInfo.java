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
 * The user data of a member's subscription: who it is, which stages it can run, and what state it holds.
 *
 * <p>Layout, in the terms of {@link ProtocolCodec}: the mark {@code FXOF}, version 1, the instance id and the address
 * (texts); a list of stages, each a list of topic (text) and partition count (int32) and a list of store names; a list
 * of store offsets, each a store name, a partition (int32), an offset (int64) and whether it is caught up (int8);
 * whether the member is leaving (int8).
 *
 * @param address the {@code application.server} setting, or empty
 * @param leaving whether the member will leave the group as soon as it has its assignment
 */
public record SubscriptionInfo(
        String instance, String address, List<StageLayout> stages, List<StoreOffset> storeOffsets, boolean leaving) {
    private static final int MARK = 0x46584f46;

    /**
     * How far the local copy of a store has been restored from its changelog.
     *
     * @param caughtUp whether it is a standby within the acceptable lag. Under load the offsets cannot show that,
     *     because members report them at different moments.
     */
    public record StoreOffset(StorePartition store, long offset, boolean caughtUp) {}

    /** A hash of the id, address and stages. It lets a member detect an assignment made for an older subscription. */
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
                                local -> new StoreOffset(
                                        ProtocolCodec.readStorePartition(local),
                                        local.readLong(),
                                        local.readBoolean())),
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
