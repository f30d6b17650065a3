package io.fluxstreams.samples.host;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of every sample. Add them to a command with {@code @Mixin}, and give them to a {@link Host}. */
public final class SampleOptions {
    @Option(names = "--port", paramLabel = "N", description = "The HTTP port, or 0 for any free one. Default: 8080.")
    @Nullable
    Integer port;

    @Option(
            names = "--data-dir",
            paramLabel = "DIR",
            description = "Where state, and the in-process broker's data, are kept. Default: a temporary directory.")
    @Nullable
    Path dataDir;

    @Option(
            names = "--bootstrap-servers",
            paramLabel = "HOST:PORT",
            description = "The brokers to use. Default: start one in this process.")
    @Nullable
    String bootstrapServers;

    @Option(
            names = "--set",
            paramLabel = "KEY=VALUE",
            description = "A setting of Flux Streams or of its Kafka clients. May be repeated.")
    Map<String, String> settings = new LinkedHashMap<>();

    /** The directory for a {@link Workspace}. */
    public @Nullable Path dataDir() {
        return dataDir;
    }

    /** Whether {@code --port} was given. */
    public boolean hasPort() {
        return port != null;
    }
}
