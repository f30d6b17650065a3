package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.Bundle;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import org.jspecify.annotations.Nullable;

/**
 * Puts a task's consecutive records for each partition of a repartition topic into {@link Bundle}s. No bundle outlives
 * its epoch, and a record that is alone goes as it is, so this never delays one.
 */
final class Bundler {
    /** A larger bundle would save little more, and every topic accepts this size. */
    private static final int MAX_BYTES = 8 << 10;

    private static final class Open {
        final OutputRecord first;
        final Bundle.Writer records = new Bundle.Writer();
        long lastPosition;

        Open(OutputRecord first) {
            this.first = first;
        }
    }

    private final OutputBuffer output;
    private final int upstream;
    private final int round;
    private final int maxBytes;
    private final @Nullable Open[] byPartition;

    Bundler(OutputBuffer output, int partitions, int upstream, int round) {
        this.output = output;
        this.upstream = upstream;
        this.round = round;
        this.maxBytes = Math.min(MAX_BYTES, output.maxRecordBytes() / 2);
        this.byPartition = new Open[partitions];
        output.beforeSeal(this::flush);
    }

    /** Adds a record, or throws as {@link OutputBuffer#add} does. */
    void add(OutputRecord record, long position) {
        int bytes = Bundle.sizeOf(record);
        int partition = record.partition();
        if (record.headers() != null || record.timestamp() < 0 || bytes > maxBytes / 2) {
            flush(partition);
            output.add(record);
            return;
        }
        Open open = byPartition[partition];
        if (open == null || open.records.bytes() + bytes > maxBytes) {
            flush(partition);
            open = new Open(record);
            byPartition[partition] = open;
        }
        open.records.add(record);
        open.lastPosition = position;
        output.reserve(bytes);
    }

    /** Ends the open bundles, so that what is written next comes after their records. */
    void flush() {
        for (int partition = 0; partition < byPartition.length; partition++) {
            flush(partition);
        }
    }

    private void flush(int partition) {
        Open open = byPartition[partition];
        if (open != null) {
            byPartition[partition] = null;
            output.reserve(-open.records.bytes());
            output.add(open.records.bytes() == Bundle.sizeOf(open.first) ? open.first : toRecord(open));
        }
    }

    private OutputRecord toRecord(Open open) {
        OutputRecord first = open.first;
        byte[] value = RepartitionFormat.bundle(open.records.toBytes(), upstream, open.lastPosition, first.timestamp());
        value = round == 0 ? value : RepartitionFormat.withRound(value, round, false);
        return new OutputRecord(first.topic(), first.partition(), first.timestamp(), null, value, null);
    }
}
