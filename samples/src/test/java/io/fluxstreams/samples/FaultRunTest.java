package io.fluxstreams.samples;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class FaultRunTest {
    @Test
    @Timeout(value = 8, unit = TimeUnit.MINUTES)
    void aShortSeededRunLosesAndRepeatsNothingAndLeavesNothingBehind(@TempDir Path tmp) throws Exception {
        try (Sample run = new Sample(tmp, List.of("faults", "--seed", "1", "--minutes", "0.2"))) {
            int status = run.jvm.awaitExit(Duration.ofMinutes(8));
            assertThat(run.out)
                    .last()
                    .asString()
                    .as(() -> String.join("\n", run.out))
                    .matches("PASSED after [1-9]\\d* faults.*");
            assertThat(status).isZero();
        }
        assertThat(tmp).isEmptyDirectory();
    }
}
