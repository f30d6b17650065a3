package io.fluxstreams.view;

import io.fluxstreams.record.Receipt;
import java.time.Duration;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The committed rows of a table. No method blocks, and nothing is read before subscription.
 *
 * <p>With a query server on every instance, a view answers for the whole table. Without one it reads this instance's
 * partitions, and fails with a {@link TableUnavailableException} where it would need another's. A read waits for a
 * start, a rebalance or a restore until its {@linkplain #withDeadline deadline}. A row that cannot be read is never
 * reported as absent, nor a partial scan as complete.
 *
 * <p>Only Flux Streams implements it, and may add methods. A test gets one from the {@code TestDriver}.
 *
 * @param <K> the type of the keys, which is {@code Windowed<...>} for a windowed table
 * @param <V> the type of the values
 */
public interface TableView<K, V> {
    /** Returns the table's name. */
    String name();

    /** Emits the value of a key, or completes empty if it has none. */
    default Mono<V> get(K key) {
        return row(key).map(Row::value);
    }

    /** Emits the row of a key, or completes empty if it has none. */
    Mono<Row<K, V>> row(K key);

    /** Scans the whole table. */
    default Flux<Row<K, V>> scan() {
        return scan(Selection.all());
    }

    /**
     * Emits the selected rows in the order of their serialized keys, then of their windows. Rows are read a page at a
     * time, on demand, so a slow scan holds nothing open and goes on through a rebalance. It is not a snapshot: a row
     * that is written meanwhile may show either way.
     */
    Flux<Row<K, V>> scan(Selection<K> selection);

    /** Subscribes to the whole table, beginning with its current rows. */
    default Flux<TableEvent<K, V>> subscribe() {
        return subscribe(Watch.of(Selection.all()));
    }

    /**
     * Emits the selected rows and then every later change, with no gap, until the application stops. Applying the events
     * to a map gives exactly the table. A key's values never go backwards; a subscriber that falls behind skips
     * intermediate values, never the last, and holds up nothing. If the application fails, so does the subscription.
     *
     * <p>Like any {@code Flux}, the result does nothing until it is itself subscribed to.
     */
    Flux<TableEvent<K, V>> subscribe(Watch<K> watch);

    /**
     * Emits where a key belongs, for callers that bring a transport of their own. That is by the partitioner that the
     * table's topic declares, or else by Kafka's default one.
     */
    Mono<Location> locate(K key);

    /**
     * Returns a view that reads your own write: its lookups, scans and subscriptions first wait until the record has
     * taken effect in this table, on whichever instances. Call it again to wait for several records.
     *
     * <pre>{@code
     * app.send(payments, id, payment).flatMap(receipt -> balances.after(receipt).get(account));
     * }</pre>
     *
     * <p>A record that was filtered out, skipped or dead-lettered has taken effect too. A read that reaches its
     * {@linkplain #withDeadline deadline} first fails with a {@link TableUnavailableException}. It fails at once if the
     * record's topic does not feed this table, or does so through an operator that waits for time to pass. No standby
     * answers this view.
     */
    default TableView<K, V> after(Receipt receipt) {
        throw new UnsupportedOperationException("This view cannot wait for a receipt. Use one that Flux Streams made.");
    }

    /** Returns a view whose lookups and scans may be answered by a standby copy. Such rows are {@link Row#stale}. */
    TableView<K, V> allowingStale();

    /** Returns a view whose lookups and scans wait this long for a partition, instead of 5 seconds (15 in a client). */
    TableView<K, V> withDeadline(Duration deadline);
}
