package io.fluxstreams.benchmarks;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The processor time of the threads that do not multiply with the workers, and that of the JIT compiler. A side's JVM
 * measures it from its first record on, and prints it for the harness.
 */
final class ThreadTimes {
    enum Role {
        POLL(".*-consumer(-\\d+)?-poll"),
        /** The two threads take turns, so they count as one. */
        COMMIT(".*-(commit(-\\d+)?|producer(-\\d+)?-send)"),
        /** The producer's own thread. */
        NETWORK("kafka-producer-network-thread.*"),
        JIT("C[12] Compiler.*");

        private final Pattern threadName;

        Role(String threadName) {
            this.threadName = Pattern.compile(threadName);
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private static final String MARK = "thread time ";

    private static volatile Map<Role, Long> atStart = Map.of();

    private ThreadTimes() {}

    static void start() {
        atStart = nanos();
    }

    static void print() {
        nanos().forEach((role, nanos) ->
                System.out.println(MARK + role.name() + " " + (nanos - atStart.getOrDefault(role, 0L))));
    }

    /** Adds what a line of {@link #print} says. Returns false for any other line. */
    static boolean parse(String line, Map<Role, Long> nanos) {
        if (!line.startsWith(MARK)) {
            return false;
        }
        String[] parts = line.substring(MARK.length()).split(" ", 2);
        nanos.put(Role.valueOf(parts[0]), Long.parseLong(parts[1]));
        return true;
    }

    private static Map<Role, Long> nanos() {
        Map<Role, Long> nanos = new EnumMap<>(Role.class);
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        for (ThreadInfo thread : threads.getThreadInfo(threads.getAllThreadIds())) {
            if (thread != null) {
                add(nanos, thread.getThreadName(), threads.getThreadCpuTime(thread.getThreadId()));
            }
        }
        // The JVM hides its compilers. Linux shows them, under names that are too short to tell the others apart.
        try (DirectoryStream<Path> all = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
            for (Path thread : all) {
                String name = contentOf(thread.resolve("comm"));
                String times = contentOf(thread.resolve("schedstat"));
                if (Role.JIT.threadName.matcher(name).matches() && !times.isEmpty()) {
                    add(nanos, name, Long.parseLong(times.split(" ", 2)[0]));
                }
            }
        } catch (IOException notLinux) {
            // The compiler then has no figure.
        }
        return nanos;
    }

    private static String contentOf(Path file) {
        try {
            return Files.readString(file).strip();
        } catch (IOException threadHasEnded) {
            return "";
        }
    }

    private static void add(Map<Role, Long> nanos, String threadName, long time) {
        for (Role role : Role.values()) {
            if (role.threadName.matcher(threadName).matches()) {
                nanos.merge(role, Math.max(0, time), Long::sum);
            }
        }
    }
}
