package io.fluxstreams.internal.view;

import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.status.Instance;
import io.fluxstreams.view.Location;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One table's serialized rows, wherever its partitions are. Thread-safe. */
public final class SerializedTable {
    private static final int MAX_PAGE_ROWS = 1024;
    private static final int MIN_PAGE_BYTES = 1024;
    public static final int MAX_PAGE_BYTES = 256 * 1024;

    /** What a scan reads ahead, from all its partitions together. Each gives at least one row. */
    public static final int SCAN_BYTES = 1 << 20;

    /**
     * How to read.
     *
     * @param stale whether a standby may answer
     * @param deadline how long to wait for each page
     */
    public record ReadOptions(boolean stale, Duration deadline) {
        public static final ReadOptions DEFAULT = new ReadOptions(false, Duration.ofSeconds(5));
    }

    /** A row or none, and whether a standby said so. */
    public record ReadResult(@Nullable SerializedRow row, boolean stale) {}

    private static final Comparator<ReadResult> NOTICES_FIRST_THEN_BY_KEY = Comparator.comparing(
            ReadResult::row, Comparator.nullsFirst(Comparator.comparing(SerializedRow::key, Arrays::compareUnsigned)));

    private final TableSpec<?, ?, ?> spec;
    private final Tables tables;
    private final QueryRouter router;
    private final SubscriptionBudget allowance;
    private final RowCodec codec;
    private final ChangelogTopic changelog;
    private final ChangelogTailer tail;
    private final Mono<Void> closed;

    SerializedTable(TableSpec<?, ?, ?> spec, Tables tables, QueryRouter router, SubscriptionBudget allowance, Mono<Void> closed) {
        String topic = spec.changelog(tables.applicationId());
        this.spec = spec;
        this.tables = tables;
        this.router = router;
        this.allowance = allowance;
        this.closed = closed;
        this.codec = new RowCodec(spec, topic);
        this.changelog = new ChangelogTopic(tables, topic);
        this.tail = new ChangelogTailer(changelog, codec.windowed(), allowance, new SerialExecutor(tables.scheduler()));
    }

    public String name() {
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
        return router.plan(name(), deadline).map(this::partitionCount);
    }

    public Mono<Uuid> topicId() {
        return changelog.describe().map(extent -> extent.info().id());
    }

    /** Reads the row of a filter that selects one. */
    public Mono<ReadResult> get(RowFilter filter, ReadOptions reading) {
        Function<Integer, Mono<ReadResult>> read = partition -> router.read(
                        new Page.Request(name(), partition, filter, 1, MAX_PAGE_BYTES, reading.stale()),
                        reading.deadline())
                .map(page ->
                        new ReadResult(page.rows().isEmpty() ? null : page.rows().get(0), page.stale()));
        return router.plan(name(), reading.deadline()).flatMap(plan -> {
            int home = home(plan, filter);
            return read.apply(home)
                    .flatMap(first -> first.row() != null
                            ? Mono.just(first)
                            : Flux.fromIterable(partitionsOf(plan, filter))
                                    .filter(partition -> partition != home)
                                    .flatMapDelayError(read, 16, 1)
                                    .takeUntil(found -> found.row() != null)
                                    .reduce(first, (miss, next) -> next.row() != null || next.stale() ? next : miss));
        });
    }

    /**
     * Reads rows in order; {@code expected} is how many may be wanted. A standby's page is announced by an item without
     * a row, since what it lacks shapes the result even if none of its rows is taken.
     */
    public Flux<ReadResult> scan(RowFilter filter, int expected, ReadOptions reading) {
        int rows = Math.min(expected, MAX_PAGE_ROWS);
        return router.plan(name(), reading.deadline()).flatMapMany(plan -> {
            List<Integer> wanted = partitionsOf(plan, filter);
            int bytes = Math.max(MIN_PAGE_BYTES, Math.min(MAX_PAGE_BYTES, SCAN_BYTES / Math.max(1, wanted.size())));
            @SuppressWarnings("unchecked") // An array of a generic type, for the varargs.
            Flux<ReadResult>[] partitions = wanted.stream()
                    .map(partition -> PartitionScan.read(filter, pager -> nextRows(partition, pager, rows, bytes, reading)))
                    .toArray(Flux[]::new);
            return Flux.mergeComparing(1, NOTICES_FIRST_THEN_BY_KEY, partitions);
        });
    }

    /**
     * Follows the table until the application stops. An empty token begins afresh.
     *
     * @param mayShare whether the subscriber keeps no copy of its own of a delivery, and so may be given large ones
     */
    public Flux<EventBatch> subscribe(RowFilter filter, boolean snapshot, String token, boolean mayShare) {
        return Flux.defer(
                        () -> new TableSubscription(this, changelog, tail, allowance, filter, snapshot, token).deliveries(mayShare))
                .doOnSubscribe(subscription -> allowance.subscribers.incrementAndGet())
                .doFinally(signal -> allowance.subscribers.decrementAndGet())
                // An error from its other source would pass through takeUntilOther without cancelling the feed.
                .takeUntilOther(closed.onErrorComplete())
                .concatWith(closed.then(Mono.empty()));
    }

    public Mono<Location> locate(RowFilter row, Duration deadline) {
        return router.plan(name(), deadline).map(plan -> {
            if (kind() != TableSpec.Kind.GLOBAL) {
                return router.locate(name(), home(plan, row));
            }
            Instance self = tables.instances().stream()
                    .filter(Instance::local)
                    .findFirst()
                    .orElse(null);
            return new Location(0, self, List.of());
        });
    }

    QueryRouter router() {
        return router;
    }

    /**
     * The partitions that can hold the selected rows. Only a repartition is sure to have placed a key by Kafka's default
     * partitioner. A source topic's producers may have another, so there every partition within reach is asked.
     */
    List<Integer> partitionsOf(Plan plan, RowFilter filter) {
        int count = partitionCount(plan);
        List<byte[]> keys = filter.keys();
        Stage stage = plan.stageOf(spec.store());
        if (keys == null || stage == null) {
            return IntStream.range(0, count).boxed().toList();
        }
        IntStream homes = keys.stream().mapToInt(key -> hash(key, count));
        IntStream others = stage.inputs().stream().allMatch(Stage.Input::repartition)
                ? IntStream.empty()
                : IntStream.range(0, count).filter(partition -> router.canReach(name(), partition));
        return IntStream.concat(homes, others).distinct().boxed().toList();
    }

    private Flux<ReadResult> nextRows(int partition, PartitionScan pager, int maxRows, int maxBytes, ReadOptions reading) {
        Page.Request request = new Page.Request(name(), partition, pager.rest(), maxRows, maxBytes, reading.stale());
        return router.read(request, reading.deadline()).flatMapMany(page -> {
            pager.pass(page);
            Flux<ReadResult> rows = Flux.fromIterable(page.rows()).map(row -> new ReadResult(row, page.stale()));
            return page.stale() ? rows.startWith(new ReadResult(null, true)) : rows;
        });
    }

    private int partitionCount(Plan plan) {
        Stage stage = plan.stageOf(spec.store());
        return stage == null ? 1 : stage.partitions();
    }

    private int home(Plan plan, RowFilter row) {
        return hash(Objects.requireNonNull(row.keys()).get(0), partitionCount(plan));
    }

    private static int hash(byte[] key, int partitions) {
        return Utils.toPositive(Utils.murmur2(key)) % partitions;
    }
}
