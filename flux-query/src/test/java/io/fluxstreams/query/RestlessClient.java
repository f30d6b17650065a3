package io.fluxstreams.query;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;

/** A client that stalls, hangs up at any point and comes back on any instance, until it is told to settle. */
final class RestlessClient implements Runnable {
    final Map<String, String> rows = new ConcurrentHashMap<>();
    final List<String> faults = new CopyOnWriteArrayList<>();
    final String keyPattern;
    volatile boolean settled;
    volatile boolean stopped;
    int resumes;
    int cutSnapshots;

    private final Cluster cluster;
    private final String query;
    private final Random random;
    private String lastId = "";

    RestlessClient(Cluster cluster, String query, String keyPattern, long seed) {
        this.cluster = cluster;
        this.query = query;
        this.keyPattern = keyPattern;
        this.random = new Random(seed);
    }

    @Override
    public void run() {
        while (!stopped) {
            Http http = cluster.http(random.nextInt(Cluster.SIZE));
            try (Events events = http.events("/tables/t/changes" + query, "Last-Event-ID", lastId)) {
                if (events.status != 200) {
                    faults.add("status " + events.status);
                }
                read(events);
            } catch (IOException | UncheckedIOException instanceIsAway) {
                pause(50);
            }
        }
    }

    private void read(Events events) throws IOException {
        Map<String, String> newest = new HashMap<>();
        boolean hadToken = !lastId.isEmpty();
        boolean inSnapshot = false;
        int left = 2 + random.nextInt(random.nextBoolean() ? 50 : 3_000);
        while (!stopped && (settled || left > 0)) {
            Events.Event event;
            try {
                event = events.read(200);
            } catch (SocketTimeoutException quiet) {
                left -= inSnapshot ? 0 : 200;
                continue;
            }
            if (event == null) {
                break;
            }
            left--;
            lastId = events.lastId;
            event.applyTo(rows);
            switch (event.name()) {
                case "reset" -> {
                    inSnapshot = true;
                    hadToken = false;
                    if (event.data().contains("-token")) {
                        faults.add("a good token was refused: " + event.data());
                    }
                }
                case "ready" -> {
                    inSnapshot = false;
                    resumes += hadToken ? 1 : 0;
                }
                case "upsert" -> check(event.brief().split("=", 2), newest);
                default -> {}
            }
            if (!settled && random.nextInt(1_500) == 0) {
                pause(random.nextInt(1_000));
            }
        }
        cutSnapshots += inSnapshot ? 1 : 0;
    }

    private void check(String[] row, Map<String, String> newest) {
        String before = newest.put(row[0], row[1]);
        if (row[1].startsWith("aborted")
                || !row[0].matches(keyPattern)
                || (before != null && before.compareTo(row[1]) > 0)) {
            faults.add(row[0] + " went from " + before + " to " + row[1]);
        }
    }

    private static void pause(int millis) {
        LockSupport.parkNanos(millis * 1_000_000L);
    }
}
