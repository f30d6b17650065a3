package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.type.Row;
import java.util.Collection;
import java.util.Map;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/** Estimates the heap that one run of a pull query holds, and stops a query that would hold too much. */
final class PullMemory {
    static final long MOST_BYTES = 64L << 20;

    /** What a map or a set takes for an element. */
    private static final int ENTRY = 64;

    private final Span query;
    private long bytes;

    PullMemory(Span query) {
        this.query = query;
    }

    void hold(@Nullable Object value) {
        add(ENTRY + size(value));
    }

    /** Like {@link #hold}, but gives false where that would stop the query. */
    boolean tryHold(@Nullable Object value) {
        bytes += ENTRY + size(value);
        return bytes <= MOST_BYTES;
    }

    void release(@Nullable Object value) {
        bytes -= ENTRY + size(value);
    }

    void replace(@Nullable Object before, @Nullable Object after) {
        add(size(after) - size(before));
    }

    private void add(long more) {
        bytes += more;
        if (bytes > MOST_BYTES) {
            throw query.error("A pull query can hold " + (MOST_BYTES >> 20) + " MiB of groups, distinct values and rows"
                    + " to sort, and this one needs more. Narrow it with WHERE, give its ORDER BY a LIMIT or an index,"
                    + " or keep its result with CREATE TABLE ... AS.");
        }
    }

    private static long size(@Nullable Object value) {
        if (value == null) {
            return 4;
        } else if (value instanceof String text) {
            return 44 + 2L * text.length();
        } else if (value instanceof Bytes bytes) {
            return 44L + bytes.get().length;
        } else if (value instanceof Row row) {
            return size(row.values());
        } else if (value instanceof Map<?, ?> map) {
            return (long) ENTRY * map.size() + size(map.keySet()) + size(map.values());
        } else if (value instanceof Collection<?> elements) {
            long sum = 44;
            for (Object element : elements) {
                sum += size(element);
            }
            return sum;
        }
        return 28;
    }
}
