package io.fluxstreams.internal.replay;

import io.fluxstreams.error.DeadLetter;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.ReplayRequest;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** What an application's replay topic says, as far as it has been read. Not thread-safe. */
public final class ReplayLog {
    private final TopicAccess topics;
    private final TopicPartition partition;
    private final Map<String, ReplayRequest> open = new LinkedHashMap<>();
    private final Set<String> replayed = new HashSet<>();
    private final Map<String, String> refusals = new HashMap<>();
    private final Map<String, String> lateByTag = new HashMap<>();
    private long position;
    private long lastResetAt = -1;
    private @Nullable List<ReplayRequest> offer;

    public ReplayLog(TopicAccess topics, String applicationId) {
        this.topics = topics;
        this.partition = new TopicPartition(ReplayRequest.topicOf(applicationId), 0);
    }

    /** Reads the topic to its end, and gives the unanswered requests. It is the same list while nothing changes. */
    public List<ReplayRequest> openRequests() {
        catchUp();
        if (lastResetAt < 0 && !open.isEmpty()) {
            lastResetAt = topics.lastResetAt();
        }
        if (offer == null) {
            offer = open.values().stream().map(this::refusedIfReset).toList();
        }
        return offer;
    }

    void catchUp() {
        long end = topics.endOffsets(partition.topic()).getOrDefault(partition, position);
        if (end < position) {
            // The topic has been deleted and created again. Answers that were read from the old one still hold.
            position = 0;
            open.clear();
            offer = null;
        }
        if (end > position) {
            offer = null;
            topics.scan(Map.of(partition, position), record -> {
                apply(record);
                position = record.offset() + 1;
                return false;
            });
            position = Math.max(position, end);
        }
    }

    DeadLetter.Status status(String id) {
        if (replayed.contains(id)) {
            return lateByTag.containsKey(tagOf(id)) ? DeadLetter.Status.LATE : DeadLetter.Status.REPLAYED;
        }
        if (open.containsKey(id)) {
            return DeadLetter.Status.REQUESTED;
        }
        return refusals.containsKey(id) ? DeadLetter.Status.REFUSED : DeadLetter.Status.NEW;
    }

    @Nullable
    String refusal(String id) {
        return switch (status(id)) {
            case REFUSED -> refusals.get(id);
            case LATE -> lateByTag.get(tagOf(id));
            default -> null;
        };
    }

    /** The size of the unanswered requests, which every instance holds in memory. */
    long openBytes() {
        return open.values().stream()
                .map(ReplayRequest::record)
                .mapToLong(record -> OutputRecord.sizeOf(record.key(), record.value(), record.headers()))
                .sum();
    }

    private void apply(InputRecord record) {
        String key = text(record.key());
        String id = key.substring(key.indexOf(' ') + 1);
        if (key.startsWith(ReplayRequest.REPLAYED)) {
            replayed.add(id);
            open.remove(id);
        } else if (key.startsWith(ReplayRequest.REFUSED)) {
            refusals.put(id, text(record.value()));
            // A letter that was refused as late has had no effect, and may yet be replayed in time.
            lateByTag.remove(tagOf(id));
        } else if (key.startsWith(ReplayRequest.LATE)) {
            lateByTag.put(id, text(record.value()));
        } else if (key.startsWith(ReplayRequest.REQUEST) && record.value() == null) {
            open.remove(id);
        } else if (key.startsWith(ReplayRequest.REQUEST) && !replayed.contains(id)) {
            // A task knows a request by its offset, so a second one must not take the place of the first.
            open.putIfAbsent(id, new ReplayRequest(id, record, null));
        }
    }

    private ReplayRequest refusedIfReset(ReplayRequest request) {
        return request.failedAt() >= lastResetAt
                ? request
                : new ReplayRequest(
                        request.id(),
                        request.record(),
                        "The application has been reset since, and so has read its input again, or resized, and so has"
                                + " the record's key in another partition.");
    }

    private static String tagOf(String id) {
        return Long.toString(ReplayRequest.tagOf(id));
    }

    private static String text(byte @Nullable [] bytes) {
        return bytes == null ? "" : new String(bytes, StandardCharsets.UTF_8);
    }
}
