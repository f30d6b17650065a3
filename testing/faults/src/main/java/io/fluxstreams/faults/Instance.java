package io.fluxstreams.faults;

import io.fluxstreams.process.Jvm;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A place for one {@link Shop} process after another, with a state directory that they share. */
final class Instance implements AutoCloseable {
    /** How the names of all instances begin. */
    static final String PREFIX = "app";

    /** Its client ids begin with this. */
    final String name;

    /** The balances that it has shown, once asked. */
    final Map<String, Long> rows = new ConcurrentHashMap<>();

    private final Path home;
    private final Path rowsRequest;
    private volatile @Nullable Jvm jvm;
    private volatile long pid;
    private volatile boolean running;
    private volatile boolean diskLimited;
    private volatile String failure = "";

    Instance(int number, Path dir, Map<String, String> settings) throws IOException {
        this.name = PREFIX + number;
        this.home = Files.createDirectories(dir.resolve(name));
        this.rowsRequest = home.resolve("show-rows");
        Properties all = new Properties();
        all.putAll(settings);
        all.put("client.id", name);
        all.put("state.dir", stateDir().toString());
        try (Writer file = Files.newBufferedWriter(home.resolve("settings"))) {
            all.store(file, null);
        }
    }

    Path stateDir() {
        return home.resolve("state");
    }

    void start() {
        running = false;
        diskLimited = false;
        failure = "";
        List<String> args = List.of(home.resolve("settings").toString(), rowsRequest.toString());
        jvm = Child.start(home, "96m", Shop.class, args, this::heard);
    }

    /** Whether it has had all its tasks running since its start. */
    boolean hasRun() {
        return running;
    }

    boolean isAlive() {
        Jvm process = jvm;
        return process != null && process.isAlive();
    }

    /** The error that ended its process, or nothing. */
    String failure() {
        return failure;
    }

    /** Whether its process has ended for a disk that {@link #limitFiles} made fail. */
    boolean gaveUpOnDisk() {
        return diskLimited && failure.startsWith("DISK_FAILED");
    }

    void showRows() throws IOException {
        Files.createFile(rowsRequest);
    }

    /** Sends SIGTERM, and waits for the exit. */
    void stop() throws InterruptedException {
        Jvm process = jvm;
        if (process != null) {
            process.terminate();
            process.awaitExit(Duration.ofMinutes(1));
        }
    }

    void kill() {
        Jvm process = jvm;
        if (process != null) {
            process.kill();
        }
    }

    /** Sends {@code STOP} or {@code CONT}. */
    void signal(String signal) throws IOException, InterruptedException {
        Child.signal(jvm, pid, signal);
    }

    /** Makes the kernel refuse any write to a file beyond this many bytes, or {@code unlimited}. */
    void limitFiles(String bytes) throws IOException, InterruptedException {
        diskLimited = true;
        Child.runTool(jvm, "prlimit", "--pid", String.valueOf(pid), "--fsize=" + bytes + ":");
    }

    @Override
    public void close() {
        kill();
    }

    private void heard(String line) {
        String[] words = line.split(" ", -1);
        switch (words[0]) {
            case "PID" -> pid = Long.parseLong(words[1]);
            case "RUNNING" -> running = true;
            case "ROW" -> rows.merge(words[1], Long.valueOf(words[2]), Math::max);
            case "FAILED", "DISK_FAILED" -> failure = line;
            default -> {}
        }
    }
}
