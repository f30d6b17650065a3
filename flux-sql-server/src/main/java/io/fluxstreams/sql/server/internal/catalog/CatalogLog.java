package io.fluxstreams.sql.server.internal.catalog;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.record.TopicDefinition;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.server.internal.kafka.RawRecord;
import io.fluxstreams.sql.server.internal.kafka.TopicReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/**
 * Follows the catalog's topic, and appends to it. Thread-safe.
 *
 * <p>A writer plans against the state after entry n, and appends entry n + 1. If another server's n + 1 comes first,
 * every reader passes over this one, and its writer plans again. So the topic alone orders the statements, each is one
 * record, and no server ever holds a lock that its crash could leave behind.
 */
public final class CatalogLog implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(45);

    private final Brokers brokers;
    private final Planning planning;
    private final TopicPartition partition;
    private final Thread follower = new Thread(this::follow, "flux-sql-catalog");
    private final Object lock = new Object();

    /** Only the follower uses it. */
    private final Replay replay;

    // Guarded by the lock.
    private final List<CatalogEntry> entries = new ArrayList<>();
    private final Set<String> retired = new LinkedHashSet<>();
    private final Set<String> doomedTopics = new LinkedHashSet<>();
    private final Set<String> halfErased = new LinkedHashSet<>();
    private long position;

    private volatile CatalogState state;
    private volatile @Nullable String problem;

    /** Why the entries so far give no whole state. Unlike a problem, a later entry can end it. */
    private volatile @Nullable String missing;

    private volatile Runnable listener = () -> {};
    private volatile boolean started;
    private volatile boolean closed;

    /** Creates the topic if it is missing, and reads it to its end. */
    public CatalogLog(Brokers brokers, Planning planning, String topic) {
        this.brokers = brokers;
        this.planning = planning;
        this.partition = new TopicPartition(topic, 0);
        this.replay = new Replay(planning);
        this.state = replay.state();
        prepareTopic();
        follower.start();
        try {
            long end = end();
            // A long log may take any time, as long as the reading goes on.
            for (long before = -1; before < position() && position() < end; ) {
                before = position();
                reach(end);
            }
            requireAt(end);
            started = true;
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    public String topic() {
        return partition.topic();
    }

    /** The state as far as it has been read. It does not block. */
    public CatalogState state() {
        return state;
    }

    /** Why this server no longer follows the catalog, if it does not. */
    public @Nullable String problem() {
        String why = problem;
        return why != null ? why : missing;
    }

    /** Calls a listener, which must not block, after each change. */
    public void onChange(Runnable listener) {
        this.listener = listener;
    }

    /** The state with every entry that any server had written before this call. */
    public CatalogState latest() {
        long end = end();
        reach(end);
        requireAt(end);
        return state;
    }

    /** Appends an entry, and gives whether it counts. If it does, the state has it. */
    public boolean append(CatalogEntry entry) {
        byte[] bytes = entry.encode();
        // An entry that could not be replayed would stop every server.
        CatalogState base = state;
        if (base.sequence() + 1 != entry.sequence()) {
            return false;
        }
        base.after(CatalogEntry.decode(bytes), planning);
        try {
            long offset =
                    Brokers.get("write to the catalog", brokers.send(topic(), null, null, bytes, new RecordHeaders()));
            reach(offset + 1);
            requireAt(offset + 1);
        } catch (Refusal e) {
            throw e.code() != Refusal.UNAVAILABLE
                    ? e
                    : new Refusal(
                            Refusal.FAILED,
                            e.getMessage() + " The statement may yet take effect: look before you repeat it.",
                            e);
        }
        synchronized (lock) {
            return entries.get((int) entry.sequence() - 1).id().equals(entry.id());
        }
    }

    /** The entries that count, in order. */
    public List<CatalogEntry> entries() {
        synchronized (lock) {
            return List.copyOf(entries);
        }
    }

    /** Since the last call: the applications of ended queries, the ids of dropped topics, and the topics whose erasing was cut short. */
    public void takeLeftovers(Collection<String> applications, Collection<String> topics, Collection<String> erased) {
        synchronized (lock) {
            if (missing != null) {
                // The state is behind, and cannot tell which topics are in use again.
                return;
            }
            applications.addAll(retired);
            topics.addAll(doomedTopics);
            erased.addAll(halfErased);
            halfErased.clear();
            retired.clear();
            doomedTopics.clear();
        }
    }

    @Override
    public void close() {
        closed = true;
        try {
            follower.join(PATIENCE.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void prepareTopic() {
        Map<String, String> forEver = Map.of("cleanup.policy", "delete", "retention.ms", "-1", "retention.bytes", "-1");
        brokers.create(List.of(new TopicDefinition(topic(), 1, null, null, forEver)));
        Map<String, String> config = brokers.configOf(topic());
        if (brokers.partitionsOf(List.of(topic())).size() != 1
                || forEver.entrySet().stream()
                        .anyMatch(needed ->
                                !needed.getValue().equals(config.getOrDefault(needed.getKey(), needed.getValue())))) {
            throw new FluxStreamsException("The catalog's topic " + topic() + " must have one partition and "
                    + new TreeMap<>(forEver) + ", or statements would be lost. Set that.");
        }
    }

    private long end() {
        return requireNonNull(brokers.ends(List.of(partition)).get(partition));
    }

    private long position() {
        synchronized (lock) {
            return position;
        }
    }

    private void reach(long offset) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        synchronized (lock) {
            try {
                while (position < offset && problem == null && !closed && deadline - System.nanoTime() > 0) {
                    lock.wait(100);
                }
            } catch (InterruptedException e) {
                throw Refusal.interrupted(e);
            }
        }
    }

    private void requireAt(long offset) {
        String why = problem();
        if (why != null || position() < offset) {
            throw new Refusal(
                    Refusal.UNAVAILABLE, why != null ? why : "This server is behind with the catalog " + topic() + ".");
        }
    }

    private void follow() {
        while (!closed && problem == null) {
            try (TopicReader reader = new TopicReader(brokers, topic(), TopicReader.Range.ALL)) {
                while (!closed && problem == null) {
                    reader.poll().forEach(this::read);
                    advance(reader.position(partition));
                }
            } catch (RuntimeException e) {
                ServerConfig.LOG.warn("The catalog cannot be read for now: {}", e.toString());
                Brokers.waitUntil(() -> closed, Duration.ofSeconds(1));
            }
        }
    }

    private void read(RawRecord record) {
        if (problem != null || record.offset() < position()) {
            return;
        }
        try {
            CatalogEntry entry = CatalogEntry.decode(record.value());
            long last = replay.state().sequence();
            if (entry.sequence() > last + 1) {
                throw new IllegalArgumentException("It is entry " + entry.sequence() + ", and those after " + last
                        + " have been deleted. Restore the topic from a backup.");
            }
            if (entry.sequence() == last + 1) {
                apply(entry);
            }
            advance(record.offset() + 1);
        } catch (RuntimeException | LinkageError e) {
            problem = "This server cannot follow the catalog " + topic() + " beyond offset " + record.offset() + ". "
                    + e.getMessage();
            ServerConfig.LOG.error("{}", problem);
        }
    }

    private void apply(CatalogEntry entry) {
        List<Replay.Progress> before = replay.queries();
        replay.apply(entry);
        Set<String> ended =
                before.stream().map(query -> query.plan().application()).collect(Collectors.toSet());
        replay.queries().forEach(query -> ended.remove(query.plan().application()));
        String why = replay.missing();
        synchronized (lock) {
            entries.add(entry);
            retired.addAll(ended);
            before.stream()
                    .filter(query ->
                            query.erasing() && ended.contains(query.plan().application()))
                    .forEach(query -> halfErased.add(
                            requireNonNull(query.plan().layout().result().topic())));
            doomedTopics.addAll(entry.deletedTopics());
            if (why == null) {
                state = replay.state();
                missing = null;
            } else {
                missing = "This server cannot run the catalog " + topic() + ", in which " + why
                        + "\nGive it the functions that this needs, or drop or replace it on a server that has them.";
            }
        }
        if (why != null && started) {
            ServerConfig.LOG.error("{}", missing);
        }
        listener.run();
    }

    private void advance(long offset) {
        synchronized (lock) {
            if (problem == null) {
                position = Math.max(position, offset);
            }
            lock.notifyAll();
        }
    }
}
