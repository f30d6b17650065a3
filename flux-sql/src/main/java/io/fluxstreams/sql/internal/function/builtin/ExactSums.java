package io.fluxstreams.sql.internal.function.builtin;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Bytes;

/**
 * Sums without rounding, from which any term can be taken back. Squares of doubles have more digits than a DECIMAL, so they
 * are stored as BYTES: for each sum its scale and its length, in four bytes each, and its unscaled two's complement.
 */
final class ExactSums {
    private ExactSums() {}

    static Bytes of(BigDecimal... sums) {
        byte[][] digits =
                Stream.of(sums).map(sum -> sum.unscaledValue().toByteArray()).toArray(byte[][]::new);
        ByteBuffer bytes = ByteBuffer.allocate(Stream.of(digits)
                .mapToInt(each -> 2 * Integer.BYTES + each.length)
                .sum());
        for (int i = 0; i < sums.length; i++) {
            bytes.putInt(sums[i].scale()).putInt(digits[i].length).put(digits[i]);
        }
        return Bytes.wrap(bytes.array());
    }

    /** The sums, of which those that were left out at the end are 0. */
    static BigDecimal[] read(Bytes stored, int count) {
        BigDecimal[] sums = new BigDecimal[count];
        Arrays.fill(sums, BigDecimal.ZERO);
        ByteBuffer bytes = ByteBuffer.wrap(stored.get());
        for (int i = 0; bytes.hasRemaining(); i++) {
            int scale = bytes.getInt();
            byte[] digits = new byte[bytes.getInt()];
            bytes.get(digits);
            sums[i] = new BigDecimal(new BigInteger(digits), scale);
        }
        return sums;
    }

    static Bytes plus(Bytes first, Bytes second, int sign, int count) {
        BigDecimal[] sums = read(first, count);
        BigDecimal[] terms = read(second, count);
        Arrays.setAll(sums, i -> sign > 0 ? sums[i].add(terms[i]) : sums[i].subtract(terms[i]));
        return of(sums);
    }
}
