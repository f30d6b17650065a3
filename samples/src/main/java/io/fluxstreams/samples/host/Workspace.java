package io.fluxstreams.samples.host;

import io.fluxstreams.broker.BrokerOptions;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.error.FluxStreamsException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A command's directory and everything that it must release, which happens in reverse order. One thread uses it. */
public final class Workspace implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Workspace.class);

    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private final Path dir;

    /** Uses a directory and keeps it; given null, makes a temporary one and removes it on close. */
    public Workspace(@Nullable Path dataDir) {
        dir = dataDir == null ? scratch() : writable(dataDir);
    }

    /** The data directory. */
    public Path dir() {
        return dir;
    }

    /** Makes a directory that is removed on close. */
    public Path scratch() {
        try {
            Path scratch = Files.createTempDirectory("flux-samples-");
            own(() -> Utils.delete(scratch.toFile()));
            return scratch;
        } catch (IOException e) {
            throw new FluxStreamsException(
                    "Cannot create a temporary directory (" + e + "). Set java.io.tmpdir to a writable one.", e);
        }
    }

    /** Closes a resource on close, before those given earlier. */
    public <T extends AutoCloseable> T own(T resource) {
        resources.push(resource);
        return resource;
    }

    /** Starts a broker that keeps its data in the subdirectory {@code broker}, and stops it on close. */
    public LocalBroker startBroker(BrokerOptions options) {
        try {
            LocalBroker broker = own(uninterrupted(() -> LocalBroker.start(dir.resolve("broker"), options)));
            LOG.info("Started a broker at {}", broker.bootstrapServers());
            return broker;
        } catch (IllegalArgumentException | IllegalStateException | UncheckedIOException e) {
            throw new FluxStreamsException(String.valueOf(e.getMessage()), e);
        }
    }

    @Override
    public void close() {
        uninterrupted(() -> {
            while (!resources.isEmpty()) {
                try {
                    resources.pop().close();
                } catch (Exception e) {
                    LOG.warn("Cannot release everything: {}", e.toString());
                }
            }
            return dir;
        });
    }

    /** A signal interrupts the main thread, and must not leave a broker half started or half stopped. */
    private static <T> T uninterrupted(Supplier<T> work) {
        try {
            return CompletableFuture.supplyAsync(work, task -> new Thread(task, "workspace").start())
                    .join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    private static Path writable(Path dir) {
        try {
            Files.delete(Files.createTempFile(Files.createDirectories(dir), "probe", null));
            return dir;
        } catch (IOException e) {
            String cause = Files.isRegularFile(dir) ? "it is a file" : e.toString();
            throw new FluxStreamsException(
                    "Cannot write to the data directory " + dir + " (" + cause + "). Choose another --data-dir.", e);
        }
    }
}
