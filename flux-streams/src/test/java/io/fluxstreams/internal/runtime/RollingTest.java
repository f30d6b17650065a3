package io.fluxstreams.internal.runtime;

import static io.fluxstreams.internal.runtime.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.GroupedStream;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.WindowedStream;
import io.fluxstreams.config.Settings;
import io.fluxstreams.process.Jvm;
import io.fluxstreams.record.Topic;
import io.fluxstreams.status.State;
import io.fluxstreams.window.Windows;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/** Two processes go to a new release and back, one at a time, while the input flows. */
class RollingTest {
    private static final int MAX_ROUNDS = 3000;

    private final List<Jvm> started = new ArrayList<>();

    @TempDir
    private Path directory;

    @Test
    void aReleaseThatAddsAGroupByAndOnLateRollsForwardAndBackWithoutLosingARecord() throws Exception {
        try (Rig rig = new Rig(directory, 2)) {
            String windows = rig.id + "-windows";
            Rig.BROKER.createTopic(windows, 1);
            Rig.BROKER.createTopic(rig.id + "-late", 1);
            Disposable.Swap traffic = Disposables.swap();
            try {
                Rig.App here = rig.start("here", Instance.topology(rig.id, false));
                Jvm there = start(rig, false);
                Object feeding = new Object();
                traffic.update(Flux.interval(Duration.ofMillis(100), Schedulers.boundedElastic())
                        .take(MAX_ROUNDS)
                        .subscribe(tick -> {
                            synchronized (feeding) {
                                if (!traffic.isDisposed()) {
                                    rig.feed(1);
                                }
                            }
                        }));
                for (boolean isNew : new boolean[] {true, false}) {
                    awaitProgress(rig);
                    there.release();
                    assertThat(there.awaitExit(Rig.PATIENCE)).isZero();
                    there = start(rig, isNew);
                    awaitProgress(rig);
                    here.stop();
                    here = rig.start("here", Instance.topology(rig.id, isNew));
                }
                synchronized (feeding) {
                    traffic.dispose();
                }

                rig.awaitInputCommitted();
                List<Long> eachOnce =
                        LongStream.rangeClosed(1, rig.sent.get("k0")).boxed().toList();
                for (String topic : List.of(rig.out, windows)) {
                    eventually(() -> assertThat(rig.output(
                                    topic, value -> ByteBuffer.wrap(value).getLong()))
                            .hasSize(20)
                            .allSatisfy((key, counts) -> assertThat(counts).isEqualTo(eachOnce)));
                }
                assertThat(rig.end(rig.id + "-histogram-changelog", 0) + rig.end(rig.id + "-histogram-changelog", 1))
                        .isPositive();
                assertThat(there.isAlive()).isTrue();
                assertThat(here.state()).isNotEqualTo(State.FAILED);
            } finally {
                traffic.dispose();
                started.forEach(Jvm::close);
            }
        }
    }

    private static void awaitProgress(Rig rig) {
        Map<Integer, Long> before = rig.committed();
        eventually(() -> assertThat(rig.committed())
                .hasSize(2)
                .allSatisfy((partition, offset) ->
                        assertThat(offset).isGreaterThan(before.getOrDefault(partition, 0L) + 20)));
    }

    private Jvm start(Rig rig, boolean isNew) {
        List<String> lines = new CopyOnWriteArrayList<>();
        String state = directory.resolve("there").toString();
        Jvm jvm = Jvm.start(
                List.of("-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
                Instance.class,
                List.of(rig.id, Rig.BROKER.bootstrapServers(), state, isNew ? "new" : "old"),
                lines::add,
                lines::add);
        started.add(jvm);
        eventually(() -> assertThat(lines.contains("started") || !jvm.isAlive()).isTrue());
        assertThat(lines).contains("started");
        return jvm;
    }

    static final class Instance {
        public static void main(String[] args) {
            Settings settings = Settings.builder(args[0], args[1])
                    .stateDir(Path.of(args[2]))
                    .set("heartbeat.interval.ms", 100)
                    .build();
            FluxStreams app = FluxStreams.create(topology(args[0], args[3].equals("new")), settings);
            app.start().block();
            app.terminated().subscribe(null, failure -> System.exit(1));
            System.out.println("started");
            Jvm.awaitRelease();
            app.stop().block();
        }

        private static Topology topology(String id, boolean isNew) {
            Topology.Builder builder = Topology.builder();
            KStream<String, String> in = builder.stream(strings(id + "-in"));
            KTable<String, Long> counts = in.groupByKey().count("counts");
            counts.toStream().to(Topic.of(id + "-out", Serdes.String(), Serdes.Long()));
            GroupedStream<String, String> regrouped = in.groupBy((key, value) -> "w" + key, Serdes.String());
            WindowedStream<String, String> windows = regrouped.windowedBy(Windows.tumbling(Duration.ofDays(36_500)));
            if (isNew) {
                counts.groupBy((key, count) -> count % 3, Serdes.Long()).count("histogram");
                windows = windows.onLate(late -> late.to(strings(id + "-late")));
            }
            windows.count("per-window")
                    .toStream()
                    .selectKey((key, count) -> key.key(), Serdes.String())
                    .to(Topic.of(id + "-windows", Serdes.String(), Serdes.Long()));
            return builder.build();
        }

        /** The rig's own would start a broker in this process. */
        private static Topic<String, String> strings(String name) {
            return Topic.of(name, Serdes.String(), Serdes.String());
        }
    }
}
