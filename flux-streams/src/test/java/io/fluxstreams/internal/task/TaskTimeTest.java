package io.fluxstreams.internal.task;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.Blueprints;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.RepartitionFormat.Marker;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.store.CacheBudget;
import io.fluxstreams.internal.store.MemoryBudget;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.record.Topic;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.Stores;
import io.fluxstreams.window.WindowedSerdes;
import io.fluxstreams.window.Windows;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Sinks;
import reactor.test.scheduler.VirtualTimeScheduler;

/** Single tasks around a repartition from two partitions, under conditions that the test driver never produces. */
class TaskTimeTest {
    private static final Windows TENS = Windows.tumbling(ofMillis(10)).finalResults();
    private static final int ACTIVE = RepartitionFormat.ACTIVE;
    private static final int WRITER = 0;
    private static final int READER = 1;

    private final VirtualTimeScheduler wall = VirtualTimeScheduler.create();
    private final Map<String, ByteStore> disks = new HashMap<>();
    private final Queue<Runnable> jobs = new ArrayDeque<>();
    private PendingWatermarks unannounced = PendingWatermarks.NONE;

    @Test
    void theIdleTimeoutWaitsWhileTheTaskIsDisconnectedOrLagging() {
        Running reader = new Running(READER, 1, TENS).record(9).marker(0, 9, 1).marker(1, -1, 1);
        reader.task.setConnected(false);
        pass(60_000);
        reader.lag(RecordBatch.UNKNOWN_LAG).task.setConnected(true);
        pass(60_000);
        reader.lag(5);
        pass(60_000);
        assertThat(reader.output).isEmpty();

        reader.lag(0);
        pass(5000);
        assertThat(reader.output).hasSize(1);
    }

    @Test
    void silenceNeverMeansIdle() {
        Running reader = new Running(READER, 1, TENS).record(9).marker(0, 500, 1);
        pass(60_000);
        assertThat(reader.output).isEmpty();

        reader.marker(1, 10, ACTIVE);
        pass(10);
        assertThat(reader.output).hasSize(1);
    }

    @Test
    void idlenessLastsForOneGenerationEvenIfTheGroupCountsAfresh() {
        Running reader = new Running(READER, 7, TENS).marker(1, 0, 7).record(9);
        reader.task.setGeneration(8);
        reader.marker(0, 500, ACTIVE);
        reader.task.setGeneration(1);
        pass(60_000);
        assertThat(reader.output).isEmpty();

        reader.marker(1, 0, 1);
        pass(10);
        assertThat(reader.output).hasSize(1);
    }

    @Test
    void markersAreRateLimitedAndIdlenessIsDeclaredOnlyWhenCaughtUpAndConnected() {
        Running writer =
                new Running(WRITER, 3, TENS).record(1).record(2).record(3).lag(1);
        pass(60_000);
        assertThat(writer.markers()).containsExactly(new Marker(0, -1, ACTIVE), new Marker(0, 3, ACTIVE));

        writer.task.setConnected(false);
        writer.lag(0);
        pass(60_000);
        writer.task.setConnected(true);
        pass(1999);
        assertThat(writer.markers()).hasSize(2);
        pass(1);
        assertThat(writer.markers()).endsWith(new Marker(0, 3, 3));
    }

    @Test
    void aTaskThatStopsAnnouncesItsLastTime() {
        Running writer = new Running(WRITER, 1, TENS).record(42);
        writer.task.finish();
        pass(10);

        assertThat(writer.markers()).endsWith(new Marker(0, 42, ACTIVE));
    }

    @Test
    void theSuccessorOfALostTaskAnnouncesWhatWasStillDue() {
        Running lost = new Running(WRITER, 1, TENS).record(42).record(7);
        pass(100);
        lost.dispose();
        assertThat(lost.markers()).containsExactly(new Marker(0, -1, ACTIVE));
        assertThat(unannounced.byTopic()).isEqualTo(Map.of("app-t-repartition", 42L));

        Running successor = new Running(WRITER, 2, TENS);
        pass(100);
        assertThat(successor.markers()).containsExactly(new Marker(0, 42, ACTIVE));
        assertThat(unannounced).isEqualTo(PendingWatermarks.NONE);
    }

    @Test
    void aLongerGraceReopensNoWindow() {
        Running first =
                new Running(READER, 1, TENS).record(5).marker(0, 12, ACTIVE).marker(1, 12, ACTIVE);
        pass(100);
        first.dispose();
        Running second = new Running(READER, 1, TENS.withGrace(ofMillis(100)))
                .record(6)
                .marker(0, 500, ACTIVE)
                .marker(1, 500, ACTIVE);
        pass(100);

        assertThat(first.output).hasSize(1);
        assertThat(second.output).isEmpty();
        assertThat(second.error).isNull();
    }

