package io.fluxstreams.state;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the unflushed writes of all stores under one limit, by flushing whichever store holds the most.
 *
 * <p>RocksDB's write buffer manager can only flush the database that is being written. With many stores the idle ones
 * then keep their memory while a busy one flushes tiny files or, if stalling is allowed, waits for ever.
 *
 * <p>A background thread flushes above three quarters of the limit, and at the limit writers wait for it. The wait
 * always ends: a flush frees its store's share, or it fails and that store is no longer counted.
 */
final class WriteBuffers {
    /** One store's unflushed writes. Both methods are safe to call after the store has closed or failed. */
    interface Buffer {
        /** Returns their present size. */
        long bytes();

        /** Moves them to disk and waits for it. Returns false if it could not. */
        boolean flush();
    }

    private final long limit;
    private final Map<Buffer, Long> sizes = new HashMap<>();
    private long total;
    private boolean flushing;

    WriteBuffers(long limit) {
        this.limit = limit;
    }

    /** Called before a write. It defers an interrupt, as the write itself does. */
    synchronized void awaitRoom() {
        boolean interrupted = false;
        while (flushing && total >= limit) {
            try {
                wait();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Called after a write, and after closing. */
    synchronized void measure(Buffer buffer) {
        record(buffer, buffer.bytes());
        if (!flushing && needsFlush()) {
            Thread flusher = new Thread(this::flushWhileNeeded, "flux-state-flush");
            flusher.setDaemon(true);
            flusher.start();
            flushing = true;
        }
    }

    private void flushWhileNeeded() {
        for (Buffer buffer = nextToFlush(); buffer != null; buffer = nextToFlush()) {
            boolean flushed = buffer.flush();
            synchronized (this) {
                record(buffer, flushed ? buffer.bytes() : 0);
            }
        }
    }

    private synchronized @Nullable Buffer nextToFlush() {
        while (needsFlush()) {
            Map.Entry<Buffer, Long> largest =
                    sizes.entrySet().stream().max(Map.Entry.comparingByValue()).orElseThrow();
            Buffer buffer = largest.getKey();
            long bytes = buffer.bytes();
            if (bytes >= largest.getValue()) {
                return buffer;
            }
            record(buffer, bytes); // RocksDB has flushed it by itself since the last write.
        }
        flushing = false;
        notifyAll();
        return null;
    }

    private boolean needsFlush() {
        return total > limit / 4 * 3;
    }

    private synchronized void record(Buffer buffer, long bytes) {
        Long before = bytes == 0 ? sizes.remove(buffer) : sizes.put(buffer, bytes);
        total += bytes - (before == null ? 0 : before);
        if (total < limit) {
            notifyAll();
        }
    }
}
