package io.fluxstreams.internal.plan;

import io.fluxstreams.internal.store.TableSpec;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** What a runtime needs of a topology before it knows the partition counts. */
public interface LogicalPlan {
    /** The source topics with fixed names, those of global tables included. */
    Set<String> sourceTopics();

    /** The patterns that sources read by. With any, the plan changes as topics come and go. */
    List<Pattern> sourcePatterns();

    /** Every table that can be queried. */
    List<TableSpec<?, ?, ?>> tables();

    /**
     * Cuts the graph into stages.
     *
     * @param topics the partition count of every source topic, and of any others that a pattern could match
     * @throws FluxStreamsException if a source topic is missing, or the counts do not fit the topology
     */
    Plan plan(String applicationId, Map<String, Integer> topics);
}
