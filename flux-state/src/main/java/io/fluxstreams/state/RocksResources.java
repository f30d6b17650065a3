package io.fluxstreams.state;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.rocksdb.AbstractNativeReference;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Cache;
import org.rocksdb.CompressionType;
import org.rocksdb.EnvOptions;
import org.rocksdb.FlushOptions;
import org.rocksdb.IndexType;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.IngestExternalFileOptions;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.SstFileWriter;
import org.rocksdb.UInt64AddOperator;
import org.rocksdb.WALRecoveryMode;
import org.rocksdb.WriteBufferManager;
import org.rocksdb.WriteOptions;

/**
 * The native objects that the stores of one budget share, and all of RocksDB's tuning.
 *
 * <p>The budget is the capacity of one block cache. Indexes and filters live in it, and write buffers are charged to it,
 * up to half. Whatever RocksDB sizes for each database is set small, because there may be hundreds.
 */
final class RocksResources implements AutoCloseable {
    private static final long KIB = 1024;
    private static final long MIB = 1024 * KIB;

    /** RocksDB does not notice a failure to link, and a second attempt would wait for the first to finish. */
    private static @Nullable String linkFailure;

    private final Deque<AbstractNativeReference> owned = new ArrayDeque<>();

    private final Options common;
    private final EnvOptions files;
    private final double filterRatio;

    /**
     * A bloom filter over a write buffer spares a get that misses the search of it, but is allocated whole even for an
     * idle store. So only this many stores have one. With more, the buffers are small and quick to search anyway.
     */
    final Semaphore bufferFilters = new Semaphore(32);

    final Cache cache;
    final WriteBuffers writeBuffers;
    final ReadOptions toRead;
    final WriteOptions toWrite;
    final FlushOptions toFlush;
    final IngestExternalFileOptions toIngest;

    RocksResources(long budget, RocksOptions tuning) {
        loadLibrary();
        cache = own(owned, new LRUCache(budget, budget < 64 * MIB ? 0 : 3, false, 0.5));
        writeBuffers = new WriteBuffers(budget / 2);
        BlockBasedTableConfig tables = new BlockBasedTableConfig()
                .setBlockCache(cache)
                .setFilterPolicy(own(owned, new BloomFilter(10)))
                .setCacheIndexAndFilterBlocks(true)
                .setCacheIndexAndFilterBlocksWithHighPriority(true)
                // In small pieces, so that a miss in a crowded cache reads kilobytes rather than a whole filter.
                .setIndexType(IndexType.kTwoLevelIndexSearch)
                .setPartitionFilters(true)
                .setPinTopLevelIndexAndFilter(true);
        long bufferBytes = Math.min(budget / 4, 32 * MIB);
        filterRatio = Math.min(0.02, budget / 512.0 / bufferBytes);
        common = own(owned, new Options())
                .setMergeOperator(own(owned, new UInt64AddOperator()))
                // This does the charging. WriteBuffers acts long before its limit is reached.
                .setWriteBufferManager(own(owned, new WriteBufferManager(budget, cache, false)))
                .setWriteBufferSize(bufferBytes)
                .setMemtableWholeKeyFiltering(true)
                .setArenaBlockSize(Math.max(4 * KIB, Math.min(budget / 8192, 256 * KIB)))
                .setMaxWriteBufferNumber(3)
                .setAllowConcurrentMemtableWrite(false)
                .setCompressionType(CompressionType.LZ4_COMPRESSION)
                .setWalRecoveryMode(WALRecoveryMode.PointInTimeRecovery)
                // The background threads are one pool for the process.
                .setMaxBackgroundJobs(Math.max(2, Math.min(Runtime.getRuntime().availableProcessors(), 8)))
                .setMaxFileOpeningThreads(1)
                .setMaxOpenFiles(128)
                .setTableCacheNumshardbits(1)
                .setAllowFAllocate(false)
                .setWritableFileMaxBufferSize(64 * KIB)
                .setMaxManifestFileSize(4 * MIB)
                .setStatsDumpPeriodSec(0)
                .setStatsPersistPeriodSec(0)
                .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
                .setMaxLogFileSize(MIB)
                .setKeepLogFileNum(2);
        tuning.applyTo(new RocksOptions.Target(common, tables, owned::push));
        common.setTableFormatConfig(tables);
        toRead = own(owned, new ReadOptions());
        toWrite = own(owned, new WriteOptions());
        // Waiting for one store's compaction to catch up would hold up the writers of every other.
        toFlush = own(owned, new FlushOptions()).setWaitForFlush(true).setAllowWriteStall(true);
        toIngest = own(owned, new IngestExternalFileOptions()).setMoveFiles(true);
        files = own(owned, new EnvOptions()).setAllowFallocate(false);
    }

    private static synchronized void loadLibrary() {
        try {
            if (linkFailure != null) {
                throw new UnsatisfiedLinkError(linkFailure);
            }
            RocksDB.loadLibrary();
        } catch (RuntimeException | LinkageError e) {
            linkFailure = e instanceof LinkageError ? String.valueOf(e.getMessage()) : null;
            String directory =
                    System.getenv().getOrDefault("ROCKSDB_SHAREDLIB_DIR", System.getProperty("java.io.tmpdir"));
            throw new StoreException(
                    StoreException.Reason.IO,
                    "RocksDB's native library cannot be unpacked into " + directory + " and loaded ("
                            + (e.getCause() == null ? e : e.getCause()) + "). Set the environment variable"
                            + " ROCKSDB_SHAREDLIB_DIR to a directory that exists, is writable and is not mounted noexec,"
                            + " or keep the stores in memory.",
                    e);
        }
    }

    /** The caller closes it. */
    SstFileWriter newFileWriter() {
        return new SstFileWriter(files, common);
    }

    /** Returns options for opening one database. The caller closes them. */
    Options toOpen(boolean create, boolean filterBuffer) {
        return new Options(common)
                .setCreateIfMissing(create)
                .setMemtablePrefixBloomSizeRatio(filterBuffer ? filterRatio : 0);
    }

    private static <T extends AbstractNativeReference> T own(Deque<AbstractNativeReference> owned, T object) {
        owned.push(object);
        return object;
    }

    @Override
    public void close() {
        owned.forEach(AbstractNativeReference::close);
    }
}
