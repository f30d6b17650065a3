package io.fluxstreams.broker;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A broker's directory, locked. Kafka takes its own lock too late: after it has written to the metadata log. */
record DataDirectory(Path path, FileChannel lock) implements AutoCloseable {
    /** Closing any channel to a file drops the whole process's lock on it, so a second one must never be opened. */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

    static DataDirectory lock(Path dir) {
        try {
            Path path = Files.createDirectories(dir).toRealPath();
            if (path.toString().contains(",")) {
                throw new IllegalArgumentException(
                        "Kafka cannot keep data in " + path + ": it has a comma. Choose another directory.");
            }
            if (HELD.add(path)) {
                FileChannel channel = null;
                boolean locked = false;
                try {
                    channel = FileChannel.open(path.resolve("broker.lock"), CREATE, WRITE);
                    locked = channel.tryLock() != null;
                    if (locked) {
                        return new DataDirectory(path, channel);
                    }
                } finally {
                    if (!locked) {
                        if (channel != null) {
                            channel.close();
                        }
                        HELD.remove(path);
                    }
                }
            }
            throw new IllegalStateException(
                    "The directory " + dir + " is in use by another broker. Stop it, or choose another directory.");
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot write to the broker's directory " + dir + " (" + e + "). Choose a writable directory.", e);
        }
    }

    Path logs() {
        return path.resolve("logs");
    }

    @Override
    public void close() {
        try {
            lock.close();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot unlock " + path, e);
        } finally {
            HELD.remove(path);
        }
    }
}
