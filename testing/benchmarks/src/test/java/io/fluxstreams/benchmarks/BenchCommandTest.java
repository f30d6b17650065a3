package io.fluxstreams.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.samples.host.Launcher;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class BenchCommandTest {
    @Test
    void wrongFlagsAreNamed() {
        assertThat(errorOf("--workload=cuont")).contains("cuont", "count, wordcount");
        assertThat(errorOf("--pairs=0")).contains("--pairs");
        assertThat(errorOf("--peer-build=nowhere")).contains("nowhere", "one jar of flux-streams");
        assertThat(errorOf("--piars=1")).contains("--piars", "See samples/run bench --help.");
    }

    private static String errorOf(String... args) {
        StringWriter err = new StringWriter();
        int status = Launcher.commandLine(new BenchCommand())
                .setErr(new PrintWriter(err))
                .execute(args);
        assertThat(status).isPositive();
        assertThat(err.toString()).startsWith("error: ").doesNotContain("\tat ");
        return err.toString();
    }
}
