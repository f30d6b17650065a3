package io.fluxstreams.state;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.fluxstreams.state.StoreException.Reason;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A store's directory, locked against every other user. Format 1 is:
 *
 * <pre>
 * FLUX-STORE      the ASCII line "flux-state 1\n"; also the file that is locked
 * flux-rocksdb/   a RocksDB database with one column family, laid out by {@link RocksKeys}
 * </pre>
 *
 * <p>{@code FLUX-STORE} stays empty until the database exists. An empty file therefore means that creation can continue.
 * A written file without a database means damage, which is never mistaken for an empty store.
 */
final class StoreDirectory implements AutoCloseable {
    static final String MARK = "FLUX-STORE";
    static final String DATABASE = "flux-rocksdb";

    private static final int FORMAT = 1;
    private static final Pattern MARK_LINE = Pattern.compile("flux-state ([1-9][0-9]{0,8})\n");

    /** Closing any channel to a file drops the whole process's lock on it, so a second one must never be opened. */
    private static final Set<Path> LOCKED_PATHS = ConcurrentHashMap.newKeySet();

    private final Path path;
    private final FileChannel mark;

    private StoreDirectory(Path path, FileChannel mark) {
        this.path = path;
        this.mark = mark;
    }

    static StoreDirectory lock(Path dir) {
        try {
            Path path = Files.createDirectories(dir).toRealPath();
            if (!LOCKED_PATHS.add(path)) {
                throw locked(path, "this process");
            }
            try {
                return new StoreDirectory(path, lockMark(path));
            } catch (IOException | RuntimeException e) {
                LOCKED_PATHS.remove(path);
                throw e;
            }
        } catch (IOException | UncheckedIOException e) {
            throw unusable(dir, e);
        }
    }

    private static FileChannel lockMark(Path path) throws IOException {
        boolean markLost = false;
        if (!Files.exists(path.resolve(MARK))) {
            markLost = Files.exists(path.resolve(DATABASE));
            if (!markLost) {
                requireNothingForeign(path);
            }
        }
        FileChannel mark = FileChannel.open(path.resolve(MARK), CREATE, READ, WRITE);
        try {
            if (mark.tryLock() == null) {
                throw locked(path, "another process");
            }
            if (markLost && mark.size() == 0) {
                // The format is now unknown, and an empty mark would claim that the store is new.
                mark.write(US_ASCII.encode("lost\n"), 0);
            }
            return mark;
        } catch (IOException | RuntimeException e) {
            mark.close();
            throw e;
        }
    }

    private static void requireNothingForeign(Path path) throws IOException {
        try (Stream<Path> entries = Files.list(path)) {
            Optional<String> foreign = entries.map(entry -> String.valueOf(entry.getFileName()))
                    .filter(name -> !name.startsWith(".")
                            && !Set.of("lost+found", MARK, DATABASE).contains(name))
                    .findAny();
            if (foreign.isPresent()) {
                throw new StoreException(
                        Reason.NOT_A_STORE,
                        "The directory " + path + " is not a store: it holds " + foreign.get() + " and no " + MARK
                                + " file. Give each store a directory of its own.",
                        null);
            }
        }
    }

    Path path() {
        return path;
    }

    Path database() {
        return path.resolve(DATABASE);
    }

    /** Returns whether the database is still to be created, and refuses a format that this release cannot read. */
    boolean isNew() {
        ByteBuffer bytes = ByteBuffer.allocate(32);
        try {
            if (mark.read(bytes, 0) <= 0) {
                return true;
            }
        } catch (IOException e) {
            throw unusable(path, e);
        }
        Matcher line = MARK_LINE.matcher(US_ASCII.decode(bytes.flip()));
        if (!line.lookingAt()) {
            throw damaged(path, "its " + MARK + " file is lost or unreadable", null);
        }
        if (Integer.parseInt(line.group(1)) > FORMAT) {
            throw new StoreException(
                    Reason.NEWER_FORMAT,
                    "The store " + path + " has flux-state format " + line.group(1) + ", and this release reads up to "
                            + FORMAT + ". Use a newer release, or delete the directory and rebuild the store.",
                    null);
        }
        return false;
    }

    void markCreated() {
        try {
            mark.write(US_ASCII.encode("flux-state " + FORMAT + "\n"), 0);
        } catch (IOException e) {
            throw unusable(path, e);
        }
    }

    /** Deletes the store. CURRENT goes first, so that a crash leaves it visibly damaged rather than missing rows. */
    void delete() {
        try {
            if (Files.isDirectory(database())) {
                Files.deleteIfExists(database().resolve("CURRENT"));
            }
            if (Files.exists(database())) {
                try (Stream<Path> files = Files.walk(database())) {
                    for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                        Files.delete(file);
                    }
                }
            }
            Files.delete(path.resolve(MARK));
        } catch (IOException | UncheckedIOException e) {
            throw unusable(path, e);
        }
    }

    @Override
    public void close() {
        try {
            mark.close();
        } catch (IOException e) {
            throw unusable(path, e);
        } finally {
            LOCKED_PATHS.remove(path);
        }
    }

    static StoreException damaged(Path dir, String cause, @Nullable Exception source) {
        return new StoreException(
                Reason.DAMAGED,
                "The store " + dir + " is damaged: " + cause + ". Destroy it and rebuild it from its source.",
                source);
    }

    static StoreException unusable(Path dir, Exception cause) {
        return new StoreException(
                Reason.IO,
                "Cannot use the store directory " + dir + " (" + cause
                        + "). Check that it is a directory that this user"
                        + " may write to, that its disk has room, and the limit on open files.",
                cause);
    }

    private static StoreException locked(Path dir, String holder) {
        return new StoreException(
                Reason.LOCKED,
                "The store " + dir + " is locked: " + holder
                        + " has it open. Close it there, or use another directory.",
                null);
    }
}
