package io.fluxstreams.internal.store;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.NewerFormatException;
import io.fluxstreams.internal.format.TopicCodec;
import java.util.Arrays;
import org.apache.kafka.common.utils.Bytes;

/** A stored row cannot be deserialized. The input that needed it is not at fault, so no policy may drop that. */
public final class UnreadableRowException extends FluxStreamsException {
    private static final long serialVersionUID = 1L;
    private static final int MAX_KEY_BYTES = 200;

    private UnreadableRowException(String store, byte[] key, Exception cause) {
        super(
                "Store '" + store + "' has a row that its serde cannot read, under the key \"" + printable(key) + "\": "
                        + cause + ". No input was skipped for it. Use a serde that reads the stored rows, or reset the"
                        + " application to build the store again.",
                cause);
    }

    /** Deserializes the key or value of a store's row. */
    public static <T> T read(TopicCodec<T> codec, byte[] bytes, String store, byte[] key) {
        try {
            return codec.read(bytes);
        } catch (NewerFormatException e) {
            throw e;
        } catch (Exception e) {
            throw new UnreadableRowException(store, key, e);
        }
    }

    private static String printable(byte[] key) {
        return Bytes.wrap(Arrays.copyOf(key, Math.min(key.length, MAX_KEY_BYTES)))
                + (key.length > MAX_KEY_BYTES ? "..." : "");
    }
}
