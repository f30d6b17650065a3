package io.fluxstreams.internal.view;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.internal.selection.SelectionCriteria;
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
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** A table's rows as objects. Serdes and subscribers run on the scheduler, never on the tail's or a network thread. */
@SuppressWarnings("unchecked") // The table's serdes are those of K and V.
final class TypedTableView<K, V> implements TableView<K, V> {
    private final SerializedTable table;
    private final RowCodec codec;
    private final Scheduler scheduler;
    private final SerializedTable.ReadOptions reading;

    TypedTableView(SerializedTable table, Scheduler scheduler, SerializedTable.ReadOptions reading) {
        this.table = table;
        this.codec = table.codec();
        this.scheduler = scheduler;
        this.reading = reading;
    }

    @Override
    public String name() {
        return table.name();
    }

    @Override
    public Mono<Row<K, V>> row(K key) {
        requireNonNull(key, "key");
        return offload(() -> codec.row(key))
                .flatMap(filter -> table.get(filter, reading))
                .publishOn(scheduler)
                .mapNotNull(this::decode);
    }

    @Override
    public Flux<Row<K, V>> scan(Selection<K> selection) {
        SelectionCriteria terms = SelectionCriteria.of(selection);
        return offload(() -> codec.filter(terms))
                .flatMapMany(filter -> table.scan(filter, Integer.MAX_VALUE, reading))
                .publishOn(scheduler)
                .mapNotNull(this::decode);
    }

    @Override
    public Flux<TableEvent<K, V>> subscribe(Watch<K> watch) {
        SelectionCriteria terms = SelectionCriteria.of(watch.selection());
        return offload(() -> codec.filter(terms))
                .flatMapMany(filter -> table.subscribe(filter, watch.snapshot(), watch.token(), true))
                .concatMap(delivery -> events(delivery, watch.resumable()).subscribeOn(scheduler), 0);
    }

    @Override
    public Mono<Location> locate(K key) {
        requireNonNull(key, "key");
        return offload(() -> codec.row(key)).flatMap(row -> table.locate(row, reading.deadline()));
    }

    @Override
    public TableView<K, V> allowingStale() {
        return new TypedTableView<>(table, scheduler, new SerializedTable.ReadOptions(true, reading.deadline()));
    }

    @Override
    public TableView<K, V> withDeadline(Duration deadline) {
        if (deadline.isNegative() || deadline.isZero()) {
            throw new IllegalArgumentException("A deadline must be positive, not " + deadline + ".");
        }
        return new TypedTableView<>(table, scheduler, new SerializedTable.ReadOptions(reading.stale(), deadline));
    }

    private Mono<RowFilter> offload(Callable<RowFilter> serialization) {
        return Mono.fromCallable(serialization).subscribeOn(scheduler);
    }

    private @Nullable Row<K, V> decode(SerializedTable.ReadResult found) {
        SerializedRow row = found.row();
        Object value = row == null ? null : codec.value(row);
        return row == null || value == null
                ? null
                : new Row<>((K) codec.fullKey(row), (V) value, row.timestamp(), found.stale());
    }

    /** Decodes on demand, so that a subscriber that stalls holds no copy of a delivery that it shares. */
    private Flux<TableEvent<K, V>> events(EventBatch delivery, boolean resumable) {
        String reset = delivery.reset();
        ResumeToken position = delivery.position();
        List<TableEvent<K, V>> before = reset == null ? List.of() : List.of(new TableEvent.Reset<>(reset));
        List<TableEvent<K, V>> after = new ArrayList<>(2);
        if (delivery.ready()) {
            after.add(new TableEvent.Ready<>());
        }
        boolean empty = before.isEmpty() && delivery.changes().isEmpty() && after.isEmpty();
        if (resumable && (position != null || empty)) {
            after.add(new TableEvent.Progress<>(position == null ? "" : position.token()));
        }
        return Flux.concat(
                Flux.fromIterable(before),
                Flux.fromIterable(delivery.changes()).map(this::event),
                Flux.fromIterable(after));
    }

    private TableEvent<K, V> event(SerializedRow change) {
        K key = (K) codec.fullKey(change);
        V value = (V) codec.value(change);
        return value == null ? new TableEvent.Delete<>(key) : new TableEvent.Upsert<>(key, value, change.timestamp());
    }
}
