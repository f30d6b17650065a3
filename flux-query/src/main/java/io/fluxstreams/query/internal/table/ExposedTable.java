package io.fluxstreams.query.internal.table;

import static io.fluxstreams.query.internal.http.Problem.badRequest;

import io.fluxstreams.internal.selection.SelectionCriteria;
import io.fluxstreams.internal.store.IndexKeys;
import io.fluxstreams.internal.view.LogThrottle;
import io.fluxstreams.internal.view.RowCodec;
import io.fluxstreams.internal.view.RowFilter;
import io.fluxstreams.internal.view.SerializedRow;
import io.fluxstreams.internal.view.SerializedTable;
import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.http.RequestTarget;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A table as HTTP clients see it: which rows a request selects and may see, and their JSON. */
public final class ExposedTable {
    private static final Logger LOG = LoggerFactory.getLogger(ExposedTable.class);
    static final int CONCURRENT_TESTS = 16;

    /** Replaces a row whose key cannot be deserialized, and so cannot be authorized. */
    private static final SerializedRow UNREADABLE_KEY =
            new SerializedRow(new byte[0], null, 0, SerializedRow.NO_OFFSET);

    public final SerializedTable table;

    /** Null unless the table is a secondary index. */
    public final @Nullable IndexAccess index;

    /** All subscribers use this one object, because cached encodings are keyed by its identity. */
    final Function<SerializedRow, byte[]> eventEncoder = this::event;

    private final RowCodec codec;
    private final KeyParser keys;
    private final RowJson json;
    private final int maxKeys;
    private final LogThrottle warnings = new LogThrottle();

    public ExposedTable(SerializedTable table, KeyParser keys, RowJson json, int maxKeys) {
        this.table = table;
        this.codec = table.codec();
        IndexKeys<Object, Object, Object> indexKeys = codec.index();
        this.index = indexKeys == null ? null : new IndexAccess(table.name(), indexKeys);
        this.json = json;
        this.keys = keys;
        this.maxKeys = maxKeys;
    }

    /** Runs serdes, which may block on a schema registry, anywhere but on a network thread. */
    public static <T> Mono<T> offEventLoop(Callable<T> work) {
        Mono<T> result = Mono.fromCallable(work);
        return Mono.defer(
                () -> Schedulers.isInNonBlockingThread() ? result.subscribeOn(Schedulers.boundedElastic()) : result);
    }

    /** The rows that a request asks for. Fails with 403 if it names a key that it may not see. */
    public Mono<RowFilter> select(List<String> keyTexts, RequestTarget target, Visibility visibility) {
        return offEventLoop(() -> criteria(keyTexts, target))
                .delayUntil(criteria -> Flux.fromIterable(criteria.keys() == null ? List.of() : criteria.keys())
                        .flatMap(visibility::allows, CONCURRENT_TESTS)
                        .filter(allowed -> !allowed)
                        .concatMap(refused -> Mono.error(
                                new Problem(403, "You may not read that key of table '" + table.name() + "'."))))
                .flatMap(criteria -> offEventLoop(() -> codec.filter(criteria)))
                .onErrorMap(ClassCastException.class, keys::explain);
    }

    /**
     * Drops the rows that the caller may not see, keeping the order. If that depends on values, each row that is left
     * is a new one whose value is its whole JSON, so that nothing later handles what was masked.
     */
    Flux<SerializedRow> visible(Flux<SerializedRow> rows, Visibility visibility) {
        return visible(
                rows,
                visibility,
                row -> visibility.dependsOnValues()
                        ? shown(row, false, visibility).map(text -> withValue(row, text))
                        : test(row, codec.key(row), visibility));
    }

    /** Emits the JSON that the caller may see of a row, if any. Call it off the event loop. */
    Mono<byte[]> shown(SerializedRow row, boolean stale, Visibility visibility) {
        if (!visibility.dependsOnValues()) {
            return Mono.justOrEmpty(row(row, stale));
        }
        Object value = codec.value(row);
        return value == null ? Mono.empty() : json(row, visibility.show(codec.key(row), value), stale);
    }

    /** Emits what a change is to a subscriber whose grant depends on values. Call it off the event loop. */
    Mono<MaskedChanges.Verdict> judge(SerializedRow change, Visibility visibility) {
        Mono<MaskedChanges.Verdict> unreadable = Mono.just(new MaskedChanges.Verdict(change, "unreadable", null));
        Mono<?> shown;
        try {
            Object value = codec.value(change);
            shown = value == null ? Mono.empty() : visibility.show(codec.key(change), value);
        } catch (RuntimeException e) {
            onUnreadable(e);
            return unreadable;
        }
        return json(change, shown.onErrorMap(error -> authorizerFailed("row", error)), false)
                .map(text -> new MaskedChanges.Verdict(change, "upsert", text))
                .onErrorResume(RuntimeException.class, e -> {
                    if (e instanceof Problem) {
                        return Mono.error(e);
                    }
                    onUnreadable(e);
                    return unreadable;
                })
                .defaultIfEmpty(new MaskedChanges.Verdict(change, "delete", null));
    }

