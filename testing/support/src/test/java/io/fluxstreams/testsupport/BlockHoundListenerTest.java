package io.fluxstreams.testsupport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.concurrent.Callable;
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

    private static void assertBlocks(Callable<Object> call) {
        Mono<Object> work = Mono.fromCallable(call);
        assertThat(work.subscribeOn(Schedulers.boundedElastic()).block()).isNotNull();
        assertThatThrownBy(work.subscribeOn(Schedulers.parallel())::block)
                .hasCauseInstanceOf(BlockingOperationError.class);
    }
}
