package io.fluxstreams.query.client;

import io.fluxstreams.internal.selection.SelectionCriteria;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableView;
import io.fluxstreams.view.Watch;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Several tables to follow on one connection, with one resume token. Immutable.
 *
 * <pre>{@code
 * client.subscribe(MultiWatch.of(orders, Watch.of(Selection.key(id))).and(totals).resumeFrom(lastToken));
 * }</pre>
 *
 * @see QueryClient#subscribe
 */
public final class MultiWatch {
    private record Part<K, V>(RemoteTableView<K, V> view, Watch<K> watch) {
        String query() {
            String name = RowFormat.escape(view.name());
            return "table=" + name + "&" + name + "." + view.query(watch).replace("&", "&" + name + ".");
        }
    }

    private final Map<String, Part<?, ?>> parts;
    private final String token;

    private MultiWatch(Map<String, Part<?, ?>> parts, String token) {
        this.parts = parts;
        this.token = token;
    }

    /** Follows the whole of a table. */
    public static <K> MultiWatch of(TableView<K, ?> table) {
        return of(table, Watch.of(Selection.all()));
    }

    /** Follows some rows of a table. See {@link #and(TableView, Watch)}. */
    public static <K> MultiWatch of(TableView<K, ?> table, Watch<K> watch) {
        return new MultiWatch(Map.of(), "").and(table, watch);
    }

    /** Also follows the whole of this table. */
    public <K> MultiWatch and(TableView<K, ?> table) {
        return and(table, Watch.of(Selection.all()));
    }

    /**
     * Also follows some rows of this table, after the receipts of its view if it has any.
     *
     * @throws IllegalArgumentException if the view is not a {@link QueryClient}'s, the table is already followed, or the
     *     watch has a token or selects no key
     */
    public <K> MultiWatch and(TableView<K, ?> table, Watch<K> watch) {
        if (!(table instanceof RemoteTableView<K, ?> remote)) {
            throw refusal(table, "is not a view of a QueryClient. Get one from QueryClient.table.");
        } else if (parts.containsKey(table.name())) {
            throw refusal(table, "is given twice. Give it once, with a selection that covers both.");
        } else if (!watch.token().isEmpty()) {
            throw refusal(table, "has a token of its own. Pass the token of all to MultiWatch.resumeFrom.");
        } else if (remote.format().selectsNothing(SelectionCriteria.of(watch.selection()))) {
            throw refusal(table, "has a selection of no keys. Leave the table out.");
        }
        Map<String, Part<?, ?>> more = new LinkedHashMap<>(parts);
        more.put(table.name(), new Part<>(remote, watch));
        return new MultiWatch(more, token);
    }

    /**
     * Continues from the {@linkplain MultiEvent#token token} of a subscription to the same tables in the same order. Null
     * or an empty token begins afresh. A table for which the token is of no use gets a reset and a snapshot.
     */
    public MultiWatch resumeFrom(@Nullable String token) {
        return new MultiWatch(parts, token == null ? "" : token);
    }

    Set<String> names() {
        return parts.keySet();
    }

    String token() {
        return token;
    }

    String query() {
        return parts.values().stream().map(Part::query).collect(Collectors.joining("&"));
    }

    @Nullable
    Duration waitLimit() {
        return parts.values().stream()
                .flatMap(part -> Stream.ofNullable(part.view().waitLimit()))
                .max(Comparator.naturalOrder())
                .orElse(null);
    }

    MultiEvent decode(EventParser.Event event) {
        JsonNode data = FailoverClient.JSON.readTree(event.data());
        String table = data.path("table").asString("");
        Part<?, ?> part = parts.get(table);
        return new MultiEvent(table, part == null ? null : part.view().format().event(event.name(), data), event.id());
    }

    private static IllegalArgumentException refusal(TableView<?, ?> table, String problem) {
        return new IllegalArgumentException("Table '" + table.name() + "' " + problem);
    }
}
