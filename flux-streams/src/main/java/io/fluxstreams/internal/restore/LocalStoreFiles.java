package io.fluxstreams.internal.restore;

import io.fluxstreams.internal.store.StorePartition;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** Finds and measures the stores in a state directory, without opening them. A global table counts as partition 0. */
public final class LocalStoreFiles {
    private static final String GLOBAL_SUFFIX = "-0";

    private LocalStoreFiles() {}

    /** The directory of each store, by name and then partition. */
    public static Map<StorePartition, Path> list(StateDirectory directory) {
        Map<StorePartition, Path> stores =
                new TreeMap<>(Comparator.comparing(StorePartition::store).thenComparingInt(StorePartition::partition));
        directory.storePartitions().forEach(id -> stores.put(id, directory.store(id)));
        for (File global :
                children(directory.globalStore("any").resolveSibling("").toFile())) {
            String name = global.getName();
            if (name.endsWith(GLOBAL_SUFFIX)) {
                stores.put(
                        new StorePartition(name.substring(0, name.length() - GLOBAL_SUFFIX.length()), 0),
                        global.toPath());
            }
        }
        return stores;
    }

    public static Map<StorePartition, Long> sizes(StateDirectory directory) {
        Map<StorePartition, Long> sizes = new HashMap<>();
        list(directory).forEach((id, path) -> sizes.put(id, bytesIn(path.toFile())));
        return sizes;
    }

    /** RocksDB deletes files meanwhile, and those count as empty. */
    public static long bytesIn(File directory) {
        long bytes = 0;
        for (File child : children(directory)) {
            bytes += child.isDirectory() && !Files.isSymbolicLink(child.toPath()) ? bytesIn(child) : child.length();
        }
        return bytes;
    }

    private static File[] children(File directory) {
        return Objects.requireNonNullElse(directory.listFiles(), new File[0]);
    }
}
