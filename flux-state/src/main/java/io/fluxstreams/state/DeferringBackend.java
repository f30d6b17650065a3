package io.fluxstreams.state;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Gathers deferred batches into one, in which only the last change of each key reaches the storage. Whatever could tell
 * the difference writes that batch first: a read, an ordinary write, and closing. So the storage always holds the effect
 * of some first batches, whole, and no caller ever sees less than all of them.
 *
 * <p>A store that is being read gains nothing by this, and its readers would wait. So it defers only once several
 * batches in a row have gone unread. If the gathered batch cannot be written it stays, and every later call fails on it.
 */
final class DeferringBackend implements Backend {
    /** Well below {@link SstIngester#MIN_BYTES}, since few of the gathered bytes may be left to make a file of. */
    static final int MAX_BYTES = 4 << 20;

    static final int UNREAD_BATCHES_BEFORE_DEFERRING = 4;

    private final Backend storage;
    private final Semaphore freeBytes;
    private volatile @Nullable Batch gathered;
    private volatile boolean wasRead;

    // Under the monitor.
    private int gatheredBytes;
    private int unreadBatches;

    /** @param freeBytes the heap that this and other stores may still gather */
    DeferringBackend(Backend storage, Semaphore freeBytes) {
        this.storage = storage;
        this.freeBytes = freeBytes;
    }

    /** For all the stores of one budget. */
    static int maxTotalBytes() {
        return (int) Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 64);
    }

    @Override
    public void write(Batch batch) {
        flush();
        storage.write(batch);
    }

    @Override
    public synchronized void writeDeferred(Batch batch) {
        unreadBatches = wasRead ? 0 : Math.min(unreadBatches + 1, UNREAD_BATCHES_BEFORE_DEFERRING);
        wasRead = false;
        long bytes = batch.changes().bytes();
        if (gatheredBytes + bytes > MAX_BYTES) {
            flush();
        }
        if (unreadBatches < UNREAD_BATCHES_BEFORE_DEFERRING
                || bytes > MAX_BYTES / 2
                || !freeBytes.tryAcquire((int) bytes)) {
            write(batch);
            return;
        }
        gatheredBytes += (int) bytes;
        Batch all = gathered != null ? gathered : new Batch();
        all.append(batch);
        gathered = all;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return current().get(key);
    }

    @Override
    public List<byte @Nullable []> getAll(List<byte[]> keys) {
        return current().getAll(keys);
    }

    @Override
    public Cursor scan(KeyRange range) {
        return current().scan(range);
    }

    @Override
    public byte @Nullable [] checkpoint() {
        return current().checkpoint();
    }

    @Override
    public Snapshot snapshot() {
        return current().snapshot();
    }

    @Override
    public void copyTo(Path directory) {
        current().copyTo(directory);
    }

    @Override
    public void verify() {
        current().verify();
    }

    @Override
    public void close() {
        try {
            flush();
        } finally {
            forgetGathered();
            storage.close();
        }
    }

    private Backend current() {
        if (!wasRead) {
            wasRead = true;
        }
        flush();
        return storage;
    }

    private void flush() {
        if (gathered != null) {
            writeGathered();
        }
    }

    private synchronized void writeGathered() {
        Batch all = gathered;
        if (all != null) {
            storage.write(all);
            forgetGathered();
        }
    }

    private synchronized void forgetGathered() {
        gathered = null;
        freeBytes.release(gatheredBytes);
        gatheredBytes = 0;
    }
}
