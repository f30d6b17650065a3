package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.PackedRecords;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** The records that the open epoch will write, other than to changelogs. */
final class OutputBuffer {
    private static final int RECORD_OVERHEAD = 96;

    private final int maxRecordBytes;
    private PackedRecords records = new PackedRecords();
    private long bytes;
    private long retainedBytes;
    private final List<Runnable> beforeSeal = new ArrayList<>();

    OutputBuffer(int maxRecordBytes) {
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

    /** Counts bytes that will be added by the seal at the latest. */
    void reserve(long coming) {
        bytes += coming;
    }

    void beforeSeal(Runnable flush) {
        beforeSeal.add(flush);
    }

    void retain(long held) {
        retainedBytes += held;
    }

    long bytes() {
        return bytes;
    }

    /** The heap of what operators hold back until the seal. */
    long retainedBytes() {
        return retainedBytes;
    }

    Collection<OutputRecord> seal() {
        beforeSeal.forEach(Runnable::run);
        Collection<OutputRecord> sealed = records;
        records = new PackedRecords();
        bytes = 0;
        retainedBytes = 0;
        return sealed;
    }
}
