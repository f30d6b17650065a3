package io.fluxstreams.benchmarks;

import io.fluxstreams.broker.BrokerOptions;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.samples.host.Workspace;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** What every workload is given: the flags, a broker, a temporary directory and a place for results. */
final class Bench {
    static final int PARTITIONS = 4;

    private final BenchOptions options;
    private final Workspace workspace;
    private final PrintWriter out;
    private final LocalBroker broker;
    private final Admin admin;
    private int names;
    private boolean allAgreed = true;

    Bench(BenchOptions options, Workspace workspace, PrintWriter out) {
        this.options = options;
        this.workspace = workspace;
        this.out = out;
        this.broker = workspace.startBroker(BrokerOptions.defaults()
                // All the threads of Kafka Streams then join at once, and it does not rebalance on the clock.
                .with("group.initial.rebalance.delay.ms", "750")
                // Inputs have old timestamps, and must stay.
                .with("log.retention.ms", "-1")
                .with("log.segment.delete.delay.ms", "0")
                .with("log.index.size.max.bytes", String.valueOf(10 << 20)));
        this.admin = workspace.own(Admin.create(connection()));
    }

    BenchOptions options() {
        return options;
    }

    LocalBroker broker() {
        return broker;
    }

    Admin admin() {
        return admin;
    }

    Path dir() {
        return workspace.dir();
    }

    /** The client settings that lead to the broker. */
    Map<String, Object> connection() {
        return Map.of("bootstrap.servers", broker.bootstrapServers());
    }

    /** An application id, or the start of topics' names, that nothing else has. */
    String uniqueName(String stem) {
        return stem + "-" + ++names;
    }

    /** Deletes the topics whose names begin with a {@link #uniqueName} and a dash. */
    void deleteTopicsOf(String name) throws ExecutionException, InterruptedException {
        List<String> topics = admin.listTopics().names().get().stream()
                .filter(topic -> topic.startsWith(name + "-"))
                .toList();
        admin.deleteTopics(topics).all().get();
    }

    /** Begins a result. */
    static ObjectNode line(String workload, Guarantee guarantee) {
        return JsonNodeFactory.instance.objectNode().put("workload", workload).put("guarantee", guarantee.toString());
    }

    /** Prints a result, and whether what was computed on the way to it was right. */
    void report(ObjectNode line, boolean resultsAgree) {
        allAgreed &= resultsAgree;
        options.peerJar().ifPresent(jar -> line.put("peer_build", jar));
        out.println(line.put("results_agree", resultsAgree));
    }

    boolean allAgreed() {
        return allAgreed;
    }
}
