package io.fluxstreams.samples;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.broker.LocalBroker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class SamplesTest {
    @TempDir
    Path tmp;

    @Test
    void wordCountCountsAFileOnItsOwnBrokerAndLeavesNothingBehind(@TempDir Path files) throws Exception {
        Path file = Files.writeString(files.resolve("in.txt"), "\uFEFFÜber den Fluß,\r\nüber den Berg: ÜBER", UTF_16LE);
        try (Sample sample = new Sample(tmp, List.of("wordcount", "--input", file.toString(), "--once"))) {
            assertThat(sample.awaitExit()).isZero();
            assertThat(sample.out).containsExactly("über\t3", "den\t2", "berg\t1", "fluß\t1");
        }
        assertThat(tmp).isEmptyDirectory();
    }

    @Test
    void brokerServesTheTopicsThatItIsGiven() throws Exception {
        String ready = "bootstrap.servers=";
        try (Sample sample =
                new Sample(tmp, List.of("broker", "--port=0", "--topic=a", "--topic=b", "--partitions=2"))) {
            String line = await().atMost(Sample.PATIENCE)
                    .until(
                            () -> sample.err.stream()
                                    .filter(text -> text.contains(ready))
                                    .findFirst(),
                            Optional::isPresent)
                    .orElseThrow();
            String address = line.substring(line.indexOf(ready) + ready.length());
            try (Admin admin = Admin.create(Map.of("bootstrap.servers", address))) {
                assertThat(admin.describeTopics(List.of("a", "b"))
                                .allTopicNames()
                                .get()
                                .values())
                        .extracting(topic -> topic.partitions().size())
                        .containsExactly(2, 2);
            }
        }
    }

    @Test
    void tableFollowsATopicThatItCreates() throws Exception {
        try (Sample sample = start("table", "--topic=prices");
                LiveRows live = new LiveRows(sample.awaitChanges());
                var producer = producer()) {
            send(producer, "prices", "tea", "3");
            send(producer, "prices", "a/b c", "4");
            await().atMost(Sample.PATIENCE).until(() -> live.rows.equals(Map.of("tea", "3", "a/b c", "4")));

            send(producer, "prices", "tea", null);
            await().atMost(Sample.PATIENCE).until(() -> live.rows.equals(Map.of("a/b c", "4")));
            assertThat(producer.partitionsFor("prices")).hasSize(4);
        }
    }

    @Test
    void pageViewsCountsByUserAndMinuteAndStopsAtAnUnreadableRecord() throws Exception {
        long minute = System.currentTimeMillis() / 60_000 * 60_000;
        try (Sample sample = start("pageviews", "--set=application.id=views");
                LiveRows live = new LiveRows(sample.awaitChanges());
                var producer = producer()) {
            send(producer, "pageviews", "/", view("u1", minute));
            send(producer, "pageviews", "/docs", view("u1", minute + 59_999));
            send(producer, "pageviews", "/", null);
            send(producer, "pageviews", "/", view("u2", minute + 1));
            send(producer, "pageviews", "/", view("u1", minute + 60_000));
            Map<String, String> expected =
                    Map.of("u1@" + minute, "2", "u2@" + minute, "1", "u1@" + (minute + 60_000), "1");
            await().atMost(Sample.PATIENCE).until(() -> live.rows.equals(expected));

            RecordMetadata bad = send(producer, "pageviews", "/", "not JSON");
            assertThat(sample.awaitExit()).isOne();
            assertThat(sample.err).noneMatch(line -> line.startsWith("\tat "));
            assertThat(sample.err)
                    .filteredOn(line -> line.contains("offset " + bad.offset()))
                    .singleElement()
                    .asString()
                    .startsWith("error: ")
                    .contains("pageviews", "partition " + bad.partition());
        }
    }

    private Sample start(String command, String flag) {
        return new Sample(
                tmp,
                List.of(
                        command,
                        flag,
                        "--port=0",
                        "--bootstrap-servers=" + LocalBroker.shared().bootstrapServers()));
    }

    private static String view(String user, long time) {
        return "{\"user\":\"" + user + "\",\"time\":" + time + "}";
    }

    private static KafkaProducer<String, String> producer() {
        return new KafkaProducer<>(
                Map.of("bootstrap.servers", LocalBroker.shared().bootstrapServers()),
                new StringSerializer(),
                new StringSerializer());
    }

    private static RecordMetadata send(KafkaProducer<String, String> producer, String topic, String key, String value)
            throws ExecutionException, InterruptedException {
        return producer.send(new ProducerRecord<>(topic, key, value)).get();
    }
}
