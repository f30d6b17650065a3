package io.fluxstreams.sql.server.internal.catalog;

import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.plan.StateNames;
import io.fluxstreams.sql.internal.session.PersistentQuery;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A persistent query of the catalog.
 *
 * @param erasing whether it waits for an earlier query's rows to be deleted from its topic
 * @param refusal why this server must not run it
 */
public record Deployment(
        PersistentQuery query,
        StoredPlan plan,
        boolean paused,
        boolean erasing,
        @Nullable String refusal) {
    public String id() {
        return plan.id();
    }

    public String application() {
        return plan.application();
    }

    /** How the ids of its Kafka clients begin. A replacement that keeps the application has others. */
    public String clientPrefix() {
        return application() + "-" + StateNames.hash(query.definition() + plan.failsOnBadRecord()) + "-";
    }

    public List<String> sourceTopics() {
        return topicsOf(query.plan().sources().stream());
    }

    public static List<String> topicsOf(Stream<Source> sources) {
        return sources.flatMap(source -> Stream.ofNullable(source.topic()))
                .distinct()
                .toList();
    }

    Deployment pausing(boolean now) {
        return new Deployment(query, plan, now, erasing, refusal);
    }

    Deployment filled() {
        return new Deployment(query, plan.filled(), paused, erasing, refusal);
    }

    Deployment erased() {
        return new Deployment(query, plan, paused, false, refusal);
    }
}
