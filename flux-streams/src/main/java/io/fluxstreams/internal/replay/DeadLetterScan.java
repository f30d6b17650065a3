package io.fluxstreams.internal.replay;

import io.fluxstreams.error.DeadLetter;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.ReplayRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** Goes through a dead-letter topic in pages, as far as its end at the start, and can request replays on the way. */
public final class DeadLetterScan {
    private static final int PAGE_RECORDS = 5_000;
    private static final long PAGE_BYTES = 8 << 20;
    private static final long MAX_OPEN_BYTES = 32 << 20;

    private final TopicAccess topics;
    private final String applicationId;
    private final ReplayLog log;
    private final Map<TopicPartition, Long> ends;
    private final Map<TopicPartition, Long> positions = new HashMap<>();
    private long pageBytes;
    private long openBytes;

    private DeadLetterScan(TopicAccess topics, String applicationId, String topic) {
        this.topics = topics;
        this.applicationId = applicationId;
        ends = topics.endOffsets(topic);
        if (ends.isEmpty()) {
            throw new FluxStreamsException("Dead-letter topic " + topic + " does not exist. Correct its name.");
        }
        ends.keySet().forEach(partition -> positions.put(partition, 0L));
        log = new ReplayLog(topics, applicationId);
        log.catchUp();
        openBytes = log.openBytes();
    }

    /**
     * The application's letters. It blocks the thread that subscribes or requests.
     *
     * @param replay if given, only the letters that pass it are emitted, each after its replay has been requested
     */
    public static Flux<DeadLetter> of(
            Supplier<TopicAccess> access,
            String applicationId,
            String topic,
            @Nullable Predicate<? super DeadLetter> replay) {
        return Flux.using(
                access::get,
                topics -> {
                    DeadLetterScan scan = new DeadLetterScan(topics, applicationId, topic);
                    return Flux.<List<StoredLetter>>generate(pages -> {
                                if (scan.positions.isEmpty()) {
                                    pages.complete();
                                } else {
                                    pages.next(
                                            replay == null ? scan.nextPage() : scan.request(scan.nextPage(), replay));
                                }
                            })
                            .<DeadLetter>concatMapIterable(page -> page, 1);
                },
                TopicAccess::close);
    }

    private List<StoredLetter> nextPage() {
        List<StoredLetter> page = new ArrayList<>();
        pageBytes = 0;
        topics.scan(Map.copyOf(positions), record -> {
            // Letters that a replay causes lie beyond the end, and must not be replayed in turn.
            if (record.offset() >= ends.getOrDefault(record.topicPartition(), 0L)) {
                positions.remove(record.topicPartition());
                return positions.isEmpty();
            }
            positions.put(record.topicPartition(), record.offset() + 1);
            StoredLetter letter = StoredLetter.of(record, applicationId, log);
            if (letter != null) {
                page.add(letter);
            }
            pageBytes +=
                    PAGE_BYTES / PAGE_RECORDS + OutputRecord.sizeOf(record.key(), record.value(), record.headers());
            return pageBytes >= PAGE_BYTES;
        });
        if (pageBytes < PAGE_BYTES) {
            positions.clear();
        }
        return page;
    }

    private List<StoredLetter> request(List<StoredLetter> page, Predicate<? super DeadLetter> chosen) {
        if (openBytes >= MAX_OPEN_BYTES) {
            log.catchUp();
            openBytes = log.openBytes();
        }
        List<StoredLetter> result = new ArrayList<>();
        List<OutputRecord> requests = new ArrayList<>();
        for (StoredLetter letter : page.stream().filter(chosen).toList()) {
            if (letter.canBeRequested() && openBytes < MAX_OPEN_BYTES) {
                OutputRecord request = ReplayRequest.encode(applicationId, letter.record(), topics.wallClock());
                openBytes += request.size();
                requests.add(request);
                result.add(letter.requested());
            } else {
                result.add(letter);
            }
        }
        if (!requests.isEmpty()) {
            topics.writeRequests(requests);
        }
        return result;
    }
}
