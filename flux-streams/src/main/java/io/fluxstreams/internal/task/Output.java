package io.fluxstreams.internal.task;

import io.fluxstreams.internal.log.OutputRecord;
import java.util.ArrayList;
import java.util.List;

/** The records that the open epoch will write, other than to changelogs. */
final class Output {
    private static final int RECORD_OVERHEAD = 96;

    private final int maxRecordBytes;
    private List<OutputRecord> records = new ArrayList<>();
    private long bytes;

    Output(int maxRecordBytes) {
        this.maxRecordBytes = maxRecordBytes;
    }

    int maxRecordBytes() {
        return maxRecordBytes;
    }

    /** Adds a record, or throws if Kafka would refuse it: that must show before the seal, not in the commit. */
    void add(OutputRecord record) {
        if (record.timestamp() < 0) {
            throw new IllegalArgumentException("The timestamp " + record.timestamp() + " is negative");
        }
        records.add(record.requireWithin(maxRecordBytes));
        bytes += RECORD_OVERHEAD + record.size();
    }

    void retain(long held) {
        bytes += held;
    }

    long bytes() {
        return bytes;
    }

    List<OutputRecord> seal() {
        List<OutputRecord> sealed = records;
        records = new ArrayList<>();
        bytes = 0;
        return sealed;
    }
}
