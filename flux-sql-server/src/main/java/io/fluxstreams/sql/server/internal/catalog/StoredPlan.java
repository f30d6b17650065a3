package io.fluxstreams.sql.server.internal.catalog;

import io.fluxstreams.TopologyDescription;
import io.fluxstreams.sql.internal.session.PersistentQuery;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a persistent query stores and writes, as it was planned when its statement ran. A server plans the statement
 * again, and runs the query only if it gets the same.
 *
 * @param version of this record, and of what the planner means by a statement
 * @param application the id of the application that runs it
 * @param erases whether the rows of an earlier query must be deleted from its topic before it starts
 * @param wholeAt for each source topic, the offsets that it must reach before its table can be read
 */
public record StoredPlan(
        int version,
        String id,
        String application,
        Layout layout,
        boolean failsOnBadRecord,
        boolean erases,
        Map<String, List<Long>> wholeAt) {
    public static final int VERSION = 1;

    /**
     * What a plan reads, keeps and writes. A store's name ends in a hash of what it holds.
     *
     * @param topics those that it reads or writes, its repartitions included
     */
    public record Layout(List<String> stores, List<String> topics, List<StoredSource> sources, StoredSource result) {
        public static Layout of(PersistentQuery query) {
            List<TopologyDescription.Operator> operators = query.topology().describe().stages().stream()
                    .flatMap(stage -> stage.operators().stream())
                    .toList();
            return new Layout(
                    sorted(operators.stream().flatMap(operator -> operator.stores().stream())),
                    sorted(operators.stream()
                            .flatMap(operator -> Stream.concat(
                                    Stream.ofNullable(operator.reads()), Stream.ofNullable(operator.writes())))),
                    query.plan().sources().stream()
                            .map(StoredSource::of)
                            .distinct()
                            .sorted(Comparator.comparing(StoredSource::name))
                            .toList(),
                    StoredSource.of(query.sink()));
        }

        public boolean hasStateOf(Layout other) {
            return stores.equals(other.stores) && topics.equals(other.topics);
        }

        private static List<String> sorted(Stream<String> names) {
            return names.distinct().sorted().toList();
        }
    }

    /** The plan, once its table is whole. */
    StoredPlan filled() {
        return new StoredPlan(version, id, application, layout, failsOnBadRecord, erases, Map.of());
    }

    /** Why the query must not run as it has now been planned, or null if it may. */
    @Nullable
    String mismatch(PersistentQuery planned) {
        if (version != VERSION) {
            return "The query " + id + " has a stored plan of version " + version + ", and this release runs " + VERSION
                    + ". Upgrade this server.";
        }
        Layout now = Layout.of(planned);
        List<Object> stored = List.of(layout.stores, layout.topics, layout.sources, layout.result);
        List<Object> found = List.of(now.stores, now.topics, now.sources, now.result);
        int part = Arrays.mismatch(stored.toArray(), found.toArray());
        return part < 0
                ? null
                : "The query " + id + " was stored with " + stored.get(part) + ", but this server plans it with "
                        + found.get(part)
                        + ". It is not run on other state. Go back to the release and the functions that made it, or"
                        + " drop it and create it again.";
    }
}
