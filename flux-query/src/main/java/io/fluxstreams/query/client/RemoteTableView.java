package io.fluxstreams.query.client;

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
import io.fluxstreams.window.Windowed;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A view of another application's table, over HTTP. */
record RemoteTableView<K, V>(FailoverClient client, RowFormat<K, V> format, ReadOptions options)
        implements TableView<K, V> {
    private static final int PAGE_ROWS = 1_000;

    @Override
    public String name() {
        return format.table();
    }

    @Override
    public Mono<Row<K, V>> row(K key) {
        if (requireNonNull(key, "key") instanceof Windowed<?> wanted) {
            long start = wanted.window().start();
            return rows(format.parameter("key", wanted.key()) + "since=" + start + "&until=" + (start + 1) + "&")
                    .filter(row -> ((Windowed<?>) row.key()).window().equals(wanted.window()))
                    .singleOrEmpty();
        }
        return rows(format.parameter("key", key)).singleOrEmpty();
    }

    @Override
    public Flux<Row<K, V>> scan(Selection<K> selection) {
        SelectionCriteria criteria = SelectionCriteria.of(selection);
        return Flux.defer(() -> format.selectsNothing(criteria) ? Flux.empty() : rows(format.query(criteria)));
    }

    @Override
    public Flux<TableEvent<K, V>> subscribe(Watch<K> watch) {
        SelectionCriteria criteria = SelectionCriteria.of(watch.selection());
        if (format.selectsNothing(criteria)) {
            return Flux.<TableEvent<K, V>>just(new TableEvent.Reset<>("initial"), new TableEvent.Ready<>())
                    .concatWith(Flux.never());
        }
        return Flux.defer(() -> client.follow("changes?" + query(watch), watch.token(), waitLimit()))
                .concatMapIterable(event -> events(event, watch.resumable()), 1);
    }

    /** The parameters of a subscription, but for its token. */
    String query(Watch<K> watch) {
        return format.query(SelectionCriteria.of(watch.selection())) + receipts() + "snapshot=" + watch.snapshot();
    }

    /** How long a subscription may take to begin; null if it has no receipt, and so no limit. */
    @Nullable
    Duration waitLimit() {
        return options.after().isEmpty() ? null : options.deadline();
    }

    @Override
    public Mono<Location> locate(K key) {
        Object bare = requireNonNull(key, "key") instanceof Windowed<?> windowed ? windowed.key() : key;
        return client.get("location?" + format.parameter("key", bare), options.deadline())
                .map(json -> FailoverClient.JSON.treeToValue(json, Location.class));
    }

    @Override
    public TableView<K, V> allowingStale() {
        return new RemoteTableView<>(client, format, options.allowingStale());
    }

    @Override
    public TableView<K, V> withDeadline(Duration deadline) {
        return new RemoteTableView<>(client, format, options.withDeadline(deadline));
    }

    @Override
    public TableView<K, V> after(Receipt receipt) {
        return new RemoteTableView<>(client, format, options.after(requireNonNull(receipt, "receipt")));
    }

    /** The parameters of the receipts, each followed by an ampersand. */
    private String receipts() {
        return options.after().stream()
                .map(each -> "after=" + each.token() + "&")
                .collect(Collectors.joining());
    }

    private Flux<Row<K, V>> rows(String query) {
        String route = "rows?" + query + "limit=" + PAGE_ROWS + "&stale=" + options.stale() + "&cursor=";
        return Flux.defer(() -> {
            AtomicReference<@Nullable String> cursor = new AtomicReference<>("");
            return Mono.defer(() -> client.get(
                            route + cursor.get() + ("".equals(cursor.get()) ? "&" + receipts() : ""),
                            options.deadline()))
                    .flatMapMany(page -> {
                        cursor.set(page.path("next").stringValue(null));
                        boolean fromStandby = page.path("stale").asBoolean(false);
                        return Flux.fromIterable(page.path("rows")).map(row -> format.row(row, fromStandby));
                    })
                    .repeat(() -> cursor.get() != null);
        });
    }

    private List<TableEvent<K, V>> events(EventParser.Event event, boolean resumable) {
        List<TableEvent<K, V>> events = new ArrayList<>(2);
        Optional.ofNullable(format.event(event.name(), FailoverClient.JSON.readTree(event.data())))
                .ifPresent(events::add);
        String id = event.id() == null ? "" : event.id();
        if (resumable && (!id.isEmpty() || events.isEmpty())) {
            events.add(new TableEvent.Progress<>(id));
        }
        return events;
    }
}
