package io.fluxstreams.internal.view;

import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.view.TableUnavailableException;
import io.fluxstreams.view.TableUnavailableException.Reason;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Follows records through an application by the group's offsets. Thread-safe.
 *
 * <p>A task commits a record's offset together with all that the record made it write. So once that offset is committed,
 * the record's effects lie below the present ends of the next topics on its {@link RecordPath}, whether there are a
 * million or none. Those ends are waited for in turn. Tasks commit past transaction markers, so they are reached, and
 * they are fixed, so later traffic does not move them.
 *
 * <p>All readers share one request for the group's offsets, and one for each topic's ends.
 */
final class ReceiptTracker {
    private record PathKey(String topic, String table, boolean mayBeHeld) {}

    /** Only paths that exist are kept, so clients cannot fill this. */
    private record KnownPaths(Plan plan, Map<PathKey, RecordPath> paths) {}

    private final Tables tables;
    private final SharedRequest<Map<TopicPartition, Long>> finished;
    private final Map<String, SharedRequest<Map<TopicPartition, Long>>> ends = new ConcurrentHashMap<>();
    private volatile @Nullable KnownPaths known;

    ReceiptTracker(Tables tables) {
        this.tables = tables;
        this.finished = new SharedRequest<>(tables::finishedOffsets);
    }

    /** Whether every offset has reached its target. */
    static boolean reached(Map<TopicPartition, Long> offsets, Map<TopicPartition, Long> targets) {
        return targets.entrySet().stream()
                .allMatch(target -> offsets.getOrDefault(target.getKey(), 0L) >= target.getValue());
    }

    /**
     * Waits until the records' effects are in the inputs of a table's tasks, and emits the offsets that those tasks must
     * then reach. It has no deadline of its own.
     */
    Mono<Map<TopicPartition, Long>> follow(
            Plan plan, TableSpec<?, ?, ?> table, List<Receipt> receipts, boolean mayBeHeld) {
        Map<String, Map<TopicPartition, Long>> byTopic = new HashMap<>();
        for (Receipt receipt : receipts) {
            byTopic.computeIfAbsent(receipt.topic(), topic -> new HashMap<>())
                    .merge(new TopicPartition(receipt.topic(), receipt.partition()), receipt.offset() + 1, Math::max);
        }
        return Flux.fromIterable(byTopic.entrySet())
                .flatMap(sent ->
                        follow(pathOf(plan, sent.getKey(), table, mayBeHeld).hops(), sent.getValue()))
                .collect(HashMap::new, (all, targets) -> targets.forEach((at, to) -> all.merge(at, to, Math::max)));
    }

    private Flux<Map<TopicPartition, Long>> follow(List<RecordPath.Hop> hops, Map<TopicPartition, Long> sent) {
        for (TopicPartition partition : sent.keySet()) {
            if (partition.partition() >= hops.get(0).partitions()) {
                throw new ReceiptException("The receipt is of partition " + partition.partition() + " of topic '"
                        + partition.topic() + "', which the application does not read. Pass a receipt that send gave.");
            }
        }
        return Flux.range(0, hops.size()).concatMap(index -> {
            RecordPath.Hop hop = hops.get(index);
            Mono<Map<TopicPartition, Long>> targets = (hop.written() ? endsOf(hop) : Mono.just(sent))
                    .map(offsets -> hop.timed() ? timed(offsets) : offsets);
            // Nothing follows the final hop, so only the partitions that are read need get through it.
            return (index == hops.size() - 1 ? targets : targets.delayUntil(this::untilFinished))
                    .filter(offsets -> hop.last());
        });
    }

    private static Map<TopicPartition, Long> timed(Map<TopicPartition, Long> offsets) {
        Map<TopicPartition, Long> timed = new HashMap<>();
        offsets.forEach((input, offset) -> timed.put(PendingWatermarks.timedKey(input), offset));
        return timed;
    }

    private Mono<Map<TopicPartition, Long>> endsOf(RecordPath.Hop hop) {
        return ask(ends.computeIfAbsent(hop.topic(), topic -> new SharedRequest<>(() -> tables.logEnds(topic))))
                .retryWhen(Reads.WHILE_IN_FLIGHT);
    }

    private Mono<?> untilFinished(Map<TopicPartition, Long> targets) {
        return ask(finished)
                .filter(offsets -> reached(offsets, targets))
                .switchIfEmpty(Mono.error(
                        () -> new TableUnavailableException(Reason.NOT_READY, "A record is still on its way.", null)))
                .retryWhen(Reads.WHILE_IN_FLIGHT);
    }

    /** Failures are passed on as they are, unless the brokers may answer later. */
    private static <T> Mono<T> ask(SharedRequest<T> request) {
        return request.fresh()
                .onErrorMap(
                        error -> error.getCause() instanceof RetriableException,
                        error -> new TableUnavailableException(Reason.NOT_READY, "The brokers did not answer.", error));
    }

    @SuppressWarnings("ReferenceEquality")
    private RecordPath pathOf(Plan plan, String topic, TableSpec<?, ?, ?> table, boolean mayBeHeld) {
        KnownPaths current = known;
        if (current == null || current.plan() != plan) {
            current = new KnownPaths(plan, new ConcurrentHashMap<>());
            known = current;
        }
        return current.paths()
                .computeIfAbsent(
                        new PathKey(topic, table.name(), mayBeHeld),
                        key -> RecordPath.of(plan, topic, table, mayBeHeld));
    }
}
