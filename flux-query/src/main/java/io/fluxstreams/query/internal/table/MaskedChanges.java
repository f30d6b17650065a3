package io.fluxstreams.query.internal.table;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.internal.view.EventBatch;
import io.fluxstreams.internal.view.SerializedRow;
import io.fluxstreams.query.internal.http.Problem;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * One connection's changes, under a grant that depends on values.
 *
 * <p>It remembers the keys that it has shown. A row that becomes hidden is then deleted, while one that was hidden all
 * along is never named. Nobody knows which keys a client was shown before it connected, so the stream must begin with a
 * snapshot, and has no resume tokens. Nothing that it emits is shared with another subscriber.
 */
final class MaskedChanges {
    /** Encodes the changes that {@link #filter} gives, whose values are whole events. */
    static final Function<SerializedRow, byte[]> ENCODER = change -> requireNonNull(change.value());

    /** What a set's entry takes besides the key. */
    private static final int ENTRY_BYTES = 112;

    /** The event that a change is to the subscriber, and the row's JSON if that is an upsert. */
    record Verdict(SerializedRow change, String event, byte @Nullable [] json) {}

    /** The memory that all such subscribers share. */
    record Budget(long limit, AtomicLong used) {}

    private final ExposedTable exposed;
    private final Visibility visibility;
    private final Budget budget;
    private Set<ByteBuffer> shown = new HashSet<>();
    private long bytes;
    private boolean closed;

    MaskedChanges(ExposedTable exposed, Visibility visibility, Budget budget) {
        this.exposed = exposed;
        this.visibility = visibility;
        this.budget = budget;
    }

    /** Takes the subscription's batches one at a time. */
    Mono<EventBatch> filter(EventBatch batch) {
        return Flux.fromIterable(batch.changes())
                .flatMapSequential(
                        change -> ExposedTable.offEventLoop(() -> exposed.judge(change, visibility))
                                .flatMap(verdict -> verdict),
                        ExposedTable.CONCURRENT_TESTS,
                        1)
                .collectList()
                .flatMap(verdicts -> ExposedTable.offEventLoop(() -> apply(batch, verdicts)));
    }

    /** Only the keys are guarded, so that this never waits for a serde. */
    synchronized void close() {
        forgetAll();
        closed = true;
    }

    private EventBatch apply(EventBatch batch, List<Verdict> verdicts) {
        if (batch.resetReason() != null) {
            forgetAll();
        }
        List<SerializedRow> events = new ArrayList<>();
        for (Verdict verdict : verdicts) {
            byte[] data = verdict.json();
            if (setShown(verdict.change().key(), data != null) && data == null) {
                data = exposed.keyJson(verdict.change());
                // The client keeps an unreadable row, and so must hear if it is deleted later.
                setShown(verdict.change().key(), verdict.event().equals("unreadable"));
            } else if (verdict.event().equals("unreadable")) {
                data = EventEncoder.NO_DATA;
            }
            if (data != null) {
                events.add(ExposedTable.withValue(verdict.change(), EventEncoder.fields(verdict.event(), data)));
            }
        }
        return new EventBatch(batch.resetReason(), events, batch.ready(), null);
    }

    /** Returns whether the client had the key before. */
    private synchronized boolean setShown(byte[] key, boolean now) {
        boolean changed = !closed && (now ? shown.add(ByteBuffer.wrap(key)) : shown.remove(ByteBuffer.wrap(key)));
        if (changed) {
            charge((now ? 1L : -1L) * (ENTRY_BYTES + key.length));
        }
        return changed != now;
    }

    private synchronized void forgetAll() {
        shown = new HashSet<>();
        charge(-bytes);
    }

    private void charge(long more) {
        bytes += more;
        long used = budget.used().addAndGet(more);
        if (more > 0 && bytes > budget.limit() / 2) {
            throw Problem.badRequest("The subscription shows too many rows of table '" + exposed.table.name()
                    + "' for the server to remember which. Select fewer, or raise its subscription memory.");
        } else if (more > 0 && used > budget.limit()) {
            throw new Problem(503, "This instance has no memory left for the keys that subscribers see. Try again.");
        }
    }
}
