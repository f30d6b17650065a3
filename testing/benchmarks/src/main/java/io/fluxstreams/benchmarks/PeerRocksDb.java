package io.fluxstreams.benchmarks;

import java.util.Map;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;

/**
 * Gives the stores of Kafka Streams the RocksDB memory that Flux Streams has: half as one block cache, half as two write
 * buffers for each partition. Those get a bloom filter, as ours do. Its own filters and compaction style stay. Kafka needs the class public.
 */
public final class PeerRocksDb implements RocksDBConfigSetter {
    static {
        RocksDB.loadLibrary();
    }

    private static final Cache BLOCKS = new LRUCache(Tuning.ROCKSDB_BYTES / 2);

    @Override
    public void setConfig(String store, Options options, Map<String, Object> settings) {
        BlockBasedTableConfig table = (BlockBasedTableConfig) options.tableFormatConfig();
        options.setTableFormatConfig(table.setBlockCache(BLOCKS));
        options.setWriteBufferSize(Tuning.ROCKSDB_BYTES / 2 / Bench.PARTITIONS / 2);
        options.setMemtableWholeKeyFiltering(true).setMemtablePrefixBloomSizeRatio(0.02);
    }

    @Override
    public void close(String store, Options options) {}
}
