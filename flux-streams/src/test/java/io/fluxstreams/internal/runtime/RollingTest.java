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
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;
import org.apache.kafka.common.serialization.Serdes;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/** Two processes go to a new release and back, one at a time, while the input flows. */
@Tag("slow")
class RollingTest {
    private static final int MAX_ROUNDS = 3000;

    private final List<String> lines = new CopyOnWriteArrayList<>();
    private int deployments;

    @TempDir
    private Path directory;

    @Test
    void aReleaseThatAddsAGroupByAndOnLateRollsForwardAndBackWithoutLosingARecord() throws Exception {
        try (Rig rig = new Rig(directory, 2)) {
            String windows = rig.id + "-windows";
            Rig.BROKER.createTopic(windows, 1);
            Rig.BROKER.createTopic(rig.id + "-late", 1);
            Disposable.Swap traffic = Disposables.swap();
            try (Jvm there = start(rig)) {
                Rig.App here = rig.start("here", Instance.topology(rig.id, false));
                deploy(there, false);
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
                    deploy(there, isNew);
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
                there.release();
                assertThat(there.awaitExit(Rig.PATIENCE)).isZero();
                assertThat(here.state()).isNotEqualTo(State.FAILED);
            } finally {
                traffic.dispose();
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

    private Jvm start(Rig rig) {
        return Jvm.start(
                List.of("-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
                Instance.class,
                List.of(rig.id, Rig.BROKER.bootstrapServers(), directory.toString()),
                lines::add,
                lines::add);
    }

    private void deploy(Jvm there, boolean isNew) throws IOException {
        String release = ++deployments + (isNew ? "-new" : "-old");
        Files.createFile(directory.resolve(release));
        eventually(() -> assertThat(lines.contains("started " + release) || !there.isAlive())
                .isTrue());
        assertThat(lines).contains("started " + release);
    }

    /** Stops its instance and starts the next release whenever a file names one. That spares starting a JVM for each. */
    static final class Instance {
        public static void main(String[] args) {
            new Thread(() -> {
                        Jvm.awaitRelease();
                        System.exit(0);
                    })
                    .start();
            Path directory = Path.of(args[2]);
            Settings settings = Settings.builder(args[0], args[1])
                    .stateDir(directory.resolve("there"))
                    .set("heartbeat.interval.ms", 100)
                    .build();
            FluxStreams app = null;
            for (String release : List.of("1-old", "2-new", "3-old")) {
                Awaitility.await().forever().until(() -> Files.exists(directory.resolve(release)));
                if (app != null) {
                    app.stop().doOnError(failure -> System.exit(1)).block();
                }
                app = FluxStreams.create(topology(args[0], release.endsWith("new")), settings);
                app.terminated().subscribe(null, failure -> System.exit(1));
                app.start().block();
                System.out.println("started " + release);
            }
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
