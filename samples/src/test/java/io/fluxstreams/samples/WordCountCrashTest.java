package io.fluxstreams.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.samples.host.WholeTopic;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class WordCountCrashTest {
    private static final Pattern RESTORING = Pattern.compile("Restoring .*: (\\d+) offsets to read");
    private static final int MOST_LINES = 600_000;
    private static final int SIGTERM_STATUS = 143;

    private final LocalBroker broker = LocalBroker.shared();
    private final Map<String, Object> connection = Map.of("bootstrap.servers", broker.bootstrapServers());
    private final Random moments = new Random(Long.getLong("seed", 7));
    private volatile boolean feeding = true;

    @TempDir
    Path dir;

    @Test
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void countsStayExactThroughKillsAndTheLossOfTheStateDirectory() throws Exception {
        broker.createTopic("lines", 4);
        CompletableFuture<Map<String, String>> expected =
                CompletableFuture.supplyAsync(this::feed, task -> new Thread(task).start());
        try {
            killUnderLoad();
            killUnderLoad();

            Utils.delete(dir.resolve("data").toFile());
            try (Sample sample = working()) {
                assertThat(offsetsRestored(sample)).isPositive();
                stopCleanly(sample);
            }
            long headLength = changelogEnds();

            killUnderLoad();
            try (Sample sample = working();
                    LiveRows live = new LiveRows(sample.awaitChanges())) {
                await().atMost(Sample.PATIENCE).until(() -> live.ready);
                feeding = false;
                Map<String, String> counts = expected.get();
                await().atMost(Sample.PATIENCE).until(() -> live.rows.equals(counts));
                stopCleanly(sample);

                assertThat(outputTopic()).isEqualTo(counts);
                assertThat(offsetsRestored(sample)).isLessThanOrEqualTo(changelogEnds() - headLength);
            }
        } finally {
            feeding = false;
        }
    }

    private Sample start() {
        return new Sample(
                dir,
                List.of(
                        "wordcount",
                        "--port=0",
                        "--data-dir=" + dir.resolve("data"),
                        "--bootstrap-servers=" + broker.bootstrapServers(),
                        "--set=session.timeout.ms=2000"));
    }

    /** Starts the sample, and waits until it has committed something new. */
    private Sample working() throws Exception {
        Sample sample = start();
        try (LiveRows live = new LiveRows(sample.awaitChanges())) {
            await().atMost(Sample.PATIENCE).until(() -> live.ready);
            String before = live.rows.get("every");
            await().atMost(Sample.PATIENCE).until(() -> !Objects.equals(live.rows.get("every"), before));
            return sample;
        } catch (Throwable e) {
            sample.close();
            throw e;
        }
    }

    private void killUnderLoad() throws Exception {
        try (Sample sample = working()) {
            Thread.sleep(moments.nextInt(700));
            sample.jvm.kill();
        }
    }

    private static void stopCleanly(Sample sample) throws InterruptedException {
        sample.jvm.terminate();
        assertThat(sample.awaitExit()).isEqualTo(SIGTERM_STATUS);
        assertThat(sample.err)
                .anyMatch(line -> line.contains("STOPPED"))
                .noneMatch(line -> line.contains("ERROR") || line.startsWith("error") || line.startsWith("\tat "));
    }

    /** Writes about 1,000 lines a second, and returns their counts. */
    private Map<String, String> feed() {
        Random words = new Random(1);
        Map<String, Long> counts = new HashMap<>();
        try (var producer = new KafkaProducer<>(connection, new StringSerializer(), new StringSerializer())) {
            for (int lines = 0; feeding && lines < MOST_LINES; lines++) {
                StringJoiner line = new StringJoiner(" ");
                for (String word : List.of("every", "w" + words.nextInt(20), "x" + words.nextInt(1000))) {
                    line.add(word);
                    counts.merge(word, 1L, Long::sum);
                }
                var unused = producer.send(new ProducerRecord<>("lines", lines % 4, null, line.toString()));
                if (lines % 20 == 0) {
                    Utils.sleep(20);
                }
            }
        }
        Map<String, String> asText = new HashMap<>();
        counts.forEach((word, count) -> asText.put(word, count.toString()));
        return asText;
    }

    private Map<String, String> outputTopic() {
        Map<String, String> counts = new HashMap<>();
        WholeTopic.read(
                connection,
                "word-counts",
                record -> counts.put(
                        new String(record.key(), UTF_8),
                        Long.toString(ByteBuffer.wrap(record.value()).getLong())));
        return counts;
    }

    /** The sum of the changelog's offsets. */
    private long changelogEnds() {
        Map<Integer, Long> ends = new HashMap<>();
        WholeTopic.read(
                connection,
                "wordcount-word-counts-changelog",
                record -> ends.put(record.partition(), record.offset() + 1));
        return ends.values().stream().mapToLong(Long::longValue).sum();
    }

    private static long offsetsRestored(Sample sample) {
        return sample.err.stream()
                .flatMap(line -> RESTORING.matcher(line).results())
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .sum();
    }
}
