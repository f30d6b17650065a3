package io.fluxstreams.query.internal.table;

import static io.fluxstreams.query.internal.table.ExposedTable.offEventLoop;

import io.fluxstreams.internal.view.RowFilter;
import io.fluxstreams.internal.view.SerializedRow;
import io.fluxstreams.internal.view.SerializedTable;
import io.fluxstreams.internal.view.SerializedTable.ReadOptions;
import io.fluxstreams.internal.view.SerializedTable.ReadResult;
import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.http.RequestTarget;
import io.fluxstreams.query.internal.http.Response;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongPredicate;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Lookups and scans. A page is gathered whole before it is answered, so a partial one is never sent. */
public final class RowRoutes {
    private static final int DEFAULT_LIMIT = 100;
    private static final int MAX_LIMIT = 10_000;
    private static final long MAX_PAGE_BYTES = 8L << 20;

    /** A row is held as it was read, in a growing buffer of JSON, and in that buffer's copy. */
    private static final int COPIES = 4;

    private final Duration deadline;
    private final ScanBudget budget;

    public RowRoutes(Duration deadline, ScanBudget budget) {
        this.budget = budget;
        this.deadline = deadline;
    }

    public Mono<Response> lookup(ExposedTable exposed, String key, RequestTarget target, Visibility visibility) {
        if (exposed.table.codec().windowed() || exposed.index != null) {
            return scan(exposed, List.of(key), target, visibility);
        }
        ReadOptions readOptions = readOptions(target);
        return exposed.select(List.of(key), target.withoutParameters(), visibility)
                .flatMap(filter -> exposed.table.get(filter, readOptions))
                .flatMap(result -> Mono.justOrEmpty(result.row())
                        .flatMap(row -> offEventLoop(() -> exposed.shown(row, result.stale(), visibility)))
                        .flatMap(json -> json)
                        .map(json -> Response.json(200, json))
                        .switchIfEmpty(Mono.fromSupplier(() -> {
                            String detail =
                                    "Table '" + exposed.table.name() + "' has no row " + Problem.quote(key) + ".";
                            return new Problem(404, detail)
                                    .stale(result.stale())
                                    .response();
                        })));
    }

    public Mono<Response> scan(ExposedTable exposed, List<String> keys, RequestTarget target, Visibility visibility) {
        SerializedTable table = exposed.table;
        ReadOptions readOptions = readOptions(target);
        int limit = target.count("limit", DEFAULT_LIMIT, MAX_LIMIT);
        String cursor = target.text("cursor");
        byte[] after = cursor == null ? null : PageCursor.decode(table.name(), cursor);
        return exposed.select(keys, target, visibility).flatMap(selected -> {
            RowFilter filter = after == null ? selected : selected.after(after);
            boolean oneRow = !table.codec().windowed()
                    && filter.keys() != null
                    && filter.keys().size() == 1;
            if (oneRow) {
                PageBuilder page = new PageBuilder(limit, bytes -> true);
                return collectPage(exposed, table.get(filter, readOptions).flux(), visibility, page)
                        .map(json -> Response.json(200, json));
            }
            // The wait for receipts comes first, so that it holds none of the scans' memory.
            ReadOptions afterWait = new ReadOptions(readOptions.stale(), deadline);
            return table.awaitRows(filter, readOptions)
                    .then(Mono.defer(() -> budget.answer(reservation -> collectPage(
                            exposed,
                            table.scan(filter, visibility.hidesRows() ? MAX_LIMIT : limit + 1, afterWait),
                            visibility,
                            new PageBuilder(
                                    limit,
                                    bytes -> reservation.tryGrowTo(SerializedTable.SCAN_BYTES + COPIES * bytes))))));
        });
    }

    private static Mono<byte[]> collectPage(
            ExposedTable exposed, Flux<ReadResult> results, Visibility visibility, PageBuilder page) {
        return exposed.visible(results.doOnNext(page::recordStaleness).mapNotNull(ReadResult::row), visibility)
                .takeWhile(page::add)
                .then(offEventLoop(() -> page.json(exposed, visibility)));
    }

    private ReadOptions readOptions(RequestTarget target) {
        return new ReadOptions(target.flag("stale", false), deadline, target.receipts("after"));
    }

    /** The rows of one answer. */
    private static final class PageBuilder {
        private final int limit;
        private final LongPredicate fits;
        private final List<SerializedRow> rows = new ArrayList<>();
        private long bytes;
        private boolean more;
        private volatile boolean stale;

        PageBuilder(int limit, LongPredicate fits) {
            this.limit = limit;
            this.fits = fits;
        }

        void recordStaleness(ReadResult result) {
            if (result.stale()) {
                stale = true;
            }
        }

        boolean add(SerializedRow row) {
            more = rows.size() == limit
                    || bytes >= MAX_PAGE_BYTES
                    || (!fits.test(bytes + row.estimatedBytes()) && !rows.isEmpty());
            if (!more) {
                rows.add(row);
                bytes += row.estimatedBytes();
            }
            return !more;
        }

        byte[] json(ExposedTable exposed, Visibility visibility) {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            RowJson.append(out, "{\"rows\":[");
            String separator = "";
            for (SerializedRow row : rows) {
                byte[] json = visibility.dependsOnValues() ? row.value() : exposed.row(row, false);
                if (json != null) {
                    RowJson.append(out, separator);
                    out.writeBytes(json);
                    separator = ",";
                }
            }
            String table = exposed.table.name();
            String next = more
                    ? '"' + PageCursor.encode(table, rows.get(rows.size() - 1).key()) + '"'
                    : "null";
            RowJson.append(out, "],\"next\":" + next + (stale ? ",\"stale\":true}" : "}"));
            return out.toByteArray();
        }
    }
}
