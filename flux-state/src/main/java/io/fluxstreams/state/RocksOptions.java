package io.fluxstreams.state;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import java.util.stream.Collectors;
import org.rocksdb.AbstractNativeReference;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompactionStyle;
import org.rocksdb.CompressionType;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.Options;
import org.rocksdb.RateLimiter;

/**
 * Changes to RocksDB's tuning, by the names that RocksDB gives its options. Immutable.
 *
 * <pre>{@code
 * RocksOptions.of("compression=zstd; max_background_jobs=4")
 * }</pre>
 *
 * <p>Only options that can neither break the memory budget nor lose a row are accepted. They can change between runs.
 */
public final class RocksOptions {
    /** What the options change. {@code owner} takes a native object that must live as long as the stores. */
    record Target(Options options, BlockBasedTableConfig tables, Consumer<AbstractNativeReference> owner) {
        <T extends AbstractNativeReference> T own(T object) {
            owner.accept(object);
            return object;
        }
    }

    /** Turns an option's value into its change, or throws with the legal values. */
    private interface Parser extends Function<String, Consumer<Target>> {}

    private static final long KIB = 1 << 10;
    private static final long MIB = 1 << 20;
    private static final long TIB = 1L << 40;

    private static final Map<String, CompressionType> COMPRESSIONS = Map.of(
            "none", CompressionType.NO_COMPRESSION,
            "snappy", CompressionType.SNAPPY_COMPRESSION,
            "lz4", CompressionType.LZ4_COMPRESSION,
            "lz4hc", CompressionType.LZ4HC_COMPRESSION,
            "zlib", CompressionType.ZLIB_COMPRESSION,
            "zstd", CompressionType.ZSTD_COMPRESSION);

    private static final Map<String, Parser> PARSERS = new TreeMap<>();

    static {
        choice("compression", COMPRESSIONS, Options::setCompressionType);
        choice("bottommost_compression", COMPRESSIONS, Options::setBottommostCompressionType);
        // FIFO compaction deletes rows.
        choice(
                "compaction_style",
                Map.of("level", CompactionStyle.LEVEL, "universal", CompactionStyle.UNIVERSAL),
                Options::setCompactionStyle);
        choice(
                "info_log_level",
                Map.of(
                        "debug",
                        InfoLogLevel.DEBUG_LEVEL,
                        "info",
                        InfoLogLevel.INFO_LEVEL,
                        "warn",
                        InfoLogLevel.WARN_LEVEL),
                Options::setInfoLogLevel);
        count("max_background_jobs", 2, 32, Options::setMaxBackgroundJobs);
        count("max_open_files", 20, 1024, Options::setMaxOpenFiles);
        count("level0_file_num_compaction_trigger", 1, 16, Options::setLevel0FileNumCompactionTrigger);
        count("level0_slowdown_writes_trigger", 16, 256, Options::setLevel0SlowdownWritesTrigger);
        count("level0_stop_writes_trigger", 16, 256, Options::setLevel0StopWritesTrigger);
        count("max_bytes_for_level_multiplier", 2, 100, Options::setMaxBytesForLevelMultiplier);
        number("target_file_size_base", MIB, 256 * MIB, (to, bytes) -> to.options.setTargetFileSizeBase(bytes));
        number("max_bytes_for_level_base", MIB, TIB, (to, bytes) -> to.options.setMaxBytesForLevelBase(bytes));
        number(
                "periodic_compaction_seconds",
                0,
                Integer.MAX_VALUE,
                (to, seconds) -> to.options.setPeriodicCompactionSeconds(seconds));
        number(
                "rate_limiter_bytes_per_sec",
                MIB,
                TIB,
                (to, rate) -> to.options.setRateLimiter(to.own(new RateLimiter(rate))));
        number("block_size", KIB, 256 * KIB, (to, bytes) -> to.tables.setBlockSize(bytes));
        number(
                "bloom_bits_per_key",
                1,
                32,
                (to, bits) -> to.tables.setFilterPolicy(to.own(new BloomFilter((double) bits))));
    }

    private final Map<String, String> values;
    private final List<Consumer<Target>> changes;

    private RocksOptions(Map<String, String> values) {
        this.values = values;
        this.changes = values.entrySet().stream()
                .map(option -> parse(option.getKey(), option.getValue()))
                .toList();
    }

    /** No changes. */
    public static RocksOptions defaults() {
        return new RocksOptions(Map.of());
    }

    /**
     * Reads pairs of {@code name=value}, with semicolons between them.
     *
     * @throws IllegalArgumentException for an option that is not accepted, or a value outside its range
     */
    public static RocksOptions of(String text) {
        Map<String, String> values = new TreeMap<>();
        for (String pair : text.split(";", -1)) {
            String[] parts = pair.split("=", 2);
            if (!pair.isBlank()) {
                values.put(
                        parts[0].strip(),
                        parts.length == 1 ? "" : parts[1].strip().toLowerCase(Locale.ROOT));
            }
        }
        return new RocksOptions(values);
    }

    /** The text that {@link #of} reads. */
    @Override
    public String toString() {
        return values.entrySet().stream()
                .map(option -> option.getKey() + "=" + option.getValue())
                .collect(Collectors.joining("; "));
    }

    void applyTo(Target target) {
        changes.forEach(change -> change.accept(target));
    }

    private static Consumer<Target> parse(String name, String value) {
        Parser parser = PARSERS.get(name);
        if (parser == null) {
            throw new IllegalArgumentException("RocksDB's option '" + name.replaceAll("\\p{Cc}", "?")
                    + "' cannot be set. Caches and write buffers are sized by the memory budget, and the options that"
                    + " can be set are " + String.join(", ", PARSERS.keySet()) + ".");
        }
        return parser.apply(value);
    }

    private static <T> void choice(String name, Map<String, T> choices, BiConsumer<Options, T> setter) {
        PARSERS.put(name, value -> {
            T chosen = choices.get(value);
            if (chosen == null) {
                throw illegal(name, "one of " + String.join(", ", new TreeMap<>(choices).keySet()));
            }
            return target -> setter.accept(target.options, chosen);
        });
    }

    private static void count(String name, int min, int max, BiConsumer<Options, Integer> setter) {
        number(name, min, max, (target, number) -> setter.accept(target.options, (int) number));
    }

    private static void number(String name, long min, long max, ObjLongConsumer<Target> setter) {
        PARSERS.put(name, value -> {
            long number = value.matches("[0-9]{1,18}") ? Long.parseLong(value) : -1;
            if (number < min || number > max) {
                throw illegal(name, "a whole number from " + min + " to " + max);
            }
            return target -> setter.accept(target, number);
        });
    }

    private static IllegalArgumentException illegal(String name, String legal) {
        return new IllegalArgumentException("RocksDB's option " + name + " must be " + legal + ".");
    }
}
