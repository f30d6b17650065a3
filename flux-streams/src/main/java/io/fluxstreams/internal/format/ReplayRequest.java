package io.fluxstreams.internal.format;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/**
 * A dead letter that is to be replayed, as it stands in the application's replay topic.
 *
 * <p>That topic is compacted and has one partition. Its keys are UTF-8 text: one of the prefixes below, and the letter's
 * id, which is its topic, partition, offset and timestamp with spaces between them.
 *
 * <ul>
 *   <li>{@code request}: the letter's value, {@link LengthPrefixed}, and headers, with its key as the header {@code flux.error.key}. A tombstone
 *       follows when it has been answered.
 *   <li>{@code replayed}: an empty value, which commits with the letter's effects and is kept for ever.
 *   <li>{@code refused}: the reason, in UTF-8.
 *   <li>{@code late}, with the letter's {@linkplain #tagOf tag} in decimal for its id: which operator found it late.
 * </ul>
 *
 * @param record the request's own record
 * @param refusal set if it is already known that the answer is no
 */
public record ReplayRequest(
        String id, InputRecord record, @Nullable String refusal) {
    public static final String TOPIC_SUFFIX = "-flux-replay";
    public static final String REQUEST = "request ";
    public static final String REPLAYED = "replayed ";
    public static final String REFUSED = "refused ";
    public static final String LATE = "late ";

    /** By how much a request can be larger than its letter. */
    public static final int OVERHEAD = 512;

    private static final String KEY_HEADER = "key";

    public static String topicOf(String applicationId) {
        return applicationId + TOPIC_SUFFIX;
    }

    /** The timestamp tells the letter from one at the same offset of an earlier topic of that name. */
    public static String idOf(InputRecord letter) {
        return letter.topic() + " " + letter.partition() + " " + letter.offset() + " " + letter.timestamp();
    }

    /** What stands for a letter's id in the records that its replay causes. Never zero. */
    public static long tagOf(String id) {
        return UUID.nameUUIDFromBytes(bytes(id)).getMostSignificantBits();
    }

    /** The record that says that a replayed letter was late for an operator, which may be one of another task. */
    public static OutputRecord late(String applicationId, long tag, String reason, long now) {
        return new OutputRecord(topicOf(applicationId), 0, now, bytes(LATE + tag), bytes(reason), null);
    }

    public static OutputRecord encode(String applicationId, InputRecord letter, long now) {
        Headers headers =
                new RecordHeaders(Objects.requireNonNull(letter.headers()).toArray());
        if (letter.key() != null) {
            DeadLetterHeaders.put(headers, KEY_HEADER, letter.key());
        }
        byte[] value = LengthPrefixed.put(ByteBuffer.allocate(LengthPrefixed.size(letter.value())), letter.value())
                .array();
        return new OutputRecord(topicOf(applicationId), 0, now, bytes(REQUEST + idOf(letter)), value, headers);
    }

    public byte @Nullable [] key() {
        return DeadLetterHeaders.bytes(record, KEY_HEADER);
    }

    public byte @Nullable [] value() {
        return LengthPrefixed.get(ByteBuffer.wrap(Objects.requireNonNull(record.value())));
    }

    public long failedAt() {
        return Long.parseLong(id.substring(id.lastIndexOf(' ') + 1));
    }

    /** The records that say that it has been replayed or, given a reason, refused. */
    public List<OutputRecord> answer(@Nullable String reason, long now) {
        byte[] key = bytes((reason == null ? REPLAYED : REFUSED) + id);
        return List.of(
                new OutputRecord(record.topic(), 0, now, key, bytes(reason == null ? "" : reason), null),
                new OutputRecord(record.topic(), 0, now, record.key(), null, null));
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }
}
