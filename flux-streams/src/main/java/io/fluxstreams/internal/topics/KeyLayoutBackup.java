package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.lineage.KeyLayouts;
import io.fluxstreams.internal.plan.Plan;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records the {@link KeyLayouts} of serdes that did not know their schema at the start, as soon as they do. Thread-safe. */
final class KeyLayoutBackup {
    private static final Logger LOG = LoggerFactory.getLogger(KeyLayoutBackup.class);

    private final AdminCalls cluster;
    private final Plan plan;
    private KeyLayouts seen = KeyLayouts.NONE;
    private boolean complete;

    KeyLayoutBackup(AdminCalls cluster, Plan plan, boolean complete) {
        this.cluster = cluster;
        this.plan = plan;
        this.complete = complete;
    }

    synchronized void update() {
        if (complete) {
            return;
        }
        KeyLayouts.Comparison own = KeyLayouts.NONE.compare(plan, store -> true);
        if (!own.merged().equals(seen)) {
            // Another instance may have recorded more meanwhile.
            KeyLayouts.Comparison all =
                    new ClusterSnapshot(cluster).keyLayouts().compare(plan, store -> true);
            all.refusals().forEach(refusal -> LOG.error("The next start will be refused. {}", refusal.describe()));
            Manifest.write(
                    cluster,
                    List.of(Manifest.toRecord(
                            plan.applicationId(),
                            Manifest.Note.KEYS,
                            all.merged().text())),
                    Map.of());
            seen = own.merged();
        }
        complete = own.complete();
    }
}
