package io.fluxstreams.nexmark;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toMap;

import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.nexmark.Engine.Moment;
import io.fluxstreams.samples.host.GroupProgress;
import io.fluxstreams.samples.host.WholeTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * One side's pass over the input, with empty state. The clock runs from the end of its start-up until it has committed
 * both the last of its input and the last of its output.
 */
final class Run {
    private static final Duration PATIENCE = Duration.ofMinutes(5);
    private static final Duration LULL = Duration.ofMillis(300);
    private static final Duration QUIET = Duration.ofMillis(2_200);
    private static final Duration LONG_QUIET = Duration.ofSeconds(14);
    private static final Duration POLL = Duration.ofMillis(50);

    /** What a run took, and what was wrong with its result, if anything. */
    record Outcome(double seconds, Duration cpu, @Nullable String mistake) {}

    private final LocalBroker broker;
    private final Admin admin;
    private final Engine engine;
    private final Side side;
    private final Query query;
    private final Side.Place place;
    private final String output;
    private final FlinkCheckpoints checkpoints;
    private Map<TopicPartition, Long> inputEnds = Map.of();
    private Map<TopicPartition, Long> read = Map.of();
    private Map<TopicPartition, Long> written = Map.of();
    private Moment lastCommit = new Moment(System.nanoTime(), Duration.ZERO);

    Run(LocalBroker broker, Engine engine, Query query, Side.Place place) {
        this.broker = broker;
        this.admin = broker.admin();
        this.engine = engine;
        this.side = engine.side();
        this.query = query;
        this.place = place;
        this.checkpoints = new FlinkCheckpoints(place.checkpoints());
        this.output = Side.output(query, place.id());
    }

    /** Runs the query for a time, or until it has read its input, and throws the result away. */
    void warmUp(Duration time) throws IOException, ExecutionException, InterruptedException {
        Moment start = start();
        await(() -> read.equals(inputEnds) || System.nanoTime() - start.nanos() > time.toNanos());
        stop();
    }

    Outcome measure(Result expected) throws IOException, ExecutionException, InterruptedException {
        Moment start = start();
        Moment drained = awaitInput();
        String mistake = checkOnceQuiet(expected);
        // A window of the wall clock ends when it does, however fast the engine is.
        Moment end = query.usesProcessingTime() ? drained : lastCommit;
        stop();
        return new Outcome(
                withoutLastWait((end.nanos() - start.nanos()) / 1e9), end.cpu().minus(start.cpu()), mistake);
    }

    private Moment start() throws IOException, InterruptedException {
        Files.createDirectories(place.dir());
        broker.createTopic(output, NexmarkCommand.PARTITIONS);
        inputEnds = ends(query.inputs(), IsolationLevel.READ_COMMITTED);
        return engine.start(query, place);
    }

    private void stop() throws IOException, ExecutionException, InterruptedException {
        engine.stop();
        List<String> topics = admin.listTopics().names().get().stream()
                .filter(topic -> topic.startsWith(place.id() + "-"))
                .toList();
        admin.deleteTopics(topics).all().get();
        Utils.delete(place.dir().toFile());
    }

    /** Flink commits on a timer only, so it idles for half an interval at the end. That is not held against it. */
    private double withoutLastWait(double seconds) {
        return side == Side.FLINK ? Math.max(seconds - Side.COMMIT_MILLIS / 2000.0, seconds / 2) : seconds;
    }

    private Moment awaitInput() throws InterruptedException {
        await(() -> read.equals(inputEnds));
        if (side == Side.FLINK) {
            return lastCommit;
        }
        // A checkpoint of Flink covers all stages, but here the later ones have their own offsets.
        try (GroupProgress progress = new GroupProgress(admin, connection(), place.id())) {
            return new Moment(
                    progress.awaitDrained(PATIENCE, this::look), engine.now().cpu());
        }
    }

    /**
     * Checks the output while it waits to see that no more comes, and again if more does. It waits longer for a result
     * that is not yet right.
     */
    private @Nullable String checkOnceQuiet(Result expected) throws InterruptedException {
        while (true) {
            await(() -> isQuiet(LULL));
            Map<TopicPartition, Long> checked = written;
            CompletableFuture<Optional<String>> check =
                    CompletableFuture.supplyAsync(() -> Optional.ofNullable(check(expected)));
            await(check::isDone);
            Duration quiet = check.join().isEmpty() ? QUIET : LONG_QUIET;
            await(() -> !written.equals(checked) || isQuiet(quiet));
            if (written.equals(checked)) {
                return check.join().orElse(null);
            }
        }
    }

    private boolean isQuiet(Duration time) {
        return System.nanoTime() - lastCommit.nanos() > time.toNanos()
                && written.equals(ends(List.of(output), IsolationLevel.READ_UNCOMMITTED));
    }

    private void await(BooleanSupplier condition) throws InterruptedException {
        for (look(); !condition.getAsBoolean(); look()) {
            if (System.nanoTime() - lastCommit.nanos() > PATIENCE.toNanos()) {
                throw new FluxStreamsException("It committed nothing for " + PATIENCE.toMinutes() + " minutes.");
            }
            Thread.sleep(POLL.toMillis());
        }
    }

    private void look() {
        Map<TopicPartition, Long> nowRead = side == Side.FLINK ? checkpoints.offsets(inputEnds.keySet()) : committed();
        Map<TopicPartition, Long> nowWritten = ends(List.of(output), IsolationLevel.READ_COMMITTED);
        Moment now = engine.now();
        if (!nowRead.equals(read) || !nowWritten.equals(written)) {
            lastCommit = now;
        }
        read = nowRead;
        written = nowWritten;
    }

    private Map<TopicPartition, Long> committed() {
        try {
            Map<TopicPartition, OffsetAndMetadata> offsets = admin.listConsumerGroupOffsets(place.id())
                    .partitionsToOffsetAndMetadata()
                    .get();
            return inputEnds.keySet().stream().collect(toMap(identity(), partition -> {
                OffsetAndMetadata offset = offsets.get(partition);
                return offset == null ? 0 : offset.offset();
            }));
        } catch (ExecutionException | InterruptedException e) {
            if (e.getCause() instanceof RetriableException) {
                return read;
            }
            throw new IllegalStateException("Cannot read the offsets of " + place.id(), e);
        }
    }

    private Map<TopicPartition, Long> ends(List<String> topics, IsolationLevel isolation) {
        Map<TopicPartition, OffsetSpec> wanted = topics.stream()
                .flatMap(topic ->
                        IntStream.range(0, NexmarkCommand.PARTITIONS).mapToObj(n -> new TopicPartition(topic, n)))
                .collect(toMap(identity(), any -> OffsetSpec.latest()));
        return admin
                .listOffsets(wanted, new ListOffsetsOptions(isolation))
                .all()
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .entrySet()
                .stream()
                .collect(toMap(Map.Entry::getKey, end -> end.getValue().offset()));
    }

    private @Nullable String check(Result expected) {
        Result actual = expected.another();
        WholeTopic.read(connection(), output, side.reader(query, place.id(), actual));
        return actual.differenceFrom(expected);
    }

    private Map<String, Object> connection() {
        return Map.of("bootstrap.servers", broker.bootstrapServers());
    }
}
