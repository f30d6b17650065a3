package io.fluxstreams.internal.view;

import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.format.HeaderEnvelope;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.GlobalRows;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.store.ViewSpec;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.status.Instance;
import io.fluxstreams.view.Location;
import io.fluxstreams.view.TableUnavailableException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One table's serialized rows, wherever its partitions are. Thread-safe. */
public final class SerializedTable {
    private static final int MAX_PAGE_ROWS = 1024;
    private static final int MIN_PAGE_BYTES = 1024;
    public static final int MAX_PAGE_BYTES = 256 * 1024;

    /** The read-ahead of one scan, over all its partitions. A page still has at least one row, however large. */
    public static final int SCAN_BYTES = 1 << 20;

    /**
     * How to read.
     *
     * @param stale whether a standby may answer
     * @param deadline how long to wait for each page, and for the receipts
     * @param after the records to wait for. With any, no standby may answer
     */
    public record ReadOptions(boolean stale, Duration deadline, List<Receipt> after) {
        public static final ReadOptions DEFAULT = new ReadOptions(false, Duration.ofSeconds(5));

        public ReadOptions {
            if (deadline.isNegative() || deadline.isZero()) {
                throw new IllegalArgumentException("A deadline must be positive, not " + deadline + ".");
            }
            stale = stale && after.isEmpty();
        }

        public ReadOptions(boolean stale, Duration deadline) {
            this(stale, deadline, List.of());
        }

        public ReadOptions allowingStale() {
            return new ReadOptions(true, deadline, after);
        }

        public ReadOptions withDeadline(Duration other) {
            return new ReadOptions(stale, other, after);
        }

        /** Also waits for this record, which stands for the earlier ones of its partition. */
        public ReadOptions after(Receipt receipt) {
            if (receipt.partition() < 0 || receipt.offset() < 0 || receipt.offset() == Long.MAX_VALUE) {
                throw new IllegalArgumentException(receipt + " is of no record. Pass a receipt that send gave.");
            }
            Map<TopicPartition, Receipt> latest = new LinkedHashMap<>();
            Stream.concat(after.stream(), Stream.of(receipt))
                    .forEach(each -> latest.merge(
                            new TopicPartition(each.topic(), each.partition()),
                            each,
                            (one, other) -> one.offset() > other.offset() ? one : other));
            return new ReadOptions(stale, deadline, List.copyOf(latest.values()));
        }
    }

    /** A row, or null if there is none, and whether the answer came from a standby. */
    public record ReadResult(@Nullable SerializedRow row, boolean stale) {}

    private static final Comparator<ReadResult> STALE_MARKERS_FIRST_THEN_BY_KEY = Comparator.comparing(
            ReadResult::row, Comparator.nullsFirst(Comparator.comparing(SerializedRow::key, Arrays::compareUnsigned)));

    private final String name;
    private final TableSpec<?, ?, ?> spec;
    private final Tables tables;
    private final QueryRouter router;
    private final ReceiptTracker tracker;
    private final SubscriptionBudget budget;
    private final RowCodec codec;
    private final ChangelogTopic changelog;
    private final ChangelogTailer tailer;
    private final Mono<Void> closed;

    SerializedTable(
            ViewSpec view,
            Tables tables,
            QueryRouter router,
            ReceiptTracker tracker,
            SubscriptionBudget budget,
            Mono<Void> closed) {
        this.name = view.name();
        this.spec = view.table();
        String topic = spec.changelog(tables.applicationId());
        this.tables = tables;
        this.router = router;
        this.tracker = tracker;
        this.budget = budget;
        this.closed = closed;
        this.codec = new RowCodec(view, topic);
        this.changelog = new ChangelogTopic(tables, topic, GlobalRows.of(spec));
        this.tailer = new ChangelogTailer(changelog, codec.windowed(), budget, new SerialExecutor(tables.scheduler()));
    }

    public String name() {
        return name;
    }

    /** The name by which instances know the table, whatever its readers call it. */
    public String storeName() {
        return spec.name();
    }

    public TableSpec.Kind kind() {
        return spec.kind();
    }

    public RowCodec codec() {
        return codec;
    }

    /** The number of partitions, which is 1 for a global table. */
    public Mono<Integer> partitions(Duration deadline) {
        return router.plan(storeName(), deadline).map(this::partitionCount);
    }

    public Mono<Uuid> topicId() {
        return changelog.describe().map(log -> log.info().id());
    }

