package io.fluxstreams.internal.view;

import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.store.ViewSpec;
import io.fluxstreams.view.TableUnavailableException;
import io.fluxstreams.view.TableView;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** The views of one application. It may be used before the application starts. Thread-safe; no method blocks. */
public final class TableViews implements AutoCloseable {
    public static final long DEFAULT_MEMORY = 64L << 20;
    public static final int DEFAULT_READERS = 4;

    private final Tables tables;
    private final QueryRouter router;
    private final ReceiptTracker tracker;
    private final SubscriptionBudget budget = new SubscriptionBudget();
    private final Map<String, SerializedTable> byName = new ConcurrentHashMap<>();
    private final Sinks.Empty<Void> closed = Sinks.empty();

    public TableViews(Tables tables) {
        this.tables = tables;
        this.router = new QueryRouter(tables);
        this.tracker = new ReceiptTracker(tables);
    }

    public <K, V> TableView<K, V> view(TableSpec<?, ?, ?> spec) {
        return view(ViewSpec.of(spec));
    }

    public <K, V> TableView<K, V> view(ViewSpec spec) {
        return new TypedTableView<>(table(spec), tables.scheduler(), SerializedTable.ReadOptions.DEFAULT);
    }

    public SerializedTable table(ViewSpec spec) {
        return byName.computeIfAbsent(
                spec.name(), name -> new SerializedTable(spec, tables, router, tracker, budget, closed.asMono()));
    }

    /** Lets every view read other instances' partitions, until the result is disposed. */
    public Disposable attach(PeerTransport transport) {
        router.attach(transport);
        return () -> router.detach(transport);
    }

    /** Answers another instance from a local replica, or fails at once. */
    public Mono<Page> readLocal(Page.Request request) {
        return router.readLocal(request);
    }

    /** Sets what all subscriptions together may use. */
    public void limit(long memoryBytes, int catchUpReaders) {
        budget.limit(memoryBytes, catchUpReaders);
    }

    /** From now on, changes that wake many subscribers are followed by a pause of up to a second, which conflates the next. */
    public void paceSubscriptions() {
        budget.pace();
    }

    /** Like {@link #close}, but subscriptions fail with the cause of the application's failure. */
    public void fail(Throwable cause) {
        router.close();
        closed.tryEmitError(new TableUnavailableException(
                TableUnavailableException.Reason.STOPPED, "The application has failed: " + cause.getMessage(), cause));
    }

    /** Completes every subscription, and fails every later read. */
    @Override
    public void close() {
        router.close();
        closed.tryEmitEmpty();
    }
}
