package io.fluxstreams.sql.internal.function.builtin;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TimestampPrinterTest {
    @ParameterizedTest
    @ValueSource(strings = {"yyyy-MM-dd HH:mm:ss", "ss.SSS", "A", "n", "N"})
    void remembersNoTextForAnotherTimeOrZone(String pattern) {
        DateTimeFormatter formatter = DateTimeFormatter.ofPattern(pattern);
        TimestampPrinter printer = new TimestampPrinter(pattern, formatter);
        for (ZoneId zone : List.of(ZoneId.of("UTC"), ZoneId.of("Asia/Tokyo"))) {
            for (long millis : List.of(0L, 999L, 1_000L, -1L, 32_000L, 0L)) {
                Instant time = Instant.ofEpochMilli(millis);
                assertThat(printer.print(time, zone)).isEqualTo(formatter.format(time.atZone(zone)));
            }
        }
    }
}