    /** Reads the row of a filter that selects one. */
    public Mono<ReadResult> get(RowFilter filter, ReadOptions options) {
        Function<Integer, Mono<ReadResult>> read = partition -> router.read(
                        new Page.Request(storeName(), partition, filter, 1, MAX_PAGE_BYTES, options.stale()),
                        options.deadline())
                .map(page -> new ReadResult(
                        page.rows().isEmpty() ? null : page.rows().get(0), page.stale()));
        return planAfterReceipts(filter, options).flatMap(plan -> {
            int likely = defaultPartition(plan, filter);
            return read.apply(likely)
                    .flatMap(first -> first.row() != null
                            ? Mono.just(first)
                            : Flux.fromIterable(partitionsOf(plan, filter))
                                    .filter(partition -> partition != likely)
                                    .flatMapDelayError(read, 16, 1)
                                    .takeUntil(result -> result.row() != null)
                                    .reduce(first, (miss, next) -> next.row() != null || next.stale() ? next : miss));
        });
    }

    /**
     * Reads rows in key order; {@code expected} is the most that the caller is likely to take. Each page from a standby
     * starts with a stale marker, a result without a row. The standby may lack rows, so the scan is stale even if none
     * of that page's rows is taken.
     */
    public Flux<ReadResult> scan(RowFilter filter, int expected, ReadOptions options) {
        int rows = Math.min(expected, MAX_PAGE_ROWS);
        return planAfterReceipts(filter, options).flatMapMany(plan -> {
            List<Integer> wanted = partitionsOf(plan, filter);
            int bytes = Math.max(MIN_PAGE_BYTES, Math.min(MAX_PAGE_BYTES, SCAN_BYTES / Math.max(1, wanted.size())));
            @SuppressWarnings("unchecked") // An array of a generic type, for the varargs.
            Flux<ReadResult>[] partitions = wanted.stream()
                    .map(partition ->
                            PartitionScan.read(filter, scan -> nextPage(partition, scan, rows, bytes, options)))
                    .toArray(Flux[]::new);
            return Flux.mergeComparing(1, STALE_MARKERS_FIRST_THEN_BY_KEY, partitions);
        });
    }

    /**
     * Streams changes until the application stops. An empty token starts a new subscription.
     *
     * @param mayShare whether the subscriber can take shared batches, which are larger. It must then not copy them
     */
    public Flux<EventBatch> subscribe(RowFilter filter, boolean snapshot, String token, boolean mayShare) {
        return Flux.defer(() -> new TableSubscription(this, changelog, tailer, budget, filter, snapshot, token)
                        .batches(mayShare))
                .doOnSubscribe(subscription -> budget.subscribers.incrementAndGet())
                .doFinally(signal -> budget.subscribers.decrementAndGet())
                // takeUntilOther would forward an error from `closed` without cancelling the subscription.
                .takeUntilOther(closed.onErrorComplete())
                .concatWith(closed.then(Mono.empty()));
    }

    /**
     * Completes when the selected rows reflect the receipts' records, for every later read that no standby answers. Ownership only
     * moves forward, and a new owner first restores all that is committed.
     */
    public Mono<Void> awaitRows(RowFilter filter, ReadOptions options) {
        return options.after().isEmpty() ? Mono.empty() : within(options.deadline(), probes(filter, options, false));
    }

    /**
     * Like {@link #awaitRows} for all rows, but also behind an operator that holds records back until time has passed. The
     * records have then reached that operator, its clock has followed them, and what it has passed on has reached the table.
     */
    public Mono<Void> awaitProcessed(ReadOptions options) {
        RowFilter all = RowFilter.of(codec.windowed(), null, null, 0, Long.MAX_VALUE);
        return within(options.deadline(), probes(all, options, true));
    }

    /** Completes when a subscription would begin after the receipts' effects. A store can show them before the changelog. */
    public Mono<Void> awaitChanges(RowFilter filter, ReadOptions options) {
        return options.after().isEmpty()
                ? Mono.empty()
                : within(options.deadline(), probes(filter, options, false).flatMap(this::untilInChangelog));
    }

    private Mono<Plan> planAfterReceipts(RowFilter filter, ReadOptions options) {
        Mono<Plan> plan = router.plan(storeName(), options.deadline());
        return options.after().isEmpty() ? plan : awaitRows(filter, options).then(plan);
    }

