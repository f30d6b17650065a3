package io.fluxstreams.internal.task;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fluxstreams.Blueprints;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.format.Watermark.Status;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.store.CacheBudget;
import io.fluxstreams.internal.store.MemoryBudget;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.internal.time.EndOffsets;
import io.fluxstreams.record.Topic;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.Stores;
import io.fluxstreams.window.WindowedSerdes;
import io.fluxstreams.window.Windows;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Sinks;
import reactor.test.scheduler.VirtualTimeScheduler;

/** Single tasks around a repartition from two partitions, under conditions that the test driver never produces. */
class TaskTimeTest {
    private static final Windows TENS = Windows.tumbling(ofMillis(10)).finalResults();
    private static final int WRITER = 0;
    private static final int READER = 1;

    private final VirtualTimeScheduler wall = VirtualTimeScheduler.create();
    private final Map<String, ByteStore> disks = new HashMap<>();
    private final Queue<Runnable> jobs = new ArrayDeque<>();
    private PendingWatermarks unannounced = PendingWatermarks.NONE;

    private final List<Running> tasks = new ArrayList<>();

    /** The sum of the sources' end offsets. */
    private long date = 10;

    private boolean brokersAnswer = true;
    private long inContactSince;
    private EndOffsets ends;

    @Test
    void theIdleTimeoutWaitsWhileTheTaskIsDisconnectedOrLagging() {
        brokersAnswer = false;
        Running reader = new Running(READER, 1, TENS).record(9).idle(0, 9, 1).idle(1, -1, 1);
        pass(60_000);
        reader.lag(RecordBatch.UNKNOWN_LAG);
        brokersAnswer = true;
        pass(60_000);
        reader.lag(5);
        pass(60_000);
        assertThat(reader.output).isEmpty();

        reader.lag(0);
        pass(5000);
        assertThat(reader.output).hasSize(1);
    }

    @Test
    void theIdleTimeoutCountsTheTimeThatTheTaskWasDown() {
        Windows twelveSeconds = Windows.tumbling(Duration.ofSeconds(12)).finalResults();
        Running first =
                new Running(READER, 1, twelveSeconds).record(0).idle(0, 0, 1).idle(1, -1, 1);
        pass(2_000);
        first.dispose();
        pass(12_000);

        Running second = new Running(READER, 2, twelveSeconds).idle(0, 0, 2).idle(1, -1, 2);
        pass(900);
        assertThat(second.output).isEmpty();
        pass(400);
        assertThat(second.output).hasSize(1);
    }

    @Test
    void silenceNeverMeansIdle() {
        Running reader = new Running(READER, 1, TENS).record(9).idle(0, 500, 1);
        pass(60_000);
        assertThat(reader.output).isEmpty();

        reader.active(1, 10);
        pass(10);
        assertThat(reader.output).hasSize(1);
    }

    @Test
    void aProofOfIdlenessReleasesOnlyWhatCameBeforeIt() {
        Running reader = new Running(READER, 1, TENS).idle(1, -1, 1).record(9).active(0, 9);
        pass(1_000);
        date++;
        reader.record(500).active(0, 500);
        pass(60_000);
        assertThat(reader.output).isEmpty();

        reader.idle(1, -1, 1);
        pass(10);
        assertThat(reader.output).hasSize(1);
    }

    @Test
    void idlenessLastsForOneGenerationEvenIfTheGroupCountsAfresh() {
        Running reader = new Running(READER, 7, TENS).idle(1, 0, 7).record(9);
        reader.task.setGeneration(8);
        reader.active(0, 500);
        reader.task.setGeneration(1);
        pass(60_000);
        assertThat(reader.output).isEmpty();

        reader.idle(1, 0, 1);
        pass(10);
        assertThat(reader.output).hasSize(1);
    }

    @Test
    void watermarksAreRateLimitedAndIdlenessIsDeclaredOnlyWhenCaughtUpAndInContact() {
        Running writer =
                new Running(WRITER, 3, TENS).record(1).record(2).record(3).lag(1);
        pass(60_000);
        assertThat(writer.watermarks())
                .extracting(Watermark::time, Watermark::status)
                .containsExactly(tuple(-1L, Status.BEHIND), tuple(3L, Status.BEHIND));

        brokersAnswer = false;
        writer.lag(0);
        pass(60_000);
        brokersAnswer = true;
        pass(1900);
        assertThat(writer.watermarks()).extracting(Watermark::status).doesNotContain(Status.IDLE);
        pass(200);
        assertThat(writer.watermarks()).endsWith(new Watermark(0, 3, 3, 3, date, 3, Status.IDLE));
    }

