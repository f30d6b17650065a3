package io.fluxstreams.reset;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.broker.LocalBroker;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class ResetCommandTest {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();

    private int run(String... args) {
        out.reset();
        return ResetCommand.run(List.of(args), new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8));
    }

    @Test
    void aDryRunPrintsWhatARunThenDoes(@TempDir Path dir) throws Exception {
        String id = "reset-command";
        String servers = LocalBroker.shared().bootstrapServers();
        TopicPartition input = new TopicPartition(id + "-in", 0);
        LocalBroker.shared().createTopic(input.topic(), 1);
        String file = Files.writeString(
                        dir.resolve("app.properties"), "application.id=other\nbootstrap.servers=" + servers)
                .toString();
        String line = "start reset-command-in partition 0 at offset 0";
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", servers))) {
            admin.alterConsumerGroupOffsets(id, Map.of(input, new OffsetAndMetadata(7)))
                    .all()
                    .get();

            assertThat(run("--application-id", id, "--config", file, "--dry-run"))
                    .isZero();
            assertThat(out.toString(UTF_8).lines()).containsExactly(line, "This was a dry run. Nothing was changed.");
            assertThat(offset(admin, id, input)).isEqualTo(7);

            assertThat(run("--application-id=" + id, "--config", file, "--from", "2020-01-01T09:00+09:00"))
                    .isZero();
            assertThat(out.toString(UTF_8).lines()).containsExactly(line, "Application reset-command is reset.");
            assertThat(offset(admin, id, input)).isZero();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "--dry-run,application.id is missing",
        "--from 2026-03-01,with its zone",
        "--config,--config needs a value",
        "--accept-misplaced,--accept-misplaced needs a value",
        "--set acks,NAME=VALUE",
        "--force,no option --force",
        "--set a=b secret,belongs to no option"
    })
    void wrongArgumentsAreExplained(String args, String message) {
        assertThat(run(args.split(" ", -1))).isEqualTo(2);
        assertThat(err.toString(UTF_8)).contains(message, "--help").doesNotContain("secret");
    }

    @Test
    void helpListsTheOptions() {
        assertThat(run("--help")).isZero();
        assertThat(out.toString(UTF_8)).contains("--dry-run", "--from TIME");
    }

    private static long offset(Admin admin, String group, TopicPartition partition) throws Exception {
        return admin.listConsumerGroupOffsets(group)
                .partitionsToOffsetAndMetadata()
                .get()
                .get(partition)
                .offset();
    }
}
