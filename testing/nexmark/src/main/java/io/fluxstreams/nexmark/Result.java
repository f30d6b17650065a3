package io.fluxstreams.nexmark;

import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.ByteBuffer;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a query has given, each reduced to a hash of the columns that DuckDB's answer has. Rows from after the
 * input's end are left out, since their windows never close.
 */
final class Result {
    private static final MathContext DOUBLE_DIGITS = new MathContext(12);

    private static final long EMPTY_HASH = 0xcbf29ce484222325L;

    private final Query query;
    private final List<String> columns;
    private final long end;
    private final LongStream.Builder appended = LongStream.builder();
    private final Map<ByteBuffer, Long> keyed = new HashMap<>();

    /** In processing time, each bidder's count in each window. */
    private final Map<Object, BidCount> counts = new HashMap<>();

    private long @Nullable [] hashes;

    private record BidCount(String bidder, long count) {}

    Result(Query query, List<String> columns, long end) {
        this.query = query;
        this.columns = columns;
        this.end = end;
    }

    /** An empty result to compare with this one. */
    Result another() {
        return new Result(query, columns, end);
    }

    /** Adds a row of a stream. Its columns' names are in lower case. */
    void append(Map<String, @Nullable Object> row) {
        if (query.usesProcessingTime()) {
            counts.put(counts.size(), count(row));
        } else if (isBeforeEnd(row)) {
            appended.add(hash(row));
        }
    }

    /** Sets a row of a table, or with null deletes it. */
    void set(byte[] key, @Nullable Map<String, @Nullable Object> row) {
        if (query.usesProcessingTime()) {
            counts.compute(ByteBuffer.wrap(key), (unused, old) -> row == null ? null : count(row));
        } else {
            keyed.compute(ByteBuffer.wrap(key), (unused, old) -> row == null || !isBeforeEnd(row) ? null : hash(row));
        }
    }

    /** After this, nothing can be added. */
    int size() {
        return hashes().length;
    }

    /** How it differs from the right answer, or null if it does not. After this, nothing can be added to either. */
    @Nullable
    String differenceFrom(Result expected) {
        if (Arrays.equals(hashes(), expected.hashes())) {
            return null;
        }
        long missing = LongStream.of(expected.hashes())
                .filter(hash -> Arrays.binarySearch(hashes(), hash) < 0)
                .count();
        return query + " gave " + size() + " rows where DuckDB gives " + expected.size() + ", of which it lacks "
                + missing;
    }

    private long[] hashes() {
        if (hashes == null) {
            keyed.values().forEach(appended::add);
            Map<String, Long> sums = new HashMap<>();
            counts.values().forEach(count -> sums.merge(count.bidder, count.count, Long::sum));
            sums.forEach((bidder, sum) -> appended.add(hash(EMPTY_HASH, bidder + " " + sum)));
            hashes = appended.build().sorted().toArray();
        }
        return hashes;
    }

    private boolean isBeforeEnd(Map<String, @Nullable Object> row) {
        String time = columns.contains("start_time") ? "start_time" : "event_time";
        return !columns.contains(time) || Long.parseLong(text(row, time)) <= end;
    }

    private long hash(Map<String, @Nullable Object> row) {
        long hash = EMPTY_HASH;
        for (String column : columns) {
            hash = hash(hash(hash, text(row, column)), "\t");
        }
        return hash;
    }

    /** FNV-1a, going on from the hash of what came before. */
    private static long hash(long before, String text) {
        long hash = before;
        for (int i = 0; i < text.length(); i++) {
            hash = (hash ^ text.charAt(i)) * 0x100000001b3L;
        }
        return hash;
    }

    private static BidCount count(Map<String, @Nullable Object> row) {
        return new BidCount(text(row, "bidder"), Long.parseLong(text(row, "bid_count")));
    }

    /** Equal values have one text, whichever engine wrote them. */
    private static String text(Map<String, @Nullable Object> row, String column) {
        Object value = row.get(column);
        if (value == null && !row.containsKey(column)) {
            throw new IllegalArgumentException("The row " + row + " lacks the column " + column);
        }
        if (value instanceof Double || value instanceof BigDecimal) {
            return new BigDecimal(value.toString())
                    .round(DOUBLE_DIGITS)
                    .stripTrailingZeros()
                    .toPlainString();
        }
        // Flink writes the bounds of a window as text.
        return value instanceof String time && column.equals("start_time")
                ? String.valueOf(LocalDateTime.parse(time.replace(' ', 'T'))
                        .toInstant(ZoneOffset.UTC)
                        .toEpochMilli())
                : String.valueOf(value);
    }
}
