package io.fluxstreams.internal.view;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.internal.selection.SelectionCriteria;
import io.fluxstreams.internal.view.SerializedTable.ReadOptions;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.view.Location;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableView;
import io.fluxstreams.view.Watch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** A table's rows as objects. Serdes and subscribers run on the scheduler, never on the tailer or a network thread. */
@SuppressWarnings("unchecked") // The table's serdes are those of K and V.
final class TypedTableView<K, V> implements TableView<K, V> {
    private final SerializedTable table;
    private final RowCodec codec;
    private final Scheduler scheduler;
    private final ReadOptions options;

    TypedTableView(SerializedTable table, Scheduler scheduler, ReadOptions options) {
        this.table = table;
        this.codec = table.codec();
        this.scheduler = scheduler;
        this.options = options;
    }

    @Override
    public String name() {
        return table.name();
    }

    @Override
    public Mono<Row<K, V>> row(K key) {
        requireNonNull(key, "key");
        return serializeOnScheduler(() -> codec.row(key))
                .flatMap(filter -> table.get(filter, options))
                .publishOn(scheduler)
                .mapNotNull(this::decode);
    }

    @Override
    public Flux<Row<K, V>> scan(Selection<K> selection) {
        SelectionCriteria criteria = SelectionCriteria.of(selection);
        return serializeOnScheduler(() -> codec.filter(criteria))
                .flatMapMany(filter -> table.scan(filter, Integer.MAX_VALUE, options))
                .publishOn(scheduler)
                .mapNotNull(this::decode);
    }

    @Override
    public Flux<TableEvent<K, V>> subscribe(Watch<K> watch) {
        return batches(watch)
                .concatMap(batch -> events(batch, watch.resumable()).subscribeOn(scheduler), 0);
    }

    Flux<DecodedBatch<TableEvent<K, V>>> subscribeInBatches(Watch<K> watch) {
        return batches(watch)
                .filter(batch -> !batch.isEmpty() || batch.resumeToken() != null)
                .map(batch -> new DecodedBatch<>(batch, () -> eventStream(batch, watch.resumable())));
    }

    @Override
    public Mono<Location> locate(K key) {
        requireNonNull(key, "key");
        return serializeOnScheduler(() -> codec.row(key)).flatMap(row -> table.locate(row, options.deadline()));
    }

    @Override
    public TableView<K, V> allowingStale() {
        return new TypedTableView<>(table, scheduler, options.allowingStale());
    }

    @Override
    public TableView<K, V> withDeadline(Duration deadline) {
        return new TypedTableView<>(table, scheduler, options.withDeadline(deadline));
    }

    @Override
    public TableView<K, V> after(Receipt receipt) {
        return new TypedTableView<>(table, scheduler, options.after(requireNonNull(receipt, "receipt")));
    }

    private Flux<EventBatch> batches(Watch<K> watch) {
        SelectionCriteria criteria = SelectionCriteria.of(watch.selection());
        return serializeOnScheduler(() -> codec.filter(criteria))
                .delayUntil(filter -> table.awaitChanges(filter, options))
                .flatMapMany(filter -> table.subscribe(filter, watch.snapshot(), watch.token(), true));
    }

    private Mono<RowFilter> serializeOnScheduler(Callable<RowFilter> serialization) {
        return Mono.fromCallable(serialization).subscribeOn(scheduler);
    }

    private @Nullable Row<K, V> decode(SerializedTable.ReadResult result) {
        SerializedRow row = result.row();
        Object value = row == null ? null : codec.value(row);
        return row == null || value == null
                ? null
                : new Row<>((K) codec.fullKey(row), (V) value, row.timestamp(), result.stale());
    }

    /** Decodes on demand, so that a subscriber that stalls holds no copy of a batch that it shares. */
    private Flux<TableEvent<K, V>> events(EventBatch batch, boolean resumable) {
        return Flux.concat(
                Flux.fromIterable(before(batch)),
                Flux.fromIterable(batch.changes()).map(this::event),
                Flux.fromIterable(after(batch, resumable)));
    }

    private Stream<TableEvent<K, V>> eventStream(EventBatch batch, boolean resumable) {
        return Stream.concat(
                Stream.concat(before(batch).stream(), batch.changes().stream().map(this::event)),
                after(batch, resumable).stream());
    }

    private List<TableEvent<K, V>> before(EventBatch batch) {
        String reset = batch.resetReason();
        return reset == null ? List.of() : List.of(new TableEvent.Reset<>(reset));
    }

    private List<TableEvent<K, V>> after(EventBatch batch, boolean resumable) {
        ResumeToken token = batch.resumeToken();
        List<TableEvent<K, V>> after = new ArrayList<>(2);
        if (batch.ready()) {
            after.add(new TableEvent.Ready<>());
        }
        if (resumable && (token != null || batch.isEmpty())) {
            after.add(new TableEvent.Progress<>(token == null ? "" : token.encode()));
        }
        return after;
    }

    private TableEvent<K, V> event(SerializedRow change) {
        K key = (K) codec.fullKey(change);
        V value = (V) codec.value(change);
        return value == null ? new TableEvent.Delete<>(key) : new TableEvent.Upsert<>(key, value, change.timestamp());
    }
}
