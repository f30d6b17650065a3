package io.fluxstreams.query;

import static io.fluxstreams.query.Problem.badRequest;

import io.fluxstreams.internal.selection.SelectionCriteria;
import io.fluxstreams.internal.view.LogThrottle;
import io.fluxstreams.internal.view.RowCodec;
import io.fluxstreams.internal.view.RowFilter;
import io.fluxstreams.internal.view.SerializedRow;
import io.fluxstreams.internal.view.SerializedTable;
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
final class ExposedTable {
    private static final Logger LOG = LoggerFactory.getLogger(ExposedTable.class);
    private static final int CONCURRENT_KEY_TESTS = 16;

    /** Stands in for a row whose key cannot be read, and so cannot be tested against a grant. */
    private static final SerializedRow UNTESTED = new SerializedRow(new byte[0], null, 0, SerializedRow.NO_OFFSET);

    final SerializedTable table;

    /** One object for all subscribers, since that is what lets a change be encoded once. */
    final Function<SerializedRow, byte[]> eventEncoder = this::event;

    private final RowCodec codec;
    private final KeyParser keys;
    private final Json json;
    private final int maxKeys;
    private final LogThrottle warnings = new LogThrottle();

    ExposedTable(SerializedTable table, Json json, QueryOptions.Values options) {
        this.table = table;
        this.codec = table.codec();
        this.json = json;
        this.keys = new KeyParser(table.name(), codec.keySerde(), options.keyTypes.get(table.name()), options.mapper);
        this.maxKeys = options.maxKeys;
    }

    /** Runs serdes, which may block on a schema registry, anywhere but on a network thread. */
    static <T> Mono<T> offLoop(Callable<T> work) {
        Mono<T> result = Mono.fromCallable(work);
        return Mono.defer(
                () -> Schedulers.isInNonBlockingThread() ? result.subscribeOn(Schedulers.boundedElastic()) : result);
    }

    /** The rows that a request asks for. Fails with 403 if it names a key that it may not see. */
    Mono<RowFilter> select(List<String> named, Target target, Grant grant) {
        return offLoop(() -> criteria(named, target))
                .delayUntil(criteria -> Flux.fromIterable(criteria.keys() == null ? List.of() : criteria.keys())
                        .flatMap(grant::allows, CONCURRENT_KEY_TESTS)
                        .filter(allowed -> !allowed)
                        .concatMap(refused -> Mono.error(
                                new Problem(403, "You may not read that key of table '" + table.name() + "'."))))
                .flatMap(criteria -> offLoop(() -> codec.filter(criteria)))
                .onErrorMap(ClassCastException.class, keys::explain);
    }

    /** Leaves out the rows that a grant does not cover, keeping the order. */
    Flux<SerializedRow> visible(Flux<SerializedRow> rows, Grant grant) {
        return visible(rows, grant, row -> test(row, codec.key(row), grant));
    }

    /** As {@link #visible(Flux, Grant)}, for a stream: a key that cannot be read does not end it. */
    Flux<SerializedRow> visibleChanges(Flux<SerializedRow> changes, Grant grant) {
        return visible(changes, grant, change -> {
            Object key;
            try {
                key = codec.key(change);
            } catch (RuntimeException e) {
                noteUnreadable(e);
                return Mono.just(UNTESTED);
            }
            return Mono.defer(() -> test(change, key, grant)).onErrorMap(error -> {
                LOG.warn("The key test of a subscriber of table '{}' failed", table.name(), error);
                return new Problem(503, "The authorizer could not test a key. Try again.");
            });
        });
    }

    private static Flux<SerializedRow> visible(
            Flux<SerializedRow> rows, Grant grant, Function<SerializedRow, Mono<SerializedRow>> test) {
        return grant.dependsOnKey()
                ? rows.flatMapSequential(
                        row -> offLoop(() -> test.apply(row)).flatMap(verdict -> verdict), CONCURRENT_KEY_TESTS, 1)
                : rows;
    }

    private static Mono<SerializedRow> test(SerializedRow row, Object key, Grant grant) {
        return grant.allows(key).filter(allowed -> allowed).map(allowed -> row);
    }

    /** A row's JSON, or null if its aggregation finishes as null. */
    byte @Nullable [] row(SerializedRow row, boolean stale) {
        Object value = codec.value(row);
        return value == null ? null : json.row(codec.key(row), codec.window(row), value, row.timestamp(), stale);
    }

    @SuppressWarnings("ReferenceEquality")
    private byte[] event(SerializedRow change) {
        if (change != UNTESTED) {
            try {
                Object value = codec.value(change);
                byte[] data = json.row(codec.key(change), codec.window(change), value, change.timestamp(), false);
                return EventText.fields(value == null ? "delete" : "upsert", data);
            } catch (RuntimeException e) {
                noteUnreadable(e);
            }
            try {
                return EventText.fields(
                        "unreadable", json.row(codec.key(change), codec.window(change), null, 0, false));
            } catch (RuntimeException keyToo) {
                noteUnreadable(keyToo);
            }
        }
        return EventText.fields("unreadable", new byte[] {'{', '}'});
    }

    /** Throws if the failure may pass, so that the client comes back for the row. */
    private void noteUnreadable(RuntimeException failure) {
        if (warnings.tryAcquire()) {
            LOG.warn("Subscribers of table '{}' cannot be sent a row", table.name(), failure);
        }
        if (Problem.mayPass(failure)) {
            throw new Problem(503, "A serde of table '" + table.name() + "' cannot read rows just now. Try again.");
        }
    }

    private SelectionCriteria criteria(List<String> named, Target target) {
        if (named.size() > maxKeys) {
            throw badRequest("A request may name " + maxKeys + " keys, and this one names " + named.size()
                    + ". Use a prefix, or several requests.");
        }
        String prefix = target.text("prefix");
        SelectionCriteria criteria = new SelectionCriteria(
                named.isEmpty() ? null : named.stream().map(keys::parse).toList(),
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
