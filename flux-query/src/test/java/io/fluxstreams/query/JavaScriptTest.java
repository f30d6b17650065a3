package io.fluxstreams.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.query.internal.http.Json;
import io.fluxstreams.table.SortOrder;
import io.fluxstreams.testsupport.Chromium;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;

/** The JavaScript module in Node. {@link BrowserTest} runs it in a browser. */
@Timeout(value = 3, unit = TimeUnit.MINUTES)
@Tag("slow")
class JavaScriptTest {
    private static final Path PACKAGE =
            Path.of("src/main/resources/io/fluxstreams/query/js").toAbsolutePath();

    @RegisterExtension
    final ServedTables tables = new ServedTables();

    @TempDir
    Path dir;

    private Process process;

    @AfterEach
    void stop() {
        if (process != null) {
            process.destroyForcibly();
        }
    }

    @Test
    void survivesAServerThatMisbehaves() throws Exception {
        start("node", "src/test/js/client.test.mjs");
        assertThat(process.waitFor()).as(output()).isZero();
        assertThat(output()).containsPattern("pass [1-9]");
    }

    @Test
    void keepsExactCopiesOfRealTablesAcrossARestart() throws Exception {
        Authorizer bearer = (request, table) -> Mono.just(
                "Bearer open".equals(request.header("Authorization")) ? Grant.all() : Grant.unauthenticated("Bearer"));
        ServedTables.Seat seat = new ServedTables.Seat("é😀\u001f", 1);
        ServedTables.Seat other = new ServedTables.Seat("b", 2);
        tables.driver
                .input(ServedTables.NUMBERS)
                .send(1800000000000000001L, "a")
                .send(1800000000000000002L, "b");
        tables.driver.input(ServedTables.SEATS).send(seat, other).send(other, other);
        QueryServer server = tables.start(options -> options.withAuthorizer(bearer));
        int port = server.port();
        start("node", "src/test/js/copy.mjs", server.uri().toString());
        prints("snapshots=2 numbers=1800000000000000001=a,1800000000000000002=b seats=2 seat=2");

        server.stop().block();
        tables.driver.input(ServedTables.NUMBERS).send(1800000000000000001L, null);
        tables.driver.input(ServedTables.SEATS).send(seat, null);
        tables.start(options -> options.withAuthorizer(bearer).withPort(port));
        prints("snapshots=2 numbers=1800000000000000002=b seats=1 seat=undefined");
        process.getOutputStream().close();
        assertThat(process.waitFor()).as("a closed table lets Node exit").isZero();
    }

    @Test
    void followsRangesOfIndexes() throws Exception {
        Topology.Builder builder = Topology.builder();
        KTable<Long, String> numbers = builder.table("numbers", ServedTables.NUMBERS);
        numbers.index("by-time", (id, text) -> Instant.ofEpochSecond(text.length()), SortOrder.instants());
        numbers.index(
                "by-both",
                (id, text) -> List.of(text.substring(0, 1), text.length()),
                SortOrder.tuples(SortOrder.strings(), SortOrder.integers()));
        try (TestDriver driver =
                TestDriver.builder(builder.build()).partitions(2).create()) {
            driver.input(ServedTables.NUMBERS).send(1L, "x").send(2L, "yy").send(1800000000000000003L, "xxx");
            QueryServer server = QueryServer.start(
                            driver.app(), QueryOptions.defaults().exposeAll().withPort(0))
                    .block();
            try {
                start("node", "src/test/js/index.mjs", server.uri().toString());
                prints("time=1800000000000000003,2 both=1800000000000000003 found=xxx");
                driver.input(ServedTables.NUMBERS).send(1L, "xx").send(1800000000000000003L, "xxxxx");
                prints("time=1,2 both=1 found=undefined");
            } finally {
                process.destroyForcibly();
                server.stop().block();
            }
        }
    }

    @Test
    void packsWithItsTypesAndTheLibrarysVersion() throws Exception {
        start(
                "npm",
                "pack",
                PACKAGE.toString(),
                "--json",
                "--offline",
                "--silent",
                "--no-update-notifier",
                "--cache=" + dir,
                "--pack-destination=" + dir);
        assertThat(process.waitFor()).as(output()).isZero();
        JsonNode packed = Json.PLAIN.readTree(output()).get(0);
        assertThat(packed.get("files").findValuesAsString("path"))
                .containsExactlyInAnyOrder("client.js", "client.d.ts", "package.json");
        assertThat(Files.readString(Path.of("pom.xml")))
                .contains("<version>" + packed.get("version").asString());
    }

    private void start(String program, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(arguments));
        command.add(0, Chromium.installed(program).toString());
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(dir.resolve("output").toFile())
                .start();
    }

    private void prints(String line) {
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(output()).endsWith(line + "\n"));
    }

    private String output() throws IOException {
        return Files.readString(dir.resolve("output"));
    }
}
