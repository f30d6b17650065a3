package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.TableAggregate;
import java.nio.ByteBuffer;
import java.util.function.ToDoubleFunction;
import org.apache.kafka.common.utils.Bytes;

/**
 * A sum of doubles that survives a table's corrections. Plain subtraction cannot take back NaN or an infinity, and does
 * not restore the small values that a huge one has swallowed. So those are counted apart, and what rounding loses is
 * kept beside the sum. That is added to the result only once a value has been taken back, so that a stream's sum has the
 * digits of plain addition, as in ksqlDB.
 *
 * <p>The state is BYTES, which costs one object for each update where a struct would cost one for each field.
 */
final class DoubleSum<I> implements TableAggregate<I, Bytes, Double> {
    // The offsets in the state: two doubles, three longs and a flag. NaN counts as both infinities.
    private static final int SUM = 0;
    private static final int LOST = 8;
    private static final int COUNT = 16;
    private static final int POSITIVE_INFINITIES = 24;
    private static final int NEGATIVE_INFINITIES = 32;
    private static final int CORRECTED = 40;
    private static final int SIZE = 41;

    private final ToDoubleFunction<I> term;
    private final boolean mean;

    private DoubleSum(ToDoubleFunction<I> term, boolean mean) {
        this.term = term;
        this.mean = mean;
    }

    static <I> DoubleSum<I> total(ToDoubleFunction<I> term) {
        return new DoubleSum<>(term, false);
    }

    static DoubleSum<Double> mean() {
        return new DoubleSum<>(Double::doubleValue, true);
    }

    @Override
    public Bytes initial() {
        return Bytes.wrap(new byte[SIZE]);
    }

    @Override
    public Bytes add(Bytes state, I value) {
        return change(state, term.applyAsDouble(value), 1);
    }

    @Override
    public Bytes subtract(Bytes state, I value) {
        return change(state, term.applyAsDouble(value), -1);
    }

    private Bytes change(Bytes state, double value, int sign) {
        byte[] bytes = state.get().clone();
        ByteBuffer next = ByteBuffer.wrap(bytes);
        if (Double.isFinite(value)) {
            accumulate(next, sign * value);
        } else {
            increase(next, POSITIVE_INFINITIES, value < 0 ? 0 : sign);
            increase(next, NEGATIVE_INFINITIES, value > 0 ? 0 : sign);
        }
        increase(next, COUNT, sign);
        if (sign < 0) {
            bytes[CORRECTED] = 1;
        }
        return next.getLong(COUNT) == 0 ? initial() : Bytes.wrap(bytes);
    }

    @Override
    public Bytes merge(Bytes first, Bytes second) {
        byte[] bytes = first.get().clone();
        ByteBuffer next = ByteBuffer.wrap(bytes);
        ByteBuffer other = ByteBuffer.wrap(second.get());
        accumulate(next, other.getDouble(SUM));
        next.putDouble(LOST, next.getDouble(LOST) + other.getDouble(LOST));
        for (int counter = COUNT; counter < CORRECTED; counter += Long.BYTES) {
            increase(next, counter, other.getLong(counter));
        }
        bytes[CORRECTED] |= other.get(CORRECTED);
        return Bytes.wrap(bytes);
    }

    @Override
    public Double result(Bytes state) {
        ByteBuffer parts = ByteBuffer.wrap(state.get());
        double sum = parts.getDouble(SUM)
                + (parts.get(CORRECTED) == 0 ? 0 : parts.getDouble(LOST))
                + (parts.getLong(POSITIVE_INFINITIES) > 0 ? Double.POSITIVE_INFINITY : 0)
                + (parts.getLong(NEGATIVE_INFINITIES) > 0 ? Double.NEGATIVE_INFINITY : 0);
        return mean && parts.getLong(COUNT) != 0 ? sum / (double) parts.getLong(COUNT) : sum;
    }

    @Override
    public boolean dependsOnOrder() {
        return false;
    }

    private static void accumulate(ByteBuffer state, double value) {
        double sum = state.getDouble(SUM);
        double total = sum + value;
        double lost = Math.abs(sum) >= Math.abs(value) ? (sum - total) + value : (value - total) + sum;
        state.putDouble(SUM, total).putDouble(LOST, state.getDouble(LOST) + (Double.isFinite(total) ? lost : 0));
    }

    private static void increase(ByteBuffer state, int counter, long amount) {
        state.putLong(counter, state.getLong(counter) + amount);
    }
}
