package io.fluxstreams.internal.restore;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.kafka.Causes;
import io.fluxstreams.internal.store.StorePartition;
import io.fluxstreams.state.Stores;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An instance's directory, locked while it runs. Anything in it that is not named here is left alone.
 *
 * <pre>
 * .lock
 * instance                    the line "flux-streams-instance 1 ID", where 1 is the format and ID a UUID
 * stores/NAME-PARTITION/
 * global/NAME-0/
 * global/NAME.keys            what the keys of that store depend on, if they have a schema
 * snapshot-scratch/           snapshots on their way in or out
 * </pre>
 */
public final class StateDirectory implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StateDirectory.class);
    private static final Pattern INSTANCE =
            Pattern.compile("flux-streams-instance (\\d{1,9}) (.*?)\\s*", Pattern.DOTALL);
    private static final Pattern ID = Pattern.compile("[0-9a-f-]{36}");
    private static final Pattern STORE = Pattern.compile("(.+)-(0|[1-9]\\d{0,8})");

    /** Closing any channel to a file drops the process's lock on it, so a second one must never be opened. */
    private static final Set<Path> LOCKED = ConcurrentHashMap.newKeySet();

    private final Path path;
    private final FileChannel lock;
    private final String instanceId;

    private StateDirectory(Path path, FileChannel lock, String instanceId) {
        this.path = path;
        this.lock = lock;
        this.instanceId = instanceId;
    }

    public static StateDirectory lock(Path directory) {
        try {
            Path path = Files.createDirectories(directory).toRealPath();
            if (!LOCKED.add(path)) {
                throw locked(path);
            }
            try {
                return lockFile(path);
            } catch (IOException | RuntimeException e) {
                LOCKED.remove(path);
                throw e;
            }
        } catch (IOException e) {
            throw new FluxStreamsException(
                    "Cannot write to the state directory " + directory + " (" + Causes.describe(e)
                            + "). Make it writable, or set state.dir to another place.",
                    e);
        }
    }

    public String instanceId() {
        return instanceId;
    }

    Path store(StorePartition id) {
        return path.resolve("stores").resolve(id.store() + "-" + id.partition());
    }

    Path scratch() {
        return path.resolve("snapshot-scratch");
    }

    Path globalStore(String name) {
        return path.resolve("global").resolve(name + "-0");
    }

    /** Deletes a global store, which must be closed, unless it was written with this layout of keys. Null is unknown. */
    void keepGlobalStoreIf(String name, @Nullable String keyLayout) {
        Path file = globalStore(name).resolveSibling(name + ".keys");
        try {
            if (!(Files.exists(file) ? Files.readString(file) : "").equals(keyLayout)) {
                Stores.destroy(globalStore(name));
                Files.createDirectories(path.resolve("global"));
                Files.writeString(file, Objects.requireNonNullElse(keyLayout, "unknown"));
            }
        } catch (IOException e) {
            throw new FluxStreamsException(
                    "Cannot use " + file + " (" + Causes.describe(e) + "). Check its permissions.", e);
        }
    }

    /** The partitioned stores that are on disk, in the plan or not. */
    List<StorePartition> storePartitions() {
        Path stores = path.resolve("stores");
        if (!Files.isDirectory(stores)) {
            return List.of();
        }
        try (Stream<Path> entries = Files.list(stores)) {
            return entries.map(entry -> STORE.matcher(entry.getFileName().toString()))
                    .filter(Matcher::matches)
                    .map(name -> new StorePartition(name.group(1), Integer.parseInt(name.group(2))))
                    .toList();
        } catch (IOException e) {
            throw new FluxStreamsException(
                    "Cannot list " + stores + " (" + Causes.describe(e) + "). Check its permissions.", e);
        }
    }

    @Override
    public void close() throws IOException {
        try {
            lock.close();
        } finally {
            LOCKED.remove(path);
        }
    }

    private static StateDirectory lockFile(Path path) throws IOException {
        FileChannel channel =
                FileChannel.open(path.resolve(".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        try {
            if (channel.tryLock() == null) {
                throw locked(path);
            }
            return new StateDirectory(path, channel, readOrCreateInstanceId(path.resolve("instance")));
        } catch (OverlappingFileLockException e) {
            channel.close();
            throw locked(path);
        } catch (IOException | RuntimeException e) {
            channel.close();
            throw e;
        }
    }

    private static String readOrCreateInstanceId(Path file) throws IOException {
        if (Files.exists(file)) {
            Matcher line = INSTANCE.matcher(Files.readString(file, StandardCharsets.ISO_8859_1));
            if (line.matches() && Integer.parseInt(line.group(1)) > 1) {
                throw new FluxStreamsException(file + " is in format " + line.group(1) + ", but this release reads"
                        + " format 1. Upgrade Flux Streams, or delete the state directory to rebuild it.");
            }
            if (line.matches() && ID.matcher(line.group(2)).matches()) {
                return line.group(2);
            }
            LOG.warn("{} is damaged, so this instance takes a new id.", file);
        }
        String id = UUID.randomUUID().toString();
        Path temporary = Files.writeString(file.resolveSibling("instance.new"), "flux-streams-instance 1 " + id + "\n");
        Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
        return id;
    }

    private static FluxStreamsException locked(Path path) {
        return new FluxStreamsException("The state directory " + path + " is locked by another instance. Stop that one,"
                + " or give each instance a state.dir of its own.");
    }
}
