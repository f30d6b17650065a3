package io.fluxstreams.sql.server.internal.run;

import static java.util.Objects.requireNonNullElse;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.internal.view.QueryAccess;
import io.fluxstreams.internal.view.ReceiptException;
import io.fluxstreams.internal.view.SerializedTable;
import io.fluxstreams.internal.view.SerializedTable.ReadOptions;
import io.fluxstreams.query.QueryHandler;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.sql.internal.session.PersistentQuery;
import io.fluxstreams.sql.server.internal.catalog.Deployment;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.config.ServerLimit;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.State;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Keeps one persistent query running on this server, and restarts it with backoff when it fails. The supervisor's thread
 * drives it, and any may read it.
 */
public final class QueryRunner {
    /** The query's application, while this server runs it. */
    public record Running(FluxStreams app, QueryHandler tables, PersistentQuery query) {}

    /** A failure of the query on this server. */
    public record Failure(long time, String message) {}

    private static final int KEPT_FAILURES = 10;
    private static final long STABLE_NANOS = TimeUnit.MINUTES.toNanos(1);

    /** A check that began again would wait for later traffic too, so one is given as long as it takes. */
    private static final Duration FILL_PATIENCE = Duration.ofDays(365);

    private final ServerConfig config;
    private final Applications applications;
    private final Runnable wake;

    private volatile Deployment deployment;
    private volatile @Nullable Running running;
    private volatile List<Failure> failures = List.of();
    private volatile int restarts;
    private volatile boolean failing;
    private volatile boolean whole;

    /** Follows the fill through the application that is running. Guarded by this. */
    private @Nullable CompletableFuture<Void> filled;

    private CompletableFuture<Void> ended = CompletableFuture.completedFuture(null);
    private boolean stopping;
    private int failuresInARow;
    private long startedAt;
    private long notBefore = System.nanoTime();

    QueryRunner(Deployment deployment, ServerConfig config, Applications applications, Runnable wake) {
        this.deployment = deployment;
        this.config = config;
        this.applications = applications;
        this.wake = wake;
    }

    public Deployment deployment() {
        return deployment;
    }

    public @Nullable Running running() {
        return running;
    }

    /** The latest failures, oldest first. */
    public List<Failure> failures() {
        return failures;
    }

    public int restarts() {
        return restarts;
    }

    /** Why the query does not run, if it has failed and has not got past that. */
    public @Nullable String error() {
        List<Failure> all = failures;
        String refusal = deployment.refusal();
        return refusal != null ? refusal : failing ? all.get(all.size() - 1).message() : null;
    }

    /** The application's state in lower case, or why there is none. */
    public String phase() {
        Running now = running;
        if (now == null) {
            return error() != null ? "failed" : deployment.erasing() ? "erasing" : "starting";
        }
        State state = now.app().health().state();
        return state == State.CREATED ? "starting" : state.name().toLowerCase(Locale.ROOT);
    }

    /**
     * Whether all that the sources held when the query was made has had its effect on its tables, through any
     * repartitions and operators that wait for time. It can block. The first call after the sources have been read begins
     * a check in the background, whose outcome a later one gives.
     */
    public boolean isWhole(Brokers brokers) {
        Running now = running;
        if (isKnownWhole() || now == null) {
            return isKnownWhole();
        }
        List<Receipt> last = new ArrayList<>();
        deployment
                .plan()
                .wholeAt()
                .forEach((topic, ends) -> IntStream.range(0, ends.size())
                        .filter(partition -> ends.get(partition) > 0)
                        .forEach(partition -> last.add(new Receipt(topic, partition, ends.get(partition) - 1))));
        Map<TopicPartition, Long> committed = brokers.committed(deployment.application());
        if (last.stream()
                .allMatch(end ->
                        committed.getOrDefault(new TopicPartition(end.topic(), end.partition()), 0L) > end.offset())) {
            follow(now, last);
        }
        return whole;
    }

    public boolean isKnownWhole() {
        return whole || deployment.plan().wholeAt().isEmpty();
    }

