package io.fluxstreams.internal.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.fluxstreams.Blueprints;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.store.CacheBudget;
import io.fluxstreams.internal.store.MemoryBudget;
import io.fluxstreams.record.Topic;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.test.scheduler.VirtualTimeScheduler;

/** Tasks with endless input share one budget. A task is stuck for as long as the test does not commit its epoch. */
class TaskBuffersTest {
    private static final long BUDGET = 8 << 20;
    private static final byte[] VALUE = new byte[1000];

    private final MemoryBudget budget = new MemoryBudget(BUDGET);
    private final Queue<Runnable> turns = new ArrayDeque<>();

    @Test
    void tasksThatGetStuckOneAfterAnotherStayWithinTheBudget() {
        List<Running> stuck = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            stuck.add(new Running());
            runTurns();
        }
        long sealed = stuck.stream().mapToLong(task -> task.epochs.get(0)).sum();
        assertThat(budget.used()).as("sealed and open epochs").isCloseTo(2 * sealed, withinPercentage(1));
        assertThat(budget.used()).isBetween(BUDGET, BUDGET + 6 * (260 << 10));

        stuck.forEach(Running::cancel);
        runTurns();
        assertThat(budget.used()).isZero();
    }

    @Test
    void aTaskGoesOnBesideOneThatHoldsEverythingAndGrowsWhenThatEnds() {
        Running stuck = new Running();
        runTurns();
        Running healthy = new Running();
        runTurns();
        healthy.commit(3);
        assertThat(healthy.epochs).hasSize(4).allMatch(bytes -> bytes >= 128 << 10 && bytes < 130 << 10);

        stuck.cancel();
        healthy.commit(3);
        assertThat(healthy.lastEpoch()).isCloseTo(BUDGET / 2, withinPercentage(1));
    }

    @Test
    void busyTasksThatCommitKeepTheirEvenShares() {
        List<Running> tasks = List.of(new Running(), new Running(), new Running(), new Running());
        runTurns();
        for (int round = 0; round < 5; round++) {
            tasks.forEach(task -> task.commit(1));
        }
        tasks.forEach(task -> assertThat(task.lastEpoch()).isCloseTo(BUDGET / 8, withinPercentage(1)));
    }

    private void runTurns() {
        for (Runnable turn = turns.poll(); turn != null; turn = turns.poll()) {
            turn.run();
        }
    }

    private final class Running extends BaseSubscriber<Epoch> {
        final List<Long> epochs = new ArrayList<>();

        Running() {
            Topology.Builder builder = Topology.builder();
            builder.stream(Topic.of("in", Serdes.ByteArray(), Serdes.ByteArray()))
                    .to(Topic.of("out", Serdes.ByteArray(), Serdes.ByteArray()));
            Plan plan = Blueprints.of(builder.build()).plan("app", Map.of("in", 1));
            TaskEnvironment environment = new TaskEnvironment(
                    EngineConfig.of(Settings.builder("app", "127.0.0.1:1").build())
                            .taskSettings(),
                    new CacheBudget(1 << 20),
                    budget,
                    VirtualTimeScheduler.create(),
                    () -> null,
                    new SimpleMeterRegistry(),
                    topic -> 1);
            TopicPartition partition = new TopicPartition("in", 0);
            Flux<RecordBatch> input = Flux.range(0, 10_000).map(batch -> {
                List<InputRecord> records = LongStream.range(batch * 100L, (batch + 1) * 100L)
                        .mapToObj(offset -> new InputRecord(partition, offset, 0, null, VALUE, null))
                        .toList();
                return new RecordBatch(partition, records, (batch + 1) * 100L, 1_000_000);
            });
            new Task(plan, new TaskId(0, 0), environment, store -> null, turns::add)
                    .run(Map.of(partition, new Task.Input(0, from -> input)), PendingWatermarks.NONE)
                    .subscribe(this);
        }

        void commit(int times) {
            for (int i = 0; i < times; i++) {
                request(1);
                runTurns();
            }
        }

        long lastEpoch() {
            return epochs.get(epochs.size() - 1);
        }

        @Override
        protected void hookOnSubscribe(Subscription subscription) {
            request(1);
        }

        @Override
        protected void hookOnNext(Epoch epoch) {
            epochs.add(epoch.bytes());
        }
    }
}
