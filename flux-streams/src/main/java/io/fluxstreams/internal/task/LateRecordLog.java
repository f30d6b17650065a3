package io.fluxstreams.internal.task;

import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.record.Origin;
import io.fluxstreams.record.StreamRecord;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs a task's late records: the first few, and then one at a time at a bounded rate. */
final class LateRecordLog {
    private static final Logger LOG = LoggerFactory.getLogger(LateRecordLog.class);
    private static final int LOG_ALL_UP_TO = 5;
    private static final long INTERVAL_MILLIS = 10_000;

    private long count;
    private long nextLine = Long.MIN_VALUE;

    long count() {
        return count;
    }

    /** @param now on the monotonic clock */
    void add(Node operator, StreamRecord<?, ?> record, long eventTime, long now) {
        if (++count <= LOG_ALL_UP_TO || now >= nextLine) {
            nextLine = now + INTERVAL_MILLIS;
            Origin origin = record.origin();
            LOG.warn(
                    "{} is late for {}: its timestamp {} is {} ms behind the operator's time. This task has had {} late"
                            + " records, and logs one every {} s at most. To accept such records, allow a longer grace,"
                            + " retention or history.",
                    origin == null ? "A record" : ErrorHandler.describe(origin),
                    operator,
                    Instant.ofEpochMilli(record.timestamp()),
                    eventTime - record.timestamp(),
                    count,
                    INTERVAL_MILLIS / 1000);
        }
    }
}
