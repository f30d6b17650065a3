package io.fluxstreams.testsupport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import reactor.blockhound.BlockingOperationError;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class BlockHoundListenerTest {
    @Test
    void sleepingTripsIt() {
        assertBlocks(() -> {
            Thread.sleep(1);
            return "slept";
        });
    }

    @Test
    void rocksDbTripsIt(@TempDir Path dir) throws RocksDBException {
        try (RocksDB db = RocksDB.open(dir.toString())) {
            db.put(new byte[1], new byte[1]);
            assertBlocks(() -> db.get(new byte[1]));
            try (RocksIterator iterator = db.newIterator()) {
                assertBlocks(() -> {
                    iterator.seekToFirst();
                    return iterator.key();
                });
            }
        }
    }

    @Test
    void cancellingATaskWhoseQueueIsLockedDoesNot() throws Exception {
        CountDownLatch locked = new CountDownLatch(1);
        BlockingQueue<Runnable> queue = new LinkedBlockingQueue<>();
        ThreadPoolExecutor executor = new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, queue);
        AtomicReference<Thread> canceller = new AtomicReference<>();
        Runnable task = () -> {};
        queue.add(task);
        // The queue compares under its lock, so this holds the lock until the canceller waits for it.
        Object holder = new Object() {
            @Override
            public boolean equals(Object other) {
                locked.countDown();
                while (canceller.get() == null || canceller.get().getState() != Thread.State.WAITING) {
                    Thread.onSpinWait();
                }
                return false;
            }

            @Override
            public int hashCode() {
                return 0;
            }
        };
        Future<Boolean> hold = Mono.fromCallable(() -> queue.contains(holder))
                .subscribeOn(Schedulers.boundedElastic())
                .toFuture();
        locked.await();
        Mono<Boolean> cancel = Mono.fromCallable(() -> {
                    canceller.set(Thread.currentThread());
                    return executor.remove(task);
                })
                .subscribeOn(Schedulers.parallel());
        assertThat(cancel.block()).isTrue();
        assertThat(hold.get()).isFalse();
    }

    private static void assertBlocks(Callable<Object> call) {
        Mono<Object> work = Mono.fromCallable(call);
        assertThat(work.subscribeOn(Schedulers.boundedElastic()).block()).isNotNull();
        assertThatThrownBy(work.subscribeOn(Schedulers.parallel())::block)
                .hasCauseInstanceOf(BlockingOperationError.class);
    }
}
