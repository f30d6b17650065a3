package io.fluxstreams.benchmarks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** Cheap binary serdes, so that a race measures the engines. A text is a two-byte length and its Latin-1 bytes. */
final class Wire {
    private Wire() {}

    static <T> Serde<T> serde(Function<T, byte[]> write, Function<ByteBuffer, T> read) {
        return Serdes.serdeFrom(
                (topic, value) -> value == null ? null : write.apply(value),
                (topic, bytes) -> bytes == null ? null : read.apply(ByteBuffer.wrap(bytes)));
    }

    /** A buffer that holds the texts, and has exactly so many bytes left. */
    static ByteBuffer texts(int bytesLeft, String... texts) {
        int size = bytesLeft;
        for (String text : texts) {
            size += Short.BYTES + text.length();
        }
        ByteBuffer buffer = ByteBuffer.allocate(size);
        for (String text : texts) {
            buffer.putShort((short) text.length()).put(text.getBytes(ISO_8859_1));
        }
        return buffer;
    }

    /** Reads the next text of a buffer that wraps a whole array. */
    @SuppressWarnings("ByteBufferBackingArray")
    static String text(ByteBuffer buffer) {
        int length = buffer.getShort();
        int start = buffer.position();
        buffer.position(start + length);
        return new String(buffer.array(), start, length, ISO_8859_1);
    }

    static byte[] longs(long... numbers) {
        ByteBuffer buffer = ByteBuffer.allocate(numbers.length * Long.BYTES);
        for (long number : numbers) {
            buffer.putLong(number);
        }
        return buffer.array();
    }
}
