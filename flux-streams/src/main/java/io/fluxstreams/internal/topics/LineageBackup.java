package io.fluxstreams.internal.topics;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.lineage.GroupLineage;
import io.fluxstreams.internal.lineage.LineageCopy;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;

/**
 * Keeps the {@link LineageCopy} in the manifest up to date while an instance runs. Thread-safe.
 *
 * <p>Layout: the header {@code lineage} of the record under {@code <application.id>-flux-lineage}. It has, compressed
 * with gzip, a line of UTF-8 for each input partition: the topic, a space, the partition, and the word of its {@link
 * InputLineage}. The record's value is that of a stream input, which release 0.1.0 passes over.
 */
final class LineageBackup {
    private static final String HEADER = "lineage";

    private final AdminCalls cluster;
    private LineageCopy written;
    private LineageCopy committed;

    /** @param atStart what the start has found, and has written the copy of */
    LineageBackup(AdminCalls cluster, GroupLineage atStart) {
        this.cluster = cluster;
        this.written = LineageCopy.ofPlanned(atStart);
        this.committed = LineageCopy.ofCommitted(atStart);
    }

    /** Writes only after a change, which is seldom outside a deployment. */
    synchronized void update(GroupLineage latest) {
        if (latest.isRefused()) {
            return;
        }
        LineageCopy planned = LineageCopy.ofPlanned(latest);
        LineageCopy now = LineageCopy.ofCommitted(latest);
        // An instance of another version may have written its own view meanwhile.
        boolean tookOver = !now.equals(committed)
                && !written.inputs().entrySet().containsAll(committed.inputs().entrySet());
        if (tookOver || !planned.equals(written)) {
            write(cluster, planned);
        }
        written = planned;
        committed = now;
    }

    static void write(AdminCalls cluster, LineageCopy copy) {
        OneShotClients.write(cluster, List.of(toRecord(cluster.config().applicationId(), copy)));
    }

    static String key(String applicationId) {
        return applicationId + "-flux-lineage";
    }

    static ProducerRecord<byte[], byte[]> toRecord(String applicationId, LineageCopy copy) {
        Set<String> lines = new TreeSet<>();
        copy.inputs().forEach((input, lineage) -> lines.add(input.topic() + " " + input.partition() + lineage.text()));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) {
            out.write(String.join("\n", lines).getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        ProducerRecord<byte[], byte[]> record =
                Manifest.toRecord(applicationId, key(applicationId), new Manifest.Entry(Manifest.Role.STREAM_INPUT));
        record.headers().add(HEADER, bytes.toByteArray());
        return record;
    }

    static LineageCopy parse(ConsumerRecord<byte[], byte[]> record) {
        Header header = record.headers().lastHeader(HEADER);
        if (header == null) {
            return LineageCopy.NONE;
        }
        try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(header.value()))) {
            Map<TopicPartition, InputLineage> inputs = new HashMap<>();
            for (String line : new String(in.readAllBytes(), UTF_8).lines().toList()) {
                String[] words = line.split(" ", 3);
                inputs.put(
                        new TopicPartition(words[0], Integer.parseInt(words[1])), InputLineage.ofText(" " + words[2]));
            }
            return new LineageCopy(inputs);
        } catch (IOException | RuntimeException e) {
            throw new FluxStreamsException(
                    "Topic " + record.topic() + " holds a lineage that Flux Streams did not write."
                            + " Delete the topic, or choose another application.id.",
                    e);
        }
    }
}
