package io.fluxstreams;

import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.lineage.StoreChange;
import io.fluxstreams.internal.topics.ClusterAdmin;
import io.fluxstreams.internal.topics.Findings;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * What starting a topology would do with the state that its application has on the brokers. Immutable.
 *
 * <pre>{@code
 * DeploymentCheck check = DeploymentCheck.of(topology, settings).block();
 * }</pre>
 *
 * <p>A start makes the same checks before it changes anything. The answer is for the present moment: some changes are
 * refused only while the previous version runs, or while records are unread.
 */
public final class DeploymentCheck {
    /** What becomes of a store. A later release may add to these. */
    public enum Action {
        /** It goes on with the rows that it has. */
        KEPT,
        /** It takes in only the input from now on. */
        STARTED,
        /** It is made whole from its topic or from the tables that it derives from. */
        FILLED,
        /** Each of its rows is converted to the next revision. */
        MIGRATED,
        /** The topology no longer has it. Its changelog stays on the brokers. */
        ABANDONED,
        /** It cannot be kept or made whole, so the start is refused. */
        REFUSED
    }

    /**
     * One store's part in a deployment.
     *
     * @param store the name of a table or other store
     * @param action what becomes of it
     * @param reason why, for people
     */
    public record Change(String store, Action action, String reason) {
        @Override
        public String toString() {
            return action.name().toLowerCase(Locale.ROOT) + " " + store + ": " + reason;
        }
    }

    private final Findings findings;

    private DeploymentCheck(Findings findings) {
        this.findings = findings;
    }

    /**
     * Asks the brokers on subscription, with the application's own settings and rights, and changes nothing. Fails with
     * a {@link io.fluxstreams.error.FluxStreamsException} if they cannot tell. A refusal is no failure.
     */
    public static Mono<DeploymentCheck> of(Topology topology, Settings settings) {
        Objects.requireNonNull(topology, "topology");
        Objects.requireNonNull(settings, "settings");
        return Mono.fromCallable(() -> {
                    try (ClusterAdmin admin = ClusterAdmin.connect(EngineConfig.of(settings))) {
                        return new DeploymentCheck(admin.check(topology.graph));
                    }
                })
                .subscribeOn(Schedulers.boundedElastic());
    }

    /** Every store of the topology and of the deployed application, by name. Empty if the sources do not fit the topology. */
    public List<Change> changes() {
        return findings.stores().stream().map(DeploymentCheck::change).toList();
    }

    /** Every reason why a start would be refused, each with its remedy. Empty if it would go ahead. */
    public List<String> refusals() {
        return findings.problems();
    }

    /** A line for each change, each loss that the settings accept, each warning, and each refusal. */
    @Override
    public String toString() {
        StringBuilder text = new StringBuilder();
        changes().forEach(change -> text.append(change).append('\n'));
        findings.acceptedLosses()
                .forEach(loss -> text.append("Accepted loss: ").append(loss).append('\n'));
        findings.warnings()
                .forEach(warning -> text.append("Warning: ").append(warning).append('\n'));
        refusals().forEach(refusal -> text.append("Refused: ").append(refusal).append('\n'));
        return text.append(refusals().isEmpty() ? "A start would go ahead.\n" : "A start would be refused.\n")
                .toString();
    }

    private static Change change(StoreChange change) {
        Action action = switch (change.action()) {
            case KEPT -> Action.KEPT;
            case STARTED -> Action.STARTED;
            case FILLED -> Action.FILLED;
            case MIGRATED -> Action.MIGRATED;
            case ABANDONED -> Action.ABANDONED;
            case REFUSED -> Action.REFUSED;
        };
        return new Change(change.store(), action, change.reason());
    }
}
