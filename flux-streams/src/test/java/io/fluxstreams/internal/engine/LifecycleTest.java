package io.fluxstreams.internal.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import reactor.test.scheduler.VirtualTimeScheduler;

class LifecycleTest {
    @Test
    void onlyAStartThatNeverComesIsWarnedOf() {
        PrintStream err = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        VirtualTimeScheduler clock = VirtualTimeScheduler.getOrSet();
        System.setErr(new PrintStream(log, true, UTF_8));
        try {
            new Lifecycle("forgotten").warnIfNeverStarted();
            Lifecycle started = new Lifecycle("started");
            started.warnIfNeverStarted();
            started.start();
            started.warnIfNeverStarted();
            Lifecycle stopped = new Lifecycle("stopped");
            stopped.warnIfNeverStarted();
            stopped.stop();
            clock.advanceTimeBy(Duration.ofMinutes(1));
        } finally {
            System.setErr(err);
            VirtualTimeScheduler.reset();
        }

        assertThat(log.toString(UTF_8).lines().filter(line -> line.contains("has not started")))
                .singleElement()
                .asString()
                .contains("forgotten", "subscribed to");
    }
}
