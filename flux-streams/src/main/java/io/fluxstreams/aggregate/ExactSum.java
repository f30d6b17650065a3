package io.fluxstreams.aggregate;

import io.fluxstreams.internal.format.SerdeTraits;
import io.fluxstreams.internal.format.ValueFormat;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import org.apache.kafka.common.serialization.Serde;

/**
 * A sum of doubles from which a value can be taken out without a trace. The finite values add up, unrounded, to
 * {@code mantissa * 2^exponent}, and the others are counted.
 *
 * <p>A sum that one double holds exactly is stored as that double, as every sum of 0.1.0 was. Any other is a
 * {@link ValueFormat#EXACT_SUM}: the three counts (big-endian int64), the exponent (int32) and the mantissa.
 *
 * @param mantissa odd, or zero
 * @param inherited zero, unless 0.1.0 stored NaN or an infinity. The finite part of such a sum is lost, so it must never
 *     become a number again
 */
record ExactSum(
        BigInteger mantissa,
        int exponent,
        long nans,
        long positiveInfinities,
        long negativeInfinities,
        double inherited) {
    static final ExactSum ZERO = new ExactSum(BigInteger.ZERO, 0, 0, 0, 0, 0);
    static final Serde<ExactSum> SERDE = SerdeTraits.ignoringTopic((topic, sum) -> sum.encode(), ExactSum::decode);

    private static final int PRECISION = 53;

    /** Enough bits to round correctly, and few enough for a long. */
    private static final int KEPT_BITS = 62;

    ExactSum plus(double value) {
        return change(value, 1);
    }

    ExactSum minus(double value) {
        return change(value, -1);
    }

    /** The double nearest to the sum. */
    double value() {
        if (inherited != 0) {
            return inherited;
        }
        if (nans != 0 || (positiveInfinities != 0 && negativeInfinities != 0)) {
            return Double.NaN;
        }
        if (positiveInfinities != 0 || negativeInfinities != 0) {
            return positiveInfinities != 0 ? Double.POSITIVE_INFINITY : Double.NEGATIVE_INFINITY;
        }
        BigInteger size = mantissa.abs();
        int excess = Math.max(0, size.bitLength() - KEPT_BITS);
        // The mantissa is odd, so bits that are cut off are never all zero. The last bit says so to the rounding.
        long bits = size.shiftRight(excess).longValue() | (excess > 0 ? 1 : 0);
        return mantissa.signum() * Math.scalb((double) bits, exponent + excess);
    }

    private ExactSum change(double value, int sign) {
        if (inherited != 0) {
            return inheriting(inherited + sign * value);
        }
        if (!Double.isFinite(value)) {
            return new ExactSum(
                    mantissa,
                    exponent,
                    nans + (Double.isNaN(value) ? sign : 0),
                    positiveInfinities + (value > 0 ? sign : 0),
                    negativeInfinities + (value < 0 ? sign : 0),
                    0);
        }
        if (value == 0) {
            return this;
        }
        int scale = Math.max(Math.getExponent(value), Double.MIN_EXPONENT) - (PRECISION - 1);
        BigInteger added = BigInteger.valueOf(sign * (long) Math.scalb(value, -scale));
        int common = Math.min(exponent, scale);
        BigInteger sum = mantissa.shiftLeft(exponent - common).add(added.shiftLeft(scale - common));
        int zeros = sum.signum() == 0 ? -common : sum.getLowestSetBit();
        return new ExactSum(sum.shiftRight(zeros), common + zeros, nans, positiveInfinities, negativeInfinities, 0);
    }

    private static ExactSum inheriting(double notFinite) {
        return new ExactSum(BigInteger.ZERO, 0, 0, 0, 0, notFinite);
    }

    private byte[] encode() {
        double value = value();
        if (inherited != 0 || (Double.isFinite(value) && mantissa.abs().bitLength() <= PRECISION)) {
            return ByteBuffer.allocate(Double.BYTES).putDouble(value).array();
        }
        byte[] digits = mantissa.toByteArray();
        return ValueFormat.EXACT_SUM
                .begin(ByteBuffer.allocate(ValueFormat.HEADER_BYTES + 3 * Long.BYTES + Integer.BYTES + digits.length))
                .putLong(nans)
                .putLong(positiveInfinities)
                .putLong(negativeInfinities)
                .putInt(exponent)
                .put(digits)
                .array();
    }

    private static ExactSum decode(String topic, byte[] bytes) {
        if (bytes.length == Double.BYTES) {
            double value = ByteBuffer.wrap(bytes).getDouble();
            return Double.isFinite(value) ? ZERO.plus(value) : inheriting(value);
        }
        ByteBuffer in = ValueFormat.EXACT_SUM.open(topic, bytes);
        long nans = in.getLong();
        long positiveInfinities = in.getLong();
        long negativeInfinities = in.getLong();
        int exponent = in.getInt();
        BigInteger mantissa = new BigInteger(bytes, in.position(), in.remaining());
        return new ExactSum(mantissa, exponent, nans, positiveInfinities, negativeInfinities, 0);
    }
}
