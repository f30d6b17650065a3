package io.fluxstreams.internal.restore;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.fluxstreams.internal.store.Checkpoint;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The snapshots of one store partition, in a directory of any file system: numbered {@link SnapshotManifest}s, and the
 * files that they list. A snapshot shares the table files that it has in common with the one before it.
 *
 * <p>No file is renamed or written twice, which object stores cannot do safely. Nothing is locked either. Two writers
 * can spoil each other's snapshot, but a reader checks every byte, and the next snapshot replaces what is missing.
 */
final class SnapshotRepository {
    private static final String MANIFEST_NAME = "\\d{12}\\.snapshot";
    private static final int MAX_MANIFEST_BYTES = 16 << 20;

    /** Tells a table file, which never changes, from another of its name. Hard links agree in all of this. */
    private record Identity(String path, @Nullable Object fileKey, long bytes, Object modifiedAt) {}

    private final Path directory;

    /** Spares reading the whole store for each snapshot. Only {@link #write} uses it, on one thread at a time. */
    private Map<Identity, String> digests = Map.of();

    SnapshotRepository(Path directory) {
        this.directory = directory;
    }

    /** The names of the snapshots, newest first. */
    List<String> list() throws IOException {
        return names(MANIFEST_NAME).stream().sorted(Comparator.reverseOrder()).toList();
    }

    SnapshotManifest read(String name) throws IOException {
        try (InputStream in = Files.newInputStream(directory.resolve(name))) {
            return SnapshotManifest.decode(in.readNBytes(MAX_MANIFEST_BYTES));
        }
    }

    /** Copies a snapshot's files into a local directory, and throws unless each is as it was written. */
    void download(SnapshotManifest snapshot, Path target, BooleanSupplier cancelled) throws IOException {
        for (SnapshotManifest.File file : snapshot.files()) {
            if (cancelled.getAsBoolean()) {
                throw new CancellationException();
            }
            Path local = target.resolve(file.path());
            Files.createDirectories(local.getParent());
            if (!isPresent(file)
                    || !copy(directory.resolve(file.storedAs()), local).equals(file.sha256())) {
                throw new IOException("its file " + file.storedAs() + " is missing or damaged");
            }
        }
    }

    /** Adds a snapshot of a closed store's directory, and deletes all others but the one before it. */
    void write(Path store, Checkpoint checkpoint) throws IOException {
        Files.createDirectories(directory);
        List<String> earlier = list();
        Set<String> kept = new HashSet<>();
        Map<String, SnapshotManifest.File> uploaded = new HashMap<>();
        for (int i = 0; i < earlier.size() && kept.isEmpty(); i++) {
            for (SnapshotManifest.File file : filesOf(earlier.get(i))) {
                kept.addAll(List.of(earlier.get(i), file.storedAs()));
                uploaded.put(file.sha256(), file);
            }
        }
        // What failed attempts have left goes first, or it could be what keeps the disk full.
        deleteAllBut(kept);
        List<SnapshotManifest.File> files = upload(store, uploaded);
        long number = earlier.isEmpty() ? 1 : Long.parseLong(earlier.get(0).substring(0, 12)) + 1;
        Files.write(
                directory.resolve(String.format(Locale.ROOT, "%012d.snapshot", number)),
                new SnapshotManifest(checkpoint, files).encode(),
                CREATE_NEW,
                WRITE);
    }

    private List<SnapshotManifest.File> upload(Path store, Map<String, SnapshotManifest.File> uploaded)
            throws IOException {
        List<Path> locals;
        try (Stream<Path> all = Files.walk(store)) {
            locals = all.filter(Files::isRegularFile).sorted().toList();
        }
        List<SnapshotManifest.File> files = new ArrayList<>();
        Map<Identity, String> seen = new HashMap<>();
        for (Path local : locals) {
            String path = store.relativize(local).toString().replace('\\', '/');
            BasicFileAttributes about = Files.readAttributes(local, BasicFileAttributes.class);
            Identity identity = new Identity(path, about.fileKey(), about.size(), about.lastModifiedTime());
            SnapshotManifest.File same = null;
            // Only table files are shared. A rebuilt store has none of the old ones, and so inherits no damage.
            if (path.endsWith(".sst") && !uploaded.isEmpty()) {
                String known = digests.get(identity);
                same = uploaded.get(known != null ? known : copy(local, OutputStream.nullOutputStream()));
            }
            if (same == null || !isPresent(same)) {
                String name = UUID.randomUUID() + ".data";
                same = new SnapshotManifest.File(path, about.size(), copy(local, directory.resolve(name)), name);
            }
            files.add(new SnapshotManifest.File(path, same.bytes(), same.sha256(), same.storedAs()));
            seen.put(identity, same.sha256());
        }
        digests = seen;
        return files;
    }

    /** Whether the newest snapshot has this checkpoint, and all its files are there. */
    boolean hasSnapshotAt(Checkpoint checkpoint) throws IOException {
        List<String> names = list();
        List<SnapshotManifest.File> files = names.isEmpty() ? List.of() : filesOf(names.get(0));
        for (SnapshotManifest.File file : files) {
            if (!isPresent(file)) {
                return false;
            }
        }
        return !files.isEmpty() && read(names.get(0)).checkpoint().equals(checkpoint);
    }

    /** None if the manifest is damaged. Any other failure throws, so that a good snapshot is not deleted for it. */
    private List<SnapshotManifest.File> filesOf(String name) throws IOException {
        try {
            return read(name).files();
        } catch (SnapshotManifest.DamagedException unusable) {
            return List.of();
        }
    }

    private boolean isPresent(SnapshotManifest.File file) throws IOException {
        try {
            return Files.size(directory.resolve(file.storedAs())) == file.bytes();
        } catch (NoSuchFileException e) {
            return false;
        }
    }

    private void deleteAllBut(Set<String> kept) throws IOException {
        for (String kind : List.of(MANIFEST_NAME, SnapshotManifest.DATA_NAME)) {
            for (String name : names(kind)) {
                if (!kept.contains(name)) {
                    Files.deleteIfExists(directory.resolve(name));
                }
            }
        }
    }

    private List<String> names(String pattern) throws IOException {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.map(entry -> String.valueOf(entry.getFileName()))
                    .filter(name -> name.matches(pattern))
                    .toList();
        } catch (NoSuchFileException | NotDirectoryException noneYet) {
            // File systems differ in what they throw for a directory that is not there.
            return List.of();
        }
    }

    private static String copy(Path from, Path to) throws IOException {
        try (OutputStream out = Files.newOutputStream(to, CREATE_NEW, WRITE)) {
            return copy(from, out);
        }
    }

    /** Returns the SHA-256 of what it copied. */
    private static String copy(Path from, OutputStream out) throws IOException {
        MessageDigest digest;
        try {
            digest = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JDK has SHA-256", e);
        }
        byte[] buffer = new byte[256 << 10];
        try (InputStream in = new DigestInputStream(Files.newInputStream(from), digest)) {
            for (int read = in.read(buffer); read >= 0; read = in.read(buffer)) {
                if (Thread.currentThread().isInterrupted()) {
                    throw new CancellationException();
                }
                out.write(buffer, 0, read);
            }
        }
        return HexFormat.of().formatHex(digest.digest());
    }
}
