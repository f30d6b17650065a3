package io.fluxstreams.internal.replay;

import io.fluxstreams.error.DeadLetter;
import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.DeadLetterHeaders;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.ReplayPoint;
import io.fluxstreams.internal.format.ReplayRequest;
import io.fluxstreams.internal.format.SourceRecord;
import io.fluxstreams.record.Origin;
import java.time.Instant;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A record of a dead-letter topic, read by its headers. */
record StoredLetter(
        InputRecord record,
        @Override Phase phase,
        @Override Status status,
        @Override @Nullable String reason) implements DeadLetter {

    /** Null if the record is no dead letter, or one of another application. */
    static @Nullable StoredLetter of(InputRecord record, String applicationId, ReplayLog log) {
        String application = DeadLetterHeaders.text(record, "application");
        String phaseName = DeadLetterHeaders.text(record, "phase");
        Phase phase = Arrays.stream(Phase.values())
                .filter(known -> known.toString().equals(phaseName))
                .findFirst()
                .orElse(null);
        if (phase == null || (application != null && !application.equals(applicationId))) {
            return null;
        }
        String refusal = ReplayPoint.refusalOf(record);
        String id = ReplayRequest.idOf(record);
        return refusal != null
                ? new StoredLetter(record, phase, Status.REFUSED, refusal)
                : new StoredLetter(record, phase, log.status(id), log.refusal(id));
    }

    /** A letter that a task has refused may be asked for again, since the topology may have changed. */
    boolean canBeRequested() {
        return status == Status.NEW || (status == Status.REFUSED && ReplayPoint.refusalOf(record) == null);
    }

    StoredLetter requested() {
        return new StoredLetter(record, phase, Status.REQUESTED, null);
    }

    @Override
    public Origin location() {
        return record;
    }

    @Override
    public @Nullable Origin source() {
        SourceRecord source = DeadLetterHeaders.source(record);
        SourceRecord input = DeadLetterHeaders.input(record);
        // Release 0.1.0 names only the input.
        return source != null || input == null || input.topic().endsWith("-repartition") ? source : input;
    }

    @Override
    public Instant time() {
        return Instant.ofEpochMilli(record.timestamp());
    }

    @Override
    public String operator() {
        return String.valueOf(DeadLetterHeaders.text(record, "operator"));
    }

    @Override
    public String error() {
        return DeadLetterHeaders.text(record, "exception") + ": " + DeadLetterHeaders.text(record, "message");
    }

    @Override
    public byte @Nullable [] key() {
        return record.key() == null ? null : record.key().clone();
    }

    @Override
    public byte @Nullable [] value() {
        return record.value() == null ? null : record.value().clone();
    }

    @Override
    public String toString() {
        Origin source = source();
        return record.partition() + ":" + record.offset() + " " + status + " " + time() + " " + operator() + " ("
                + phase + ")"
                + (source == null ? "" : " from " + source.topic() + "-" + source.partition() + "@" + source.offset())
                + ": " + error() + (reason == null ? "" : " | " + reason);
    }
}
