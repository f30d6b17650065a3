package io.fluxstreams.samples;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.broker.LocalBroker;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class BadInputTest {
    @TempDir
    Path dir;

    @Test
    void aWrongSettingIsNamedWithItsLegalValues() {
        assertThat(errorOf("wordcount", "--set", "processing.guarantee=twice"))
                .contains("processing.guarantee", "twice", "at_least_once");
    }

    @Test
    void anUnreachableBrokerIsNamed() throws IOException {
        try (ServerSocket silent = listen()) {
            String address = "127.0.0.1:" + silent.getLocalPort();
            assertThat(errorOf("wordcount", "--bootstrap-servers", address, "--set", "startup.timeout.ms=500"))
                    .contains(address);
        }
    }

    @Test
    void aBusyPortIsNamed() throws IOException {
        try (ServerSocket busy = listen()) {
            String port = String.valueOf(busy.getLocalPort());
            assertThat(errorOf("table", "--topic=busy", "--port", port, sharedBroker()))
                    .contains(port);
        }
    }

    @Test
    void anIllegalTopicNameIsNamed() {
        assertThat(errorOf("table", "--topic=no spaces", "--port=0", sharedBroker()))
                .contains("no spaces");
    }

    @Test
    void aDataDirectoryThatIsAFileIsNamed() throws IOException {
        Path file = Files.createFile(dir.resolve("taken"));
        assertThat(errorOf("wordcount", "--data-dir", file.toString())).contains(file.toString(), "--data-dir");
    }

    @Test
    void anUndecodableFileIsRefusedBeforeABrokerStarts() throws IOException {
        Path file = Files.write(dir.resolve("latin1.txt"), new byte[] {'c', 'a', 'f', (byte) 0xe9, '\n'});
        assertThat(errorOf("wordcount", "--once", "--input", file.toString(), "--data-dir", dir.toString()))
                .contains("latin1.txt", "line 1", "UTF-8");
        assertThat(dir.resolve("broker")).doesNotExist();
    }

    @Test
    void wrongFlagsAreNamed() {
        assertThat(errorOf("wordcount", "--port=70000")).contains("--port", "65535");
        assertThat(errorOf("wordcount", "--prot=1")).contains("--prot", "--help");
        assertThat(errorOf("broker", "--port=-1")).contains("--port", "65535");
        assertThat(errorOf("broker", "--partitions=0")).contains("--partitions");
        assertThat(errorOf("table")).contains("--topic");
    }

    @Test
    void aCommandOfAnotherJarNamesThatJar() {
        assertThat(errorOf("bench", "--workload", "count")).contains("testing/benchmarks/target/benchmarks.jar");
        assertThat(errorOf("faults")).contains("testing/faults/target/faults.jar");
    }

    private static String errorOf(String... args) {
        StringWriter err = new StringWriter();
        int status = Main.commandLine().setErr(new PrintWriter(err)).execute(args);
        assertThat(status).isPositive();
        assertThat(err.toString()).startsWith("error: ").doesNotContain("\tat ");
        return err.toString();
    }

    private static String sharedBroker() {
        return "--bootstrap-servers=" + LocalBroker.shared().bootstrapServers();
    }

    private static ServerSocket listen() throws IOException {
        return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    }
}
