package io.fluxstreams.internal.group.assignment;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.store.StorePartition;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * The encoding that {@link SubscriptionInfo} and {@link AssignmentInfo} share. Numbers are big-endian, a text is as in
 * {@link java.io.DataOutput#writeUTF}, and a list is a count (int32) and its elements. A message begins with a mark (4
 * bytes) and a version (int8). The rest is compressed with zlib, because the brokers keep the messages of all members
 * in one record, of at most 1 MiB by default.
 */
final class ProtocolCodec {
    private static final int VERSION = 1;

    interface Encoder {
        void to(DataOutputStream out) throws IOException;
    }

    interface Decoder<T> {
        T from(DataInputStream in) throws IOException;
    }

    interface ElementWriter<T> {
        void write(T element) throws IOException;
    }

    private ProtocolCodec() {}

    static byte[] encode(int mark, Encoder body) {
        return uncompressed(out -> {
            out.writeInt(mark);
            out.writeByte(VERSION);
            try (DeflaterOutputStream compressed = new DeflaterOutputStream(out)) {
                compressed.write(uncompressed(body));
            }
        });
    }

    /** The body alone. Unlike compressed bytes, it is the same on every platform. */
    static byte[] uncompressed(Encoder body) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            body.to(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    static <T> T decode(byte[] bytes, int mark, String what, Decoder<T> body) {
        try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes))) {
            if (in.readInt() != mark) {
                throw new IOException("wrong mark");
            }
            int version = in.readUnsignedByte();
            if (version != VERSION) {
                throw new FluxStreamsException("Another instance sent " + what + " in format " + version
                        + ", but this release reads format " + VERSION + ". Upgrade Flux Streams on this instance.");
            }
            try (InflaterInputStream rest = new InflaterInputStream(in)) {
                return body.from(new DataInputStream(new ByteArrayInputStream(rest.readAllBytes())));
            }
        } catch (IOException e) {
            throw new FluxStreamsException(
                    "A member of the group sent " + what + " that Flux Streams did not write. Give the application an"
                            + " application.id of its own.",
                    e);
        }
    }

    static <T> void writeList(DataOutputStream out, Collection<T> elements, ElementWriter<T> element)
            throws IOException {
        out.writeInt(elements.size());
        for (T next : elements) {
            element.write(next);
        }
    }

    static <T> List<T> readList(DataInputStream in, Decoder<T> element) throws IOException {
        List<T> elements = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            elements.add(element.from(in));
        }
        return List.copyOf(elements);
    }

    static void write(DataOutputStream out, StorePartition store) throws IOException {
        out.writeUTF(store.store());
        out.writeInt(store.partition());
    }

    static StorePartition readStorePartition(DataInputStream in) throws IOException {
        return new StorePartition(in.readUTF(), in.readInt());
    }
}
