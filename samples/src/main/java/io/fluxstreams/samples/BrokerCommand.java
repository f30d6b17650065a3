package io.fluxstreams.samples;

import io.fluxstreams.broker.BrokerOptions;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.samples.host.Workspace;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(name = "broker", description = "Runs a Kafka broker on 127.0.0.1, for an application of your own.")
final class BrokerCommand implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(BrokerCommand.class);
    private static final int MAX_PARTITIONS = 1_000;

    @Spec
    CommandSpec spec = CommandSpec.create();

    @Option(names = "--port", paramLabel = "N", description = "The port, or 0 for any free one. Default: 9092.")
    int port = 9092;

    @Option(names = "--topic", paramLabel = "NAME", description = "A topic to create. May be repeated.")
    List<String> topics = new ArrayList<>();

    @Option(names = "--partitions", paramLabel = "N", description = "For those topics. Default: 4.")
    int partitions = 4;

    @Option(
            names = "--data-dir",
            paramLabel = "DIR",
            description = "Where the records are kept. Default: a temporary directory.")
    @Nullable
    Path dataDir;

    @Override
    public Integer call() throws InterruptedException {
        requireWithin("--port", port, 0, 65_535);
        requireWithin("--partitions", partitions, 1, MAX_PARTITIONS);
        try (Workspace workspace = new Workspace(dataDir)) {
            LocalBroker broker = workspace.startBroker(BrokerOptions.defaults().withPort(port));
            topics.forEach(topic -> create(broker, topic));
            LOG.info("Ready, until Ctrl-C. Use bootstrap.servers={}", broker.bootstrapServers());
            Thread.currentThread().join();
        }
        return 0;
    }

    private void create(LocalBroker broker, String topic) {
        try {
            broker.createTopic(topic, partitions);
        } catch (IllegalStateException e) {
            throw new FluxStreamsException(String.valueOf(e.getMessage()), e);
        }
    }

    private void requireWithin(String flag, int value, int least, int most) {
        if (value < least || value > most) {
            throw new ParameterException(
                    spec.commandLine(), flag + " must be from " + least + " to " + most + ", not " + value + ".");
        }
    }
}