    @Test
    void storedRowsOfOtherWindowsAreRefused() {
        Running first = new Running(READER, 1, TENS).record(5);
        pass(100);
        first.dispose();

        assertThat(new Running(READER, 1, Windows.tumbling(ofMillis(20)).finalResults()).error)
                .hasMessageContainingAll("Table 't' now has tumbling windows (size 20 ms", "new name");
    }

    private void runInTurn(Runnable job) {
        jobs.add(job);
        if (jobs.size() == 1) {
            for (; !jobs.isEmpty(); jobs.remove()) {
                jobs.element().run();
            }
        }
    }

    private void pass(long millis) {
        wall.advanceTimeBy(ofMillis(millis));
    }

    private final class Running extends BaseSubscriber<Epoch> {
        final Task task;
        final List<OutputRecord> output = new ArrayList<>();
        Throwable error;
        private final Sinks.Many<RecordBatch> input = Sinks.many().unicast().onBackpressureBuffer();
        private final TopicPartition partition;
        private final int stage;
        private long offset;

        Running(int stage, int generation, Windows windows) {
            Topology.Builder builder = Topology.builder();
            builder.stream(Topic.of("in", Serdes.String(), Serdes.String()))
                    .groupBy((key, value) -> key, Serdes.String())
                    .windowedBy(windows)
                    .reduce("t", String::concat)
                    .to(Topic.of("out", WindowedSerdes.session(Serdes.String()), Serdes.String()));
            Plan plan = Blueprints.of(builder.build()).plan("app", Map.of("in", 2));
            TaskSettings settings = EngineConfig.of(Settings.builder("app", "127.0.0.1:1")
                            .set("time.idle.timeout.ms", 1000)
                            .build())
                    .taskSettings();
            TaskEnvironment environment = new TaskEnvironment(
                    settings,
                    new CacheBudget(1 << 20),
                    new MemoryBudget(1 << 20),
                    wall,
                    new SimpleMeterRegistry(),
                    topic -> 1);
            TaskId id = new TaskId(stage, 0);
            this.stage = stage;
            partition = new TopicPartition(stage == WRITER ? "in" : "app-t-repartition", 0);
            task = new Task(
                    plan,
                    id,
                    environment,
                    store -> disks.computeIfAbsent(store.name(), name -> Stores.inMemory()),
                    TaskTimeTest.this::runInTurn);
            task.setGeneration(generation);
            task.run(Map.of(partition, new Task.Input(0, input.asFlux())), unannounced)
                    .subscribe(this);
        }

        Running record(long timestamp) {
            byte[] value = "v".getBytes(UTF_8);
            return feed(timestamp, value, stage == WRITER ? value : RepartitionFormat.wrap(value, false));
        }

        Running marker(int upstream, long time, int idleIn) {
            return feed(Math.max(0, time), null, RepartitionFormat.encode(new Marker(upstream, time, idleIn)));
        }

        Running lag(long lag) {
            input.tryEmitNext(new RecordBatch(partition, List.of(), offset, lag))
                    .orThrow();
            return this;
        }

        List<Marker> markers() {
            return output.stream()
                    .filter(record -> record.key() == null && record.partition() == 0)
                    .map(record ->
                            RepartitionFormat.marker(new InputRecord(partition, 0, 0, null, record.value(), null)))
                    .toList();
        }

        private Running feed(long timestamp, byte[] key, byte[] value) {
            InputRecord record = new InputRecord(partition, offset++, timestamp, key, value, null);
            input.tryEmitNext(new RecordBatch(partition, List.of(record), offset, 0))
                    .orThrow();
            return this;
        }

        @Override
        protected void hookOnSubscribe(org.reactivestreams.Subscription subscription) {
            request(1);
        }

        @Override
        protected void hookOnNext(Epoch epoch) {
            output.addAll(epoch.output());
            unannounced = epoch.unannounced();
            for (Epoch.Changes changes : epoch.changes()) {
                Batch batch = new Batch();
                changes.records().forEach(row -> RowLayout.apply(batch, row.key(), row.value(), row.timestamp()));
                disks.get(changes.store().name()).write(batch);
            }
            request(1);
        }

        @Override
        protected void hookOnError(Throwable failure) {
            error = failure;
        }
    }
}
