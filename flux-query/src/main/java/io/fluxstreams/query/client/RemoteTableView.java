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
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SynchronousSink;
import tools.jackson.databind.JsonNode;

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
        return Flux.defer(() -> {
            String route = "changes?" + format.query(criteria) + receipts() + "snapshot=" + watch.snapshot();
            AtomicReference<String> token = new AtomicReference<>(watch.token());
            AtomicInteger failures = new AtomicInteger();
            Flux<EventParser.Event> connection = Flux.defer(() -> {
                EventParser parser = new EventParser();
                return client.stream(route, requireNonNull(token.get()))
                        .concatMap(bytes -> Flux.fromIterable(parser.feed(bytes)), 0)
                        .handle(this::failOnErrorEvent);
            });
            // A token is saved only when its event is emitted, so an event lost in a failure is requested again.
            Flux<EventParser.Event> events = connection
                    .doOnNext(event -> token.updateAndGet(kept -> event.id() != null ? event.id() : kept))
                    // Only "ready" resets the backoff, or a snapshot that always fails would be retried without a
                    // pause.
                    .doOnNext(event -> {
                        if (event.name().equals("ready")) {
                            failures.set(0);
                        }
                    })
                    .retryWhen(FailoverClient.backOff(failures));
            return (options.after().isEmpty() ? events : client.firstWithin(options.deadline(), events))
                    .concatMapIterable(event -> events(event, watch.resumable()), 1);
        });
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

    /** A row that cannot be read ends the subscription, as it does one in the application itself. */
    private void failOnErrorEvent(EventParser.Event event, SynchronousSink<EventParser.Event> sink) {
        switch (event.name()) {
            case "unreadable" ->
                sink.error(new QueryException(
                        500,
                        "Table '" + name() + "' has a row that the server cannot read: " + event.data()
                                + ". See the server's log."));
            case "failure" -> {
                JsonNode problem = FailoverClient.JSON.readTree(event.data());
                sink.error(FailoverClient.toException(
                        problem.path("status").asInt(500),
                        "The subscription to table '" + name() + "' failed: "
                                + problem.path("detail").asString("")));
            }
            default -> sink.next(event);
        }
    }

    private List<TableEvent<K, V>> events(EventParser.Event event, boolean resumable) {
        List<TableEvent<K, V>> events = new ArrayList<>(2);
        JsonNode data = FailoverClient.JSON.readTree(event.data());
        switch (event.name()) {
            case "upsert" -> {
                Row<K, V> row = format.row(data, false);
                events.add(new TableEvent.Upsert<>(row.key(), row.value(), row.timestamp()));
            }
            case "delete" -> events.add(new TableEvent.Delete<>(format.key(data)));
            case "reset" ->
                events.add(new TableEvent.Reset<>(data.path("reason").asString()));
            case "ready" -> events.add(new TableEvent.Ready<>());
            default -> {}
        }
        String id = event.id() == null ? "" : event.id();
        if (resumable && (!id.isEmpty() || events.isEmpty())) {
            events.add(new TableEvent.Progress<>(id));
        }
        return events;
    }
}