    @Test
    void aProofIsRenewedWhileOtherPartitionsMoveAndNotWhenAllIsQuiet() {
        Running writer = new Running(WRITER, 1, TENS).record(5);
        pass(5_000);
        int epochs = writer.epochs;
        pass(60_000);
        assertThat(writer.epochs).isEqualTo(epochs);

        date++;
        pass(500);
        assertThat(writer.watermarks()).endsWith(new Watermark(0, 5, 5, 5, date, 1, Status.IDLE));

        brokersAnswer = false;
        date++;
        pass(60_000);
        assertThat(writer.epochs).isEqualTo(epochs + 1);
    }

    @Test
    void aTaskThatStopsAnnouncesItsLastTime() {
        Running writer = new Running(WRITER, 1, TENS).record(42);
        writer.task.finish();
        pass(10);
        assertThat(writer.watermarks()).extracting(Watermark::time).endsWith(42L);
    }

    @Test
    void theSuccessorOfALostTaskAnnouncesWhatWasStillDue() {
        Running lost = new Running(WRITER, 1, TENS).record(42).record(7);
        pass(100);
        lost.dispose();
        assertThat(lost.watermarks()).extracting(Watermark::time).containsExactly(-1L);
        assertThat(unannounced.byTopic()).isEqualTo(Map.of("app-t-repartition", 42L, "in/timed", 0L));

        Running successor = new Running(WRITER, 2, TENS);
        pass(100);
        assertThat(successor.watermarks()).extracting(Watermark::time).containsExactly(42L);
        assertThat(unannounced).isEqualTo(PendingWatermarks.NONE);
    }

    @Test
    void aLongerGraceReopensNoWindow() {
        Running first = new Running(READER, 1, TENS).record(5).active(0, 12).active(1, 12);
        pass(100);
        first.dispose();
        Running second = new Running(READER, 1, TENS.withGrace(ofMillis(100)))
                .record(6)
                .active(0, 500)
                .active(1, 500);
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
        for (long left = millis; left > 0; left -= 100) {
            askBrokers();
            wall.advanceTimeBy(ofMillis(Math.min(100, left)));
        }
    }

    private void askBrokers() {
        long now = wall.now(TimeUnit.MILLISECONDS);
        if (!brokersAnswer) {
            inContactSince = now + 100;
            return;
        }
        long end = tasks.isEmpty() ? 0 : tasks.get(tasks.size() - 1).end;
        ends = new EndOffsets(Map.of(new TopicPartition("in", 0), end), now, date, date, inContactSince);
        tasks.forEach(running -> running.task.onEndOffsets());
    }

    private final class Running extends BaseSubscriber<Epoch> {
        final Task task;
        final List<OutputRecord> output = new ArrayList<>();
        Throwable error;
        int epochs;
        private final Sinks.Many<RecordBatch> input = Sinks.many().unicast().onBackpressureBuffer();
        private final TopicPartition partition;
        private final int stage;
        private long offset;
        private long end;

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
                    () -> ends,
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
            tasks.add(this);
            task.setGeneration(generation);
            task.run(Map.of(partition, new Task.Input(0, from -> input.asFlux())), unannounced)
                    .subscribe(this);
        }

        Running record(long timestamp) {
            byte[] value = "v".getBytes(UTF_8);
            return feed(timestamp, value, stage == WRITER ? value : RepartitionFormat.wrap(value, false));
        }

        Running active(int upstream, long time) {
            return watermark(Watermark.ofTime(upstream, time));
        }

        Running idle(int upstream, long time, int generation) {
            return watermark(new Watermark(upstream, time, time, time, date, generation, Status.IDLE));
        }

        private Running watermark(Watermark watermark) {
            return feed(Math.max(0, watermark.time()), null, RepartitionFormat.encode(watermark));
        }

        Running lag(long lag) {
            end = offset + lag;
            input.tryEmitNext(new RecordBatch(partition, List.of(), offset, lag))
                    .orThrow();
            return this;
        }

        List<Watermark> watermarks() {
            return output.stream()
                    .filter(record -> record.key() == null && record.partition() == 0)
                    .map(record ->
                            RepartitionFormat.watermark(new InputRecord(partition, 0, 0, null, record.value(), null)))
                    .toList();
        }

        private Running feed(long timestamp, byte[] key, byte[] value) {
            InputRecord record = new InputRecord(partition, offset++, timestamp, key, value, null);
            end = offset;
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
            epochs++;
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
