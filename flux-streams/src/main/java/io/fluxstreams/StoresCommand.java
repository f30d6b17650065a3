package io.fluxstreams;

import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.restore.LocalStoreFiles;
import io.fluxstreams.internal.restore.StateDirectory;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.internal.store.StorePartition;
import io.fluxstreams.internal.store.ViewSpec;
import io.fluxstreams.internal.view.StoredRowPrinter;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.Cursor;
import io.fluxstreams.state.Entry;
import io.fluxstreams.state.KeyRange;
import io.fluxstreams.state.StoreException;
import io.fluxstreams.state.Stores;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lists the local stores of a stopped instance, or prints the rows of one as lines of JSON. It needs no brokers and
 * changes no row. It is run from the application's class path, and {@code --help} lists the options.
 */
public final class StoresCommand {
    private static final String USAGE = """
            Usage: StoresCommand --application-id ID --state-dir DIR [options]
            Lists the local stores of a stopped instance, or prints the rows of one as JSON. Needs no brokers.
              --store NAME             print this store's rows, one on each line
              --topology CLASS#METHOD  a static method without parameters that returns the Topology. Its serdes
                                       read the rows of tables; without it, keys and values are printed in hex
              --partition N            only this partition
              --limit N                at most this many rows
              --config FILE            the application's .properties file, which may give its id and state.dir
              --set NAME=VALUE         any setting, over those of the file; may be repeated
              --help                   print this
            Exits with 0 when done, 1 if the stores cannot be read, and 2 for wrong arguments.
            """;
    private static final long MEMORY_BYTES = 32 << 20;
    private static final int ROWS_PER_CHECK = 1024;

    private @Nullable String store;
    private @Nullable Path stateDir;
    private @Nullable Topology topology;
    private long partition = -1;
    private long limit = Long.MAX_VALUE;

    private StoresCommand() {}

    /** Exits with 0 when done, 1 if the stores cannot be read, and 2 for wrong arguments. */
    public static void main(String[] args) {
        System.exit(run(List.of(args), new PrintStream(System.out, true, StandardCharsets.UTF_8), System.err));
    }

    static int run(List<String> args, PrintStream out, PrintStream err) {
        if (args.contains("--help") || args.contains("-h")) {
            out.print(USAGE);
            return 0;
        }
        StoresCommand command = new StoresCommand();
        Settings settings;
        try {
            settings = command.parse(args);
        } catch (IllegalArgumentException | FluxStreamsException e) {
            err.println(e.getMessage());
            err.println("See --help for the options.");
            return 2;
        }
        try {
            return command.print(settings, out, err) ? 0 : 1;
        } catch (FluxStreamsException | StoreException | IOException e) {
            err.println(e.getMessage());
            return 1;
        }
    }

    private Settings parse(List<String> args) {
        TopologyOptions options = new TopologyOptions();
        // Settings must name brokers, though this command never connects.
        List<String> all = new ArrayList<>(List.of("--bootstrap-servers", "unused:0"));
        all.addAll(args);
        Settings settings = options.commandLine()
                .option("--store", name -> store = name)
                .option("--state-dir", path -> stateDir = Path.of(path))
                .option("--partition", text -> partition = number("--partition", text))
                .option("--limit", text -> limit = number("--limit", text))
                .parse(all);
        if (args.stream().anyMatch(arg -> arg.startsWith("--topology"))) {
            topology = options.buildTopology();
        }
        return settings;
    }

    private static long number(String option, String text) {
        if (!text.matches("[0-9]{1,18}")) {
            throw new IllegalArgumentException(option + " needs a whole number, 0 or more.");
        }
        return Long.parseLong(text);
    }

    /** Returns false if a store could not be read. */
    private boolean print(Settings settings, PrintStream out, PrintStream err) throws IOException {
        Path root = stateDir != null ? stateDir : EngineConfig.of(settings).stateDir();
        Path path = root.resolve(settings.applicationId());
        if (!Files.exists(path.resolve("instance"))) {
            throw new FluxStreamsException(
                    path + " holds no instance's state. Check --state-dir and --application-id.");
        }
        try (StateDirectory directory = StateDirectory.lock(path);
                Stores stores = Stores.create(MEMORY_BYTES)) {
            Map<StorePartition, Path> chosen = choose(LocalStoreFiles.list(directory));
            if (store == null) {
                out.println("STORE\tPARTITION\tROWS\tBYTES\tCHANGELOG OFFSET");
            }
            StoredRowPrinter printer = new StoredRowPrinter(settings.applicationId(), table());
            boolean allRead = true;
            for (Map.Entry<StorePartition, Path> one : chosen.entrySet()) {
                long bytes = LocalStoreFiles.bytesIn(one.getValue().toFile());
                try (ByteStore open = stores.open(one.getValue());
                        Cursor rows = open.scan(KeyRange.all())) {
                    if (store == null) {
                        out.println(summary(one.getKey(), rows, bytes, Checkpoint.of(open)));
                    } else {
                        printRows(one.getKey().partition(), rows, printer, out);
                    }
                } catch (StoreException e) {
                    err.println(e.getMessage());
                    allRead = false;
                }
            }
            return allRead;
        }
    }

    private Map<StorePartition, Path> choose(Map<StorePartition, Path> all) {
        Map<StorePartition, Path> chosen = new LinkedHashMap<>(all);
        ViewSpec table = table();
        String name = table == null ? store : table.table().name();
        chosen.keySet()
                .removeIf(id ->
                        (name != null && !id.store().equals(name)) || (partition >= 0 && id.partition() != partition));
        if (chosen.isEmpty() && store != null) {
            throw new FluxStreamsException(
                    "This instance has no " + (partition < 0 ? "" : "partition " + partition + " of ") + "store '"
                            + store + "' on disk. Leave out --store and --partition to list what it has.");
        }
        return chosen;
    }

    private @Nullable ViewSpec table() {
        return topology == null
                ? null
                : Stream.concat(
                                topology.graph.views().stream(),
                                topology.graph.tables().stream().map(ViewSpec::of))
                        .filter(view -> view.name().equals(store))
                        .findFirst()
                        .orElse(null);
    }

    private static String summary(StorePartition id, Cursor rows, long bytes, @Nullable Checkpoint checkpoint) {
        long count = 0;
        while (rows.next() != null) {
            count++;
        }
        // A global table has an offset for each partition of its topic.
        String offsets = checkpoint == null
                ? "none"
                : new TreeMap<>(checkpoint.offsets())
                        .values().stream().map(String::valueOf).collect(Collectors.joining(","));
        return id.store() + "\t" + id.partition() + "\t" + count + "\t" + bytes + "\t" + offsets;
    }

    private void printRows(int number, Cursor rows, StoredRowPrinter printer, PrintStream out) {
        for (Entry row = rows.next(); row != null && limit > 0; row = rows.next()) {
            String line = printer.line(number, row);
            if (line != null) {
                out.println(line);
                // Whoever reads the output, such as head, may have had enough.
                limit = limit % ROWS_PER_CHECK == 0 && out.checkError() ? 0 : limit - 1;
            }
        }
    }
}
