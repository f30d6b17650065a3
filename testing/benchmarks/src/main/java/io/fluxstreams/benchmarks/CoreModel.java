package io.fluxstreams.benchmarks;

import io.fluxstreams.benchmarks.Run.Result;
import io.fluxstreams.benchmarks.ThreadTimes.Role;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/**
 * A model, and no measurement, of how far one instance gains from more cores. All work spreads over the cores, except that
 * a lane has only one thread in each of three roles. The model ignores the brokers, the network, and waiting of any kind.
 */
final class CoreModel {
    private static final int CORES = 16;
    private static final int LANES = 4;

    private CoreModel() {}

    /** Adds the medians of what the threads took for a record, and what follows from them. */
    static void describe(ObjectNode line, Side side, List<Result> runs) {
        if (runs.stream().anyMatch(run -> run.threadNanos().isEmpty())) {
            return;
        }
        for (Role role : Role.values()) {
            if (runs.get(0).threadNanos().containsKey(role)) {
                line.put(side + "_" + role + "_ns", Math.round(median(runs, run -> nanos(run, role))));
            }
        }
        line.put(side + "_lane_cap_per_s", Math.round(1e9 / median(runs, CoreModel::busiestThread)));
        line.put(side + "_model_16_cores", Race.hundredths(median(runs, CoreModel::speedUp)));
    }

    /** The compiler's time is left out, since it does not grow with the input and would flatter the result. */
    private static double speedUp(Result run) {
        double work = run.cpuNanosPerRecord() - nanos(run, Role.JIT);
        return Math.min(CORES, LANES * work / busiestThread(run));
    }

    private static double busiestThread(Result run) {
        return Stream.of(Role.POLL, Role.COMMIT, Role.NETWORK)
                .mapToDouble(role -> nanos(run, role))
                .max()
                .orElseThrow();
    }

    private static double nanos(Result run, Role role) {
        return (double) run.threadNanos().getOrDefault(role, 0L) / run.records();
    }

    private static double median(List<Result> runs, ToDoubleFunction<Result> figure) {
        return Race.median(runs.stream().mapToDouble(figure));
    }
}
