package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.lineage.StoreChange;
import java.util.List;

/**
 * What a start would do with an application's state.
 *
 * @param problems every reason to refuse it
 * @param acceptedLosses what would be such a reason, but for the user's consent
 * @param warnings what could not be checked
 */
public record Findings(
        List<StoreChange> stores, List<String> problems, List<String> acceptedLosses, List<String> warnings) {}
