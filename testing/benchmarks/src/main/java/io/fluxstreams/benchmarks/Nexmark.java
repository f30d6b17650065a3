package io.fluxstreams.benchmarks;

import static java.util.Comparator.comparingDouble;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** Races all the NEXMark queries, writing each input once, and sums them up. */
final class Nexmark implements Workload {
    static final List<Race> QUERIES = List.of(
            new Race("nexmark-q1", new NexmarkQ1()),
            new Race("nexmark-q2", new NexmarkQ2()),
            new Race("nexmark-q3", new NexmarkQ3()),
            new Race("nexmark-q5", new NexmarkQ5()),
            new Race("nexmark-q7", new NexmarkQ7()),
            new Race("nexmark-q8", new NexmarkQ8()),
            new Race("nexmark-q11", new NexmarkQ11()));

    @Override
    public String name() {
        return "nexmark";
    }

    @Override
    public void run(Bench bench) throws Exception {
        List<ObjectNode> lines = new ArrayList<>();
        for (NexmarkQuery.BidKey key : NexmarkQuery.BidKey.values()) {
            List<Race> races = QUERIES.stream()
                    .filter(race -> ((NexmarkQuery) race.job()).bidKey() == key)
                    .toList();
            Input input = new Input(bench, name(), races.get(0).job());
            for (Race race : races) {
                lines.addAll(race.runOn(bench, input));
            }
            input.delete();
        }
        for (Guarantee guarantee : bench.options().guarantees) {
            List<ObjectNode> queries = lines.stream()
                    .filter(line -> line.path("guarantee").asString().equals(guarantee.toString()))
                    .toList();
            bench.report(
                    summarize(Bench.line(name(), guarantee).put("pairs", bench.options().pairs), queries),
                    queries.stream().allMatch(line -> line.path("results_agree").asBoolean()));
        }
    }

    /** Adds the geometric mean and the range of the queries' ratios, which they have only if both engines ran. */
    static ObjectNode summarize(ObjectNode line, List<ObjectNode> queries) {
        if (!queries.stream().allMatch(query -> query.has("ratio"))) {
            return line;
        }
        double logs =
                queries.stream().mapToDouble(query -> Math.log(ratio(query))).sum();
        ObjectNode worst = Collections.min(queries, comparingDouble(Nexmark::ratio));
        ObjectNode best = Collections.max(queries, comparingDouble(Nexmark::ratio));
        return line.put("ratio", Race.hundredths(Math.exp(logs / queries.size())))
                .put("ratio_min", ratio(worst))
                .put("ratio_max", ratio(best))
                .put("worst", worst.path("workload").asString());
    }

    private static double ratio(ObjectNode query) {
        return query.path("ratio").asDouble();
    }
}
