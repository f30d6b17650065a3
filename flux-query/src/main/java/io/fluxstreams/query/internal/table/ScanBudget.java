package io.fluxstreams.query.internal.table;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.http.Response;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/**
 * The memory that scans share, from their first read until their responses have been sent. A scan queues for its
 * initial reservation but never waits for more, so scans cannot deadlock. Thread-safe.
 */
public final class ScanBudget {
    public static final int INITIAL_RESERVATION = 2 << 20;
    public static final int MAX_WAITING = 1_000;

    /** A response of at most this size fits in the socket's buffer, so it is not counted. */
    private static final int PART_BYTES = 64 * 1024;

    private static final int DEADLINES_PER_PART = 6;

    private final long limit;
    private final Duration deadline;
    private final Set<Reservation> waiting = new LinkedHashSet<>();
    private long used;

    public ScanBudget(long limit, Duration deadline) {
        this.limit = limit;
        this.deadline = deadline;
    }

    /** Gathers a page's JSON once there is room, and answers with it. Fails with 429 if no room comes. */
    public Mono<Response> answer(Function<Reservation, Mono<byte[]>> collectPage) {
        return Mono.using(
                Reservation::new,
                reservation -> reservation
                        .acquire()
                        .then(Mono.defer(() -> collectPage.apply(reservation)))
                        .map(this::response),
                Reservation::close,
                false);
    }

    private Response response(byte[] json) {
        if (json.length <= PART_BYTES) {
            return Response.json(200, json);
        }
        int length = json.length;
        Queue<byte[]> parts = new ConcurrentLinkedQueue<>();
        for (int start = 0; start < length; start += PART_BYTES) {
            parts.add(Arrays.copyOfRange(json, start, Math.min(length, start + PART_BYTES)));
        }
        return Response.json(Flux.using(
                () -> new Reservation().resize(length),
                reservation -> Flux.fromStream(Stream.generate(parts::poll).takeWhile(Objects::nonNull))
                        .timeout(deadline.multipliedBy(DEADLINES_PER_PART)),
                reservation -> {
                    parts.clear();
                    reservation.close();
                }));
    }

    private Problem tooManyScans() {
        return new Problem(
                429,
                "Other scans are using this instance's limit of " + (limit >> 20) + " MiB. Try again, or try another.");
    }

    /** One scan's part of the budget. */
    public final class Reservation {
        private final Sinks.Empty<Void> granted = Sinks.empty();
        private long held;
        private boolean closed;

        /**
         * Returns whether the reservation now covers this total. It grows only if there is room and no scan is queued.
         */
        boolean tryGrowTo(long bytes) {
            synchronized (ScanBudget.this) {
                if (bytes > held && !closed && waiting.isEmpty() && used - held + bytes <= limit) {
                    resize(bytes);
                }
                return bytes <= held;
            }
        }

        private Mono<Void> acquire() {
            synchronized (ScanBudget.this) {
                if (tryGrowTo(INITIAL_RESERVATION)) {
                    return Mono.empty();
                } else if (waiting.size() >= MAX_WAITING) {
                    return Mono.error(tooManyScans());
                }
                waiting.add(this);
            }
            // Continue on another thread. On the stack of the scan that made room, a long queue would overflow it.
            return granted.asMono()
                    .timeout(deadline, Mono.error(ScanBudget.this::tooManyScans))
                    .publishOn(Schedulers.boundedElastic());
        }

        private Reservation resize(long bytes) {
            synchronized (ScanBudget.this) {
                used += bytes - held;
                held = bytes;
                return this;
            }
        }

        private void close() {
            List<Reservation> next = new ArrayList<>();
            synchronized (ScanBudget.this) {
                closed = true;
                waiting.remove(this);
                resize(0);
                for (Iterator<Reservation> queue = waiting.iterator();
                        queue.hasNext() && used + INITIAL_RESERVATION <= limit; ) {
                    next.add(queue.next().resize(INITIAL_RESERVATION));
                    queue.remove();
                }
            }
            next.forEach(reservation -> reservation.granted.tryEmitEmpty());
        }
    }
}
