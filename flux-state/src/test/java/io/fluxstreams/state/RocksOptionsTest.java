package io.fluxstreams.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RocksOptionsTest {
    private static final long BUDGET = Stores.MIN_MEMORY_BUDGET;
    private static final String GREATEST = """
            compression=ZSTD; bottommost_compression=zlib; compaction_style=universal; info_log_level=info;
            max_background_jobs=32; max_open_files=1024; level0_file_num_compaction_trigger=16;
            level0_slowdown_writes_trigger=256; level0_stop_writes_trigger=256; max_bytes_for_level_multiplier=100;
            target_file_size_base=268435456; max_bytes_for_level_base=1099511627776; periodic_compaction_seconds=86400;
            rate_limiter_bytes_per_sec=1099511627776; block_size=262144; bloom_bits_per_key=32""";

    @TempDir
    Path directory;

    @Test
    void optionsReachRocksDb() throws IOException {
        RocksOptions options = RocksOptions.of("compression=zstd; max_background_jobs=4");
        try (Stores stores = Stores.create(256 << 20, options)) {
            stores.open(directory).close();
            assertThat(optionsFile()).contains("compression=kZSTD", "max_background_jobs=4");
        }
        try (Stores stores = Stores.create(BUDGET, RocksOptions.of(GREATEST))) {
            stores.open(directory).close();
            assertThat(optionsFile())
                    .contains("compaction_style=kCompactionStyleUniversal", "block_size=262144", "max_open_files=1024")
                    .anyMatch(line -> line.matches("filter_policy=.*32.*"));
        }
    }

    @Test
    void theBudgetHoldsAndRowsSurviveAChangeOfOptions() {
        Random random = new Random(1);
        byte[] value = new byte[1_000];
        int rows = 0;
        for (String options : List.of("compression=none", GREATEST, "")) {
            try (Stores stores = Stores.create(BUDGET, RocksOptions.of(options))) {
                ByteStore store = stores.open(directory);
                for (int batch = 0; batch < 80; batch++) {
                    Batch changes = new Batch();
                    for (int i = 0; i < 100; i++) {
                        random.nextBytes(value);
                        changes.put(("row " + rows++).getBytes(UTF_8), value.clone());
                    }
                    store.write(changes);
                }
                for (int row = 0; row < rows; row += 97) {
                    assertThat(store.get(("row " + row).getBytes(UTF_8))).hasSize(value.length);
                }
                assertThat(stores.memoryUsed()).as(options).isLessThanOrEqualTo(BUDGET + BUDGET / 8);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "write_buffer_size=1073741824",
                "block_cache=1G",
                "cache_index_and_filter_blocks=false",
                "max_open_files=-1",
                "compaction_style=fifo",
                "block_size=99999999999999999999",
                "compression"
            })
    void whatCouldBreakTheBudgetOrLoseRowsIsRefusedByName(String option) {
        assertThatThrownBy(() -> RocksOptions.of("compression=lz4;" + option))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(option.replaceFirst("=.*", ""));
    }

    /** What RocksDB itself has recorded. */
    private List<String> optionsFile() throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            Path latest = files.filter(file -> file.getFileName().toString().startsWith("OPTIONS-"))
                    .max(Comparator.naturalOrder())
                    .orElseThrow();
            return Files.readAllLines(latest).stream().map(String::strip).toList();
        }
    }
}
