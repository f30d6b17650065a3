package io.fluxstreams.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.process.Jvm;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
@Tag("slow")
class FaultRunTest {
    @Test
    @Timeout(value = 8, unit = TimeUnit.MINUTES)
    void aShortSeededRunLosesAndRepeatsNothingAndLeavesNothingBehind(@TempDir Path tmp) throws Exception {
        List<String> flags = List.of(
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx256m",
                "-Dfile.encoding=US-ASCII",
                "-Djava.io.tmpdir=" + tmp);
        List<String> args = List.of("--seed", "1", "--minutes", "0.2");
        List<String> out = new CopyOnWriteArrayList<>();
        Consumer<String> log = System.err::println;
        try (Jvm run = Jvm.start(flags, FaultsCommand.class, args, out::add, log)) {
            int status = run.awaitExit(Duration.ofMinutes(8));
            assertThat(out)
                    .last()
                    .asString()
                    .as(() -> String.join("\n", out))
                    .matches("PASSED after [1-9]\\d* faults.*");
            assertThat(status).isZero();
        }
        assertThat(tmp).isEmptyDirectory();
    }
}
