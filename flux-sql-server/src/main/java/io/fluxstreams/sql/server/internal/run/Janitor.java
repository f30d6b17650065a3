package io.fluxstreams.sql.server.internal.run;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.sql.internal.plan.StateNames;
import io.fluxstreams.sql.server.internal.catalog.CatalogEntry;
import io.fluxstreams.sql.server.internal.catalog.CatalogLog;
import io.fluxstreams.sql.server.internal.catalog.CatalogState;
import io.fluxstreams.sql.server.internal.catalog.Deployment;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.server.internal.kafka.TableEraser;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finishes what the catalog's entries leave to do on the brokers: it deletes the topics of ended queries and of DELETE
 * TOPIC, and erases the rows of a table that is filled again. It notes when that table is whole. Each step can be repeated, and every server takes it, so a
 * crash leaves nothing undone. Thread-safe.
 */
public final class Janitor implements AutoCloseable {
    private static final Duration INTERVAL = Duration.ofSeconds(2);

    /** A younger push query may not have joined its group yet. */
    private static final Duration ABANDONED_AFTER = Duration.ofMinutes(10);

    /** The server that ran the statement has this long to erase the table before the others try. */
    private static final Duration TAKE_OVER_AFTER = Duration.ofSeconds(20);

    private final Brokers brokers;
    private final CatalogLog log;
    private final Applications applications;
    private final Supervisor supervisor;
    private final Set<String> retired = ConcurrentHashMap.newKeySet();
    private final Set<String> doomedTopics = ConcurrentHashMap.newKeySet();
    private final Set<String> halfErased = ConcurrentHashMap.newKeySet();
    private final Set<String> seenEmpty = new HashSet<>();
    private final Map<String, Instant> eraseFrom = new ConcurrentHashMap<>();
    private final ReentrantLock sweeping = new ReentrantLock();
    private final Thread thread = new Thread(this::work, "flux-sql-janitor");
    private volatile boolean closed;

    public Janitor(Brokers brokers, CatalogLog log, Applications applications, Supervisor supervisor) {
        this.brokers = brokers;
        this.log = log;
        this.applications = applications;
        this.supervisor = supervisor;
        applications.onDisk().stream()
                .filter(id -> id.startsWith(applications.transientPrefix()))
                .forEach(applications::deleteState);
        thread.start();
    }

    /** Has the application of a push query removed, once it has stopped. */
    public void retire(String application) {
        retired.add(application);
        LockSupport.unpark(thread);
    }

    /** Has this server erase a table at once. */
    public void erase(String application) {
        eraseFrom.put(application, Instant.MIN);
        LockSupport.unpark(thread);
    }

