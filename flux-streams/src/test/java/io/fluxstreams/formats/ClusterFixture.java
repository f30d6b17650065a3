package io.fluxstreams.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.formats.Fixture.Committed;
import io.fluxstreams.testsupport.ReleaseFixtures;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.header.Header;

/**
 * All that an application has on its brokers, as lines of text. It must have run without transactions, whose markers
 * could not be put back at their offsets. Only the topics' ids are translated when it is installed again.
 *
 * <pre>
 * topic NAME ID
 * record TOPIC OFFSET TIMESTAMP KEY VALUE [HEADER VALUE]...
 * offset TOPIC OFFSET METADATA
 * </pre>
 */
final class ClusterFixture {
    static final String FILE = "cluster.txt";

    private ClusterFixture() {}

    /** @param inputs the topics that an installation has from its start, and whose records are left out */
    static void write(Installation site, Set<String> inputs) throws Exception {
        List<String> lines = new ArrayList<>();
        Set<String> topics = new TreeSet<>(site.internalTopics());
        topics.addAll(inputs);
        site.topicIds(topics).forEach((topic, id) -> lines.add("topic " + topic + " " + id));
        topics.removeAll(inputs);
        for (String topic : topics) {
            for (ConsumerRecord<byte[], byte[]> record : site.read(Set.of(topic))) {
                StringBuilder line = new StringBuilder("record ")
                        .append(new Fixture.Line(
                                        topic, record.offset(), record.timestamp(), record.key(), record.value())
                                .text());
                for (Header header : record.headers()) {
                    line.append(' ').append(header.key()).append(' ').append(Fixture.hex(header.value()));
                }
                lines.add(line.toString());
            }
        }
        site.committed().forEach(offset -> lines.add("offset " + offset.text()));
        ReleaseFixtures.write(FILE, lines);
    }

    static void install(Path release, Installation site, Set<String> inputs) throws Exception {
        Map<String, List<String>> lines = Files.readAllLines(release.resolve(FILE)).stream()
                .map(line -> line.split(" ", 2))
                .collect(Collectors.groupingBy(
                        words -> words[0], Collectors.mapping(words -> words[1], Collectors.toList())));
        Map<String, String> oldIds = new HashMap<>();
        lines.get("topic").stream().map(line -> line.split(" ", -1)).forEach(words -> oldIds.put(words[0], words[1]));
        site.create(oldIds.keySet().stream()
                .filter(topic -> !inputs.contains(topic))
                .collect(Collectors.toSet()));

        Map<Future<RecordMetadata>, Long> offsets = new HashMap<>();
        for (String text : lines.get("record")) {
            Fixture.Line line = Fixture.Line.parse(text);
            byte[] value = line.topic().equals(Fixture.MANIFEST) && line.value() != null
                    ? translated(new String(line.value(), UTF_8), oldIds, site).getBytes(UTF_8)
                    : line.value();
            var record = new ProducerRecord<>(site.name(line.topic()), 0, line.timestamp(), line.key(), value);
            String[] words = text.split(" ", -1);
            for (int i = 5; i < words.length; i += 2) {
                record.headers().add(words[i], Fixture.bytes(words[i + 1]));
            }
            offsets.put(site.send(record), line.offset());
        }
        for (Map.Entry<Future<RecordMetadata>, Long> sent : offsets.entrySet()) {
            assertThat(sent.getKey().get().offset()).isEqualTo(sent.getValue());
        }
        site.commit(lines.get("offset").stream()
                .map(Committed::parse)
                .map(at -> new Committed(at.topic(), at.offset(), translated(at.metadata(), oldIds, site)))
                .toList());
    }

    private static String translated(String text, Map<String, String> oldIds, Installation site) {
        for (Map.Entry<String, String> old : oldIds.entrySet()) {
            text = text.replace(old.getValue(), site.topicId(old.getKey()).toString());
        }
        return text;
    }
}
