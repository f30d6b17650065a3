package io.fluxstreams.internal.format;

import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/**
 * Tells the changelog records that a fill writes from the changes of a whole table.
 *
 * <p>Layout: a header {@code fill} without a value. Restoration passes over it.
 */
public final class FillMark {
    private static final String NAME = "fill";
    private static final Headers HEADERS = headers();

    private FillMark() {}

    /** A changelog record with the mark. */
    public static OutputRecord on(OutputRecord row) {
        return new OutputRecord(row.topic(), row.partition(), row.timestamp(), row.key(), row.value(), HEADERS);
    }

    public static boolean isIn(@Nullable Headers headers) {
        return headers != null && headers.lastHeader(NAME) != null;
    }

    private static Headers headers() {
        RecordHeaders headers = new RecordHeaders();
        headers.add(NAME, null);
        headers.setReadOnly();
        return headers;
    }
}