    /** The JSON of a row's key and window. */
    byte[] keyJson(SerializedRow row) {
        return json.row(codec.key(row), codec.window(row), null, 0, false);
    }

    static SerializedRow withValue(SerializedRow row, byte[] value) {
        return new SerializedRow(row.key(), value, row.timestamp(), SerializedRow.NO_OFFSET);
    }

    private Mono<byte[]> json(SerializedRow row, Mono<?> shown, boolean stale) {
        return shown.flatMap(value ->
                offEventLoop(() -> json.row(codec.key(row), codec.window(row), value, row.timestamp(), stale)));
    }

    private Problem authorizerFailed(String what, Throwable error) {
        LOG.warn("The grant of a subscriber of table '{}' failed", table.name(), error);
        return new Problem(503, "The authorizer could not test a " + what + ". Try again.");
    }

    /** Drops the changes whose keys the caller may not see. A key that cannot be read does not end the stream. */
    Flux<SerializedRow> visibleChanges(Flux<SerializedRow> changes, Visibility visibility) {
        return visible(changes, visibility, change -> {
            Object key;
            try {
                key = codec.key(change);
            } catch (RuntimeException e) {
                onUnreadable(e);
                return Mono.just(UNREADABLE_KEY);
            }
            return Mono.defer(() -> test(change, key, visibility)).onErrorMap(error -> authorizerFailed("key", error));
        });
    }

    private static Flux<SerializedRow> visible(
            Flux<SerializedRow> rows, Visibility visibility, Function<SerializedRow, Mono<SerializedRow>> test) {
        return visibility.hidesRows()
                ? rows.flatMapSequential(
                        row -> offEventLoop(() -> test.apply(row)).flatMap(verdict -> verdict), CONCURRENT_TESTS, 1)
                : rows;
    }

    private static Mono<SerializedRow> test(SerializedRow row, Object key, Visibility visibility) {
        return visibility.allows(key).filter(allowed -> allowed).map(allowed -> row);
    }

    /** A row's JSON, or null if its aggregation finishes as null. */
    byte @Nullable [] row(SerializedRow row, boolean stale) {
        Object value = codec.value(row);
        return value == null ? null : json.row(codec.key(row), codec.window(row), value, row.timestamp(), stale);
    }

    @SuppressWarnings("ReferenceEquality")
    private byte[] event(SerializedRow change) {
        if (change != UNREADABLE_KEY) {
            try {
                Object value = codec.value(change);
                byte[] data = json.row(codec.key(change), codec.window(change), value, change.timestamp(), false);
                return EventEncoder.fields(value == null ? "delete" : "upsert", data);
            } catch (RuntimeException e) {
                onUnreadable(e);
            }
            try {
                return EventEncoder.fields("unreadable", keyJson(change));
            } catch (RuntimeException keyToo) {
                onUnreadable(keyToo);
            }
        }
        return EventEncoder.fields("unreadable", new byte[] {'{', '}'});
    }

    /** Logs the failure. Throws if it is retriable, so that the client reconnects and gets the row. */
    private void onUnreadable(RuntimeException failure) {
        if (warnings.tryAcquire()) {
            LOG.warn("Subscribers of table '{}' cannot be sent a row", table.name(), failure);
        }
        if (Problem.isRetriable(failure)) {
            throw new Problem(503, "A serde of table '" + table.name() + "' cannot read rows just now. Try again.");
        }
    }

    private SelectionCriteria criteria(List<String> keyTexts, RequestTarget target) {
        if (keyTexts.size() > maxKeys) {
            throw badRequest("A request may name " + maxKeys + " keys, and this one names " + keyTexts.size()
                    + ". Use a prefix, or several requests.");
        }
        String prefix = target.text("prefix");
        SelectionCriteria criteria = new SelectionCriteria(
                keyTexts.isEmpty() ? null : keyTexts.stream().map(keys::parse).toList(),
                prefix == null ? null : keys.parsePrefix(prefix),
                bound(target.text("from")),
                bound(target.text("to")),
                target.time("since"),
                target.time("until"));
        if (!codec.windowed() && criteria.hasWindowBounds()) {
            throw badRequest("Table '" + table.name() + "' has no windows. Leave out since and until.");
        }
        return criteria;
    }

    private @Nullable Object bound(@Nullable String text) {
        return text == null ? null : keys.parse(text);
    }
}
