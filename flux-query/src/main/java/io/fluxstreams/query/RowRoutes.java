package io.fluxstreams.query;

import static io.fluxstreams.query.ExposedTable.offLoop;

import io.fluxstreams.internal.view.RowFilter;
import io.fluxstreams.internal.view.SerializedRow;
import io.fluxstreams.internal.view.SerializedTable;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Lookups and scans. A page is gathered whole before it is answered, so a partial one is never sent. */
final class RowRoutes {
    private static final int DEFAULT_LIMIT = 100;
    private static final int MAX_LIMIT = 10_000;
    private static final long MAX_PAGE_BYTES = 8L << 20;

    /** A row is held as it was read, in a growing buffer of JSON, and in that buffer's copy. */
    private static final int COPIES = 4;

    private final Duration deadline;
    private final ScanMemory memory;

    RowRoutes(Duration deadline, ScanMemory memory) {
        this.memory = memory;
        this.deadline = deadline;
    }

    Mono<QueryResponse> lookup(ExposedTable exposed, String key, Target target, Grant grant) {
        if (exposed.table.codec().windowed()) {
            return scan(exposed, List.of(key), target, grant);
        }
        SerializedTable.ReadOptions readOptions = readOptions(target);
        return exposed.select(List.of(key), new Target(target.path(), Map.of()), grant)
                .flatMap(filter -> exposed.table.get(filter, readOptions))
                .flatMap(found -> offLoop(() -> {
                    byte[] row = found.row() == null ? null : exposed.row(found.row(), found.stale());
                    if (row != null) {
                        return QueryResponse.json(200, row);
                    }
                    String detail = "Table '" + exposed.table.name() + "' has no row " + Problem.quote(key) + ".";
                    return new Problem(404, detail).stale(found.stale()).response();
                }));
    }

    Mono<QueryResponse> scan(ExposedTable exposed, List<String> keys, Target target, Grant grant) {
        SerializedTable table = exposed.table;
        SerializedTable.ReadOptions readOptions = readOptions(target);
        int limit = target.count("limit", DEFAULT_LIMIT, MAX_LIMIT);
        String cursor = target.text("cursor");
        byte[] after = cursor == null ? null : PageCursor.decode(table.name(), cursor);
        return exposed.select(keys, target, grant).flatMap(selected -> {
            RowFilter filter = after == null ? selected : selected.after(after);
            boolean oneRow = !table.codec().windowed()
                    && filter.keys() != null
                    && filter.keys().size() == 1;
            if (oneRow) {
                return gather(exposed, table.get(filter, readOptions).flux(), grant, new Gathered(limit, bytes -> true))
                        .map(json -> QueryResponse.json(200, json));
            }
            return memory.answer(share -> gather(
                    exposed,
                    table.scan(filter, grant.dependsOnKey() ? MAX_LIMIT : limit + 1, readOptions),
                    grant,
                    new Gathered(limit, bytes -> share.covers(SerializedTable.SCAN_BYTES + COPIES * bytes))));
        });
    }

    private static Mono<byte[]> gather(
            ExposedTable exposed, Flux<SerializedTable.ReadResult> found, Grant grant, Gathered page) {
        return exposed.visible(found.doOnNext(page::note).mapNotNull(SerializedTable.ReadResult::row), grant)
                .takeWhile(page::add)
                .then(offLoop(() -> page.json(exposed)));
    }

    private SerializedTable.ReadOptions readOptions(Target target) {
        return new SerializedTable.ReadOptions(target.flag("stale", false), deadline);
    }

    /** The rows of one answer. */
    private static final class Gathered {
        private final int limit;
        private final LongPredicate fits;
        private final List<SerializedRow> rows = new ArrayList<>();
        private long bytes;
        private boolean more;
        private volatile boolean stale;

        Gathered(int limit, LongPredicate fits) {
            this.limit = limit;
            this.fits = fits;
        }

        void note(SerializedTable.ReadResult found) {
            if (found.stale()) {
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

        byte[] json(ExposedTable exposed) {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            Json.append(out, "{\"rows\":[");
            String separator = "";
            for (SerializedRow row : rows) {
                byte[] json = exposed.row(row, false);
                if (json != null) {
                    Json.append(out, separator);
                    out.writeBytes(json);
                    separator = ",";
                }
            }
            String next = more
                    ? '"'
                            + PageCursor.encode(
                                    exposed.table.name(),
                                    rows.get(rows.size() - 1).key())
                            + '"'
                    : "null";
            Json.append(out, "],\"next\":" + next + (stale ? ",\"stale\":true}" : "}"));
            return out.toByteArray();
        }
    }
}
