package io.fluxstreams.samples;

import io.fluxstreams.Topology;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.record.Topic;
import io.fluxstreams.samples.host.Host;
import io.fluxstreams.samples.host.SampleOptions;
import io.fluxstreams.samples.host.Workspace;
import java.util.concurrent.Callable;
import org.apache.kafka.common.serialization.Serdes;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "table", description = "Serves a topic of string keys and values as a live table of the same name.")
final class LiveTable implements Callable<Integer> {
    @Mixin
    SampleOptions options = new SampleOptions();

    @Option(names = "--topic", paramLabel = "NAME", required = true, description = "The topic to serve.")
    String topic = "";

    @Override
    public Integer call() throws InterruptedException {
        Topology topology = topology();
        try (Workspace workspace = new Workspace(options.dataDir())) {
            Host host = new Host(options, "table-" + topic, workspace);
            host.createTableTopic(topic);
            host.serve(topology, topic).terminated().block();
        }
        return 0;
    }

    private Topology topology() {
        try {
            Topology.Builder builder = Topology.builder();
            builder.table(topic, Topic.of(topic, Serdes.String(), Serdes.String()));
            return builder.build();
        } catch (IllegalArgumentException e) {
            throw new FluxStreamsException("--topic: " + e.getMessage(), e);
        }
    }
}