    /**
     * Waits until the catalog's ended queries have stopped on every server, and their topics and the dropped ones are
     * gone. Gives whether that happened in time.
     */
    public boolean finish(Duration patience) {
        return Brokers.waitUntil(this::sweep, patience);
    }

    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(thread);
        try {
            thread.join(INTERVAL.toMillis());
            thread.interrupt();
            thread.join(INTERVAL.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void work() {
        Instant nextSearch = Instant.MIN;
        while (!closed) {
            LockSupport.parkNanos(INTERVAL.toNanos());
            try {
                if (sweep() && !closed) {
                    log.state().queries().values().stream()
                            .filter(Deployment::erasing)
                            .forEach(this::erase);
                }
                log.state().queries().values().forEach(this::noteIfFilled);
                if (!closed && Instant.now().isAfter(nextSearch)) {
                    nextSearch = Instant.now().plus(ABANDONED_AFTER);
                    findAbandoned();
                }
            } catch (RuntimeException e) {
                if (!closed) {
                    ServerConfig.LOG.warn("What an ended query has left cannot be removed for now: {}", e.getMessage());
                }
            }
        }
    }

    /** Gives whether nothing of the catalog's is left. */
    private boolean sweep() {
        sweeping.lock();
        try {
            log.takeLeftovers(retired, doomedTopics, halfErased);
            for (String topic : List.copyOf(halfErased)) {
                // An eraser that went on would delete the rows of the topic's next writer.
                new TableEraser(brokers, transactionFor(topic)).close();
                halfErased.remove(topic);
            }
            if (retired.isEmpty() && doomedTopics.isEmpty()) {
                return true;
            }
            Set<String> groups = brokers.groups();
            List<String> stopped = retired.stream()
                    .filter(id -> supervisor.runner(id) == null && !(groups.contains(id) && brokers.hasMembers(id)))
                    .toList();
            // A query that still wrote to a deleted topic could have the brokers create it again.
            boolean quiet = retired.stream()
                    .allMatch(id -> stopped.contains(id) || id.startsWith(applications.transientPrefix()));
            // A topic that could not be deleted may have been declared again since.
            List<String> used = Deployment.topicsOf(log.state().session().catalog().sources().values().stream());
            delete(brokers.topicIds().entrySet().stream()
                    .filter(topic ->
                            (quiet && doomedTopics.contains(topic.getValue()) && !used.contains(topic.getKey()))
                                    || stopped.stream()
                                            .anyMatch(id -> topic.getKey().startsWith(id + "-")))
                    .map(Map.Entry::getValue)
                    .toList());
            if (quiet) {
                doomedTopics.clear();
            }
            for (String id : stopped) {
                applications.deleteState(id);
                if (groups.contains(id)) {
                    deleteGroup(id);
                }
                retired.remove(id);
            }
            return quiet;
        } finally {
            sweeping.unlock();
        }
    }

    /** A deletion that the brokers forbid is given up, or it would hold up every later statement. */
    private void delete(List<String> topicIds) {
        try {
            brokers.delete(topicIds);
        } catch (Refusal e) {
            if (e.code() == Refusal.UNAVAILABLE) {
                throw e;
            }
            ServerConfig.LOG.error("Topics that are no longer needed stay on the brokers. {}", e.getMessage());
        }
    }

    private String transactionFor(String topic) {
        return log.topic() + "-" + StateNames.hash(topic);
    }

    /** The brokers expire an empty group by themselves, so a refusal does no harm. */
    private void deleteGroup(String id) {
        try {
            brokers.deleteGroup(id);
        } catch (Refusal e) {
            ServerConfig.LOG.info("{}", e.getMessage());
        }
    }

    private void erase(Deployment query) {
        String application = query.application();
        String topic = requireNonNull(query.query().sink().topic());
        String transaction = transactionFor(topic);
        Instant from =
                eraseFrom.computeIfAbsent(application, unused -> Instant.now().plus(TAKE_OVER_AFTER));
        if (Instant.now().isBefore(from) || (!from.equals(Instant.MIN) && brokers.isInTransaction(transaction))) {
            return;
        }
        eraseFrom.put(
                application,
                Instant.now().plusMillis(ThreadLocalRandom.current().nextLong(2_000, 10_000)));
        try (TableEraser eraser = new TableEraser(brokers, transaction)) {
            if (stillErasing(application) != null) {
                eraser.erase(
                        topic,
                        log.topic(),
                        () -> CatalogEntry.of(
                                        requireErasing(application).sequence() + 1,
                                        null,
                                        CatalogEntry.Action.ERASED,
                                        application,
                                        Map.of(),
                                        Map.of())
                                .encode());
            }
        }
        if (stillErasing(application) == null) {
            eraseFrom.remove(application);
        }
    }

    /** If another entry comes first, the next round tries again. */
    private void noteIfFilled(Deployment query) {
        String application = query.application();
        QueryRunner runner = supervisor.runner(application);
        if (closed || runner == null || !isFilling(query) || !runner.isWhole(brokers)) {
            return;
        }
        CatalogState state = log.latest();
        if (state.queries().values().stream()
                .anyMatch(other -> other.application().equals(application) && isFilling(other))) {
            log.append(CatalogEntry.of(
                    state.sequence() + 1, null, CatalogEntry.Action.FILLED, application, Map.of(), Map.of()));
        }
    }

    /** A table that is only stored waits for no other task, so its offsets are proof enough. */
    private static boolean isFilling(Deployment query) {
        return query.query().writes() && !query.plan().wholeAt().isEmpty();
    }

    private @Nullable CatalogState stillErasing(String application) {
        CatalogState state = log.latest();
        return state.queries().values().stream()
                        .anyMatch(
                                query -> query.erasing() && query.application().equals(application))
                ? state
                : null;
    }

    private CatalogState requireErasing(String application) {
        CatalogState state = stillErasing(application);
        if (state == null) {
            throw new Refusal(Refusal.FAILED, "The query of " + application + " ended while its table was erased.");
        }
        return state;
    }

    /** Finds the push queries of servers that have crashed: their groups are empty at two searches in a row. */
    private void findAbandoned() {
        Pattern named = Pattern.compile(Pattern.quote(applications.transientPrefix()) + "([0-9]{1,12})-[0-9a-f]{8}");
        List<String> here = applications.onDisk();
        List<String> empty = Stream.concat(brokers.groups().stream(), brokers.topicIds().keySet().stream())
                .map(named::matcher)
                .filter(Matcher::lookingAt)
                .filter(name -> Instant.ofEpochSecond(Long.parseLong(name.group(1)))
                        .plus(ABANDONED_AFTER)
                        .isBefore(Instant.now()))
                .map(Matcher::group)
                .distinct()
                .filter(id -> !here.contains(id) && !brokers.hasMembers(id))
                .toList();
        empty.stream().filter(seenEmpty::contains).forEach(retired::add);
        seenEmpty.clear();
        seenEmpty.addAll(empty);
    }
}
