package io.fluxstreams.internal.format;

import io.fluxstreams.record.Origin;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/**
 * The headers that a dead letter has besides those of its record. Their values are UTF-8 text, except for
 * those that only a replay reads.
 */
public final class DeadLetterHeaders {
    private static final String PREFIX = "flux.error.";
    private static final String SOURCE = "source.";
    private static final String TASK = "replay.task.";

    private DeadLetterHeaders() {}

    public static void put(Headers headers, String name, Object value) {
        put(headers, name, value.toString().getBytes(StandardCharsets.UTF_8));
    }

    public static void put(Headers headers, String name, byte[] value) {
        headers.remove(PREFIX + name).add(PREFIX + name, value);
    }

    public static byte @Nullable [] bytes(InputRecord letter, String name) {
        Header header = letter.headers() == null ? null : letter.headers().lastHeader(PREFIX + name);
        return header == null ? null : header.value();
    }

    public static @Nullable String text(InputRecord letter, String name) {
        byte[] bytes = bytes(letter, name);
        return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
    }

    /** Where the record is that the failed task had read. */
    public static @Nullable SourceRecord input(InputRecord letter) {
        return place(letter, "");
    }

    public static @Nullable SourceRecord source(InputRecord letter) {
        return place(letter, SOURCE);
    }

    /** The letter's input or, if it has none, a place in a partition that the failed task reads. */
    public static @Nullable SourceRecord inputOrTask(InputRecord letter) {
        SourceRecord input = input(letter);
        return input != null ? input : place(letter, TASK);
    }

    /** Names the task of a letter that has no input, by one of the partitions that it reads. */
    public static void putTask(Headers headers, TopicPartition partition) {
        putPlace(headers, TASK, new SourceRecord(partition.topic(), partition.partition(), -1, -1), -1);
    }

    public static void putInput(Headers headers, InputRecord input) {
        putPlace(headers, "", input, input.timestamp());
    }

    public static void putSource(Headers headers, SourceRecord source) {
        putPlace(headers, SOURCE, source, source.timestamp());
    }

    /** A copy of only the letter's own headers. */
    public static Headers own(Headers headers) {
        return select(headers, true);
    }

    /** A copy of only the record's headers. */
    public static Headers others(@Nullable Headers headers) {
        return headers == null ? new RecordHeaders() : select(headers, false);
    }

    private static Headers select(Headers headers, boolean own) {
        return new RecordHeaders(Arrays.stream(headers.toArray())
                .filter(header -> header.key().startsWith(PREFIX) == own)
                .toArray(Header[]::new));
    }

    private static @Nullable SourceRecord place(InputRecord letter, String prefix) {
        String topic = text(letter, prefix + "topic");
        try {
            return topic == null
                    ? null
                    : new SourceRecord(
                            topic,
                            Integer.parseInt(String.valueOf(text(letter, prefix + "partition"))),
                            Long.parseLong(String.valueOf(text(letter, prefix + "offset"))),
                            Long.parseLong(String.valueOf(text(letter, prefix + "timestamp"))));
        } catch (NumberFormatException notOurs) {
            return null;
        }
    }

    private static void putPlace(Headers headers, String prefix, Origin place, long timestamp) {
        put(headers, prefix + "topic", place.topic());
        put(headers, prefix + "partition", place.partition());
        put(headers, prefix + "offset", place.offset());
        put(headers, prefix + "timestamp", timestamp);
    }
}