    private Flux<Page> probes(RowFilter filter, ReadOptions options, boolean mayBeHeld) {
        return router.plan(storeName(), options.deadline())
                .flatMapMany(plan -> tracker.follow(plan, spec, options.after(), mayBeHeld)
                        .flatMapMany(targets -> Flux.fromIterable(partitionsOf(plan, filter))
                                .map(partition ->
                                        Page.Request.probe(storeName(), partition, targetsOf(partition, targets)))
                                .filter(probe -> !probe.after().isEmpty())
                                .flatMap(router::readWhenApplied)));
    }

    private Map<TopicPartition, Long> targetsOf(int partition, Map<TopicPartition, Long> targets) {
        Map<TopicPartition, Long> own = new HashMap<>(targets);
        own.entrySet()
                .removeIf(target -> target.getValue() == 0
                        || (kind() != TableSpec.Kind.GLOBAL && target.getKey().partition() != partition));
        return own;
    }

    private Mono<?> untilInChangelog(Page probe) {
        return changelog
                .describe()
                .filter(log -> probe.checkpoint().offsets().entrySet().stream()
                        .allMatch(at -> log.ends()[at.getKey()] >= at.getValue()))
                .switchIfEmpty(Mono.error(() -> new TableUnavailableException(
                        TableUnavailableException.Reason.NOT_READY, "A commit is still being completed.", null)))
                .retryWhen(Reads.WHILE_IN_FLIGHT);
    }

    private Mono<Void> within(Duration deadline, Flux<?> waiting) {
        Mono<Void> late = Mono.error(() -> new TableUnavailableException(
                TableUnavailableException.Reason.NOT_READY,
                "The record of the receipt has not taken effect in table '" + name() + "' within "
                        + deadline.toMillis() + " ms. The application may be behind, paused or rebalancing; try again"
                        + " with the same receipt.",
                null));
        return waiting.then()
                .timeout(deadline, late)
                .onErrorMap(error -> router.isClosed(), error -> QueryRouter.stopped(name()));
    }

    public Mono<Location> locate(RowFilter row, Duration deadline) {
        return router.plan(storeName(), deadline).map(plan -> {
            if (kind() != TableSpec.Kind.GLOBAL) {
                return router.locate(storeName(), defaultPartition(plan, row));
            }
            Instance self = tables.instances().stream()
                    .filter(Instance::local)
                    .findFirst()
                    .orElse(null);
            return new Location(0, self, List.of());
        });
    }

    /** What a token must have to resume a filter. Under another definition, the same stored rows look different. */
    int fingerprint(RowFilter filter) {
        return filter.fingerprint() ^ Objects.hashCode(spec.store().outputDefinition());
    }

    QueryRouter router() {
        return router;
    }

    /**
     * The partitions that can hold the selected rows. After a repartition, a key is where Kafka's default partitioner
     * puts it. A source topic may have been written with another partitioner, so then every reachable partition is
     * read.
     */
    List<Integer> partitionsOf(Plan plan, RowFilter filter) {
        int count = partitionCount(plan);
        List<byte[]> keys = filter.keys();
        Stage stage = plan.stageOf(spec.store());
        if (keys == null || stage == null) {
            return IntStream.range(0, count).boxed().toList();
        }
        IntStream hashed = keys.stream().mapToInt(key -> partitionFor(key, plan));
        IntStream others = stage.inputs().stream().allMatch(Stage.Input::repartition)
                ? IntStream.empty()
                : IntStream.range(0, count).filter(partition -> router.canReach(storeName(), partition));
        return IntStream.concat(hashed, others).distinct().boxed().toList();
    }

    private Flux<ReadResult> nextPage(
            int partition, PartitionScan scan, int maxRows, int maxBytes, ReadOptions options) {
        Page.Request request =
                new Page.Request(storeName(), partition, scan.remaining(), maxRows, maxBytes, options.stale());
        return router.read(request, options.deadline()).flatMapMany(page -> {
            scan.advancePast(page);
            Flux<ReadResult> rows = Flux.fromIterable(page.rows()).map(row -> new ReadResult(row, page.stale()));
            return page.stale() ? rows.startWith(new ReadResult(null, true)) : rows;
        });
    }

    private int partitionCount(Plan plan) {
        Stage stage = plan.stageOf(spec.store());
        return stage == null ? 1 : stage.partitions();
    }

    private int defaultPartition(Plan plan, RowFilter row) {
        return partitionFor(Objects.requireNonNull(row.keys()).get(0), plan);
    }

    private int partitionFor(byte[] key, Plan plan) {
        Stage stage = plan.stageOf(spec.store());
        return stage == null
                ? 0
                : stage.placementOf(spec.store()).partitionOf(HeaderEnvelope.unwrap(key), stage.partitions());
    }
}