    /** Takes one step towards running a deployment, or with null towards having stopped. Gives whether nothing runs. */
    @SuppressWarnings("ReferenceEquality")
    boolean advance(@Nullable Deployment wanted) {
        if (wanted != null && wanted.query() != deployment.query()) {
            failuresInARow = 0;
            notBefore = System.nanoTime();
        }
        deployment = wanted == null ? deployment : wanted;
        Running now = running;
        if (now != null && ended.isDone()) {
            release(now);
            now = null;
        }
        if (now == null) {
            if (wanted != null && wanted.refusal() == null && !wanted.erasing() && System.nanoTime() - notBefore >= 0) {
                start(wanted);
            }
        } else if (wanted == null || wanted.query() != now.query()) {
            stop(now);
        } else if (!stopping) {
            setPaused(now.app(), wanted.paused());
            Health health = now.app().health();
            // A record that fails again does so soon after the start.
            if (health.ready() && System.nanoTime() - startedAt > TimeUnit.SECONDS.toNanos(5)) {
                failing = false;
            }
        }
        return running == null;
    }

    private void start(Deployment wanted) {
        startedAt = System.nanoTime();
        try {
            FluxStreams app = applications.create(wanted);
            running = new Running(app, applications.serve(app, wanted.query().sink()), wanted.query());
            stopping = false;
            setPaused(app, wanted.paused());
            ended = app.terminated().toFuture();
            var unused = ended.whenComplete((done, error) -> wake.run());
            app.start().onErrorComplete().subscribe();
        } catch (RuntimeException | LinkageError e) {
            failed(e);
        }
    }

    private void stop(Running now) {
        if (!stopping) {
            stopping = true;
            now.tables().endStreams();
            now.app().stop().onErrorComplete().subscribe();
        }
    }

    private void release(Running now) {
        Throwable error = ended.handle((done, failure) -> failure).join();
        if (error != null && !stopping) {
            failed(error);
        }
        synchronized (this) {
            running = null;
            if (filled != null) {
                filled.cancel(false);
            }
        }
        now.tables().close();
    }

    private void failed(Throwable error) {
        long now = System.nanoTime();
        failuresInARow = now - startedAt > STABLE_NANOS ? 1 : failuresInARow + 1;
        long delay = Math.min(
                (long) config.limit(ServerLimit.FIRST_BACKOFF_MILLIS) << Math.min(failuresInARow - 1, 20),
                config.limit(ServerLimit.LONGEST_BACKOFF_MILLIS));
        notBefore = now + TimeUnit.MILLISECONDS.toNanos(delay);
        String message = config.withoutSecrets(requireNonNullElse(error.getMessage(), error.toString()));
        List<Failure> all = new ArrayList<>(failures);
        all.add(new Failure(System.currentTimeMillis(), message));
        failures = List.copyOf(all.subList(Math.max(0, all.size() - KEPT_FAILURES), all.size()));
        restarts = Math.incrementExact(restarts);
        failing = true;
        ServerConfig.LOG.warn(
                "The query {} has failed, and starts again in {} ms: {}", deployment.id(), delay, message);
    }

    @SuppressWarnings("ReferenceEquality")
    private synchronized void follow(Running now, List<Receipt> last) {
        if (now != running || (filled != null && !filled.isCompletedExceptionally())) {
            return;
        }
        QueryAccess access = QueryAccess.of(now.app());
        Collection<List<Receipt>> byTopic =
                last.stream().collect(Collectors.groupingBy(Receipt::topic)).values();
        filled = Flux.fromIterable(access.tables())
                .concatMap(table -> Flux.fromIterable(byTopic)
                        .concatMap(receipts -> reached(access.views().table(table), receipts)))
                .doOnComplete(() -> whole = true)
                .then()
                .toFuture();
    }

    /** Records that do not lead to the table are not waited for. */
    private static Mono<Void> reached(SerializedTable table, List<Receipt> receipts) {
        return table.awaitProcessed(new ReadOptions(false, FILL_PATIENCE, receipts))
                .onErrorComplete(ReceiptException.class);
    }

    private static void setPaused(FluxStreams app, boolean paused) {
        if (paused) {
            app.pause();
        } else {
            app.resume();
        }
    }
}
