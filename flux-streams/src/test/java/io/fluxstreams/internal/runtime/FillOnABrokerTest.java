package io.fluxstreams.internal.runtime;

import static io.fluxstreams.internal.runtime.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.GroupedTable;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.record.Topic;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class FillOnABrokerTest {
    @TempDir
    Path directory;

    @Test
    void aRenamedTableAndANewSumAreWholeAfterARestart() {
        try (Rig rig = new Rig(directory, 2)) {
            Topology.Builder first = Topology.builder();
            first.table("balances", input(rig));
            Rig.App app = rig.start("a", first.build());
            rig.send(rig.in, null, "ann", Rig.bytes(100));
            rig.send(rig.in, null, "bob", Rig.bytes(200));
            rig.awaitInputCommitted();
            app.stop();

            Topology.Builder second = Topology.builder();
            second.table("accounts", input(rig))
                    .groupBy((key, value) -> "all", Serdes.String())
                    .reduce("total", Long::sum, (sum, value) -> sum - value);
            rig.send(rig.in, null, "cy", Rig.bytes(1));
            rig.send(rig.in, null, "bob", null);
            Rig.App next = rig.start("a", second.build());

            eventually(() -> assertThat(rows(next, "total")).isEqualTo(Map.of("all", 101L)));
            eventually(() -> assertThat(rows(next, "accounts")).isEqualTo(Map.of("ann", 100L, "cy", 1L)));
        }
    }

    @Test
    void whatAnOldInstanceProcessesDuringARollingDeploymentIsFilled() {
        try (Rig rig = new Rig(directory, 4)) {
            Rig.App old = rig.start("old", release(rig, false));
            send(rig, 1);
            Rig.App next = rig.start("new", release(rig, true));
            eventually(() -> assertThat(next.self().active()).containsKey("latest"));
            eventually(() -> assertThat(replicas(next, "big")).isNotEmpty());
            assertThat(old.self().active()).containsKey("latest");
            send(rig, 2);
            eventually(() -> assertThat(replicas(next, "byValue")).isNotEmpty());
            assertThat(replicas(next, "byValue")).allMatch(Tables.Replica::filling);

            old.stop();

            eventually(() -> {
                assertThat(rows(next, "counts").values()).hasSize(40).containsOnly(1L);
                assertThat(rows(next, "big").values()).hasSize(40).containsOnly(2L);
                assertThat(rows(next, "sizes")).isEqualTo(Map.of("all", 40L));
                assertThat(rows(next, "total")).isEqualTo(Map.of("all", 80L));
                assertThat(rows(next, "byValue")).containsEntry("v2", 40L);
                assertThat(rows(next, "byValue").getOrDefault("v1", 0L)).isZero();
                assertThat(replicas(next, "byValue")).hasSize(4).noneMatch(Tables.Replica::filling);
                assertThat(next.engine().health().fills()).isEmpty();
            });
        }
    }

    private static Topology release(Rig rig, boolean next) {
        Topology.Builder builder = Topology.builder();
        KStream<String, Long> updates = builder.stream(input(rig));
        KTable<String, Long> latest = updates.toTable("latest");
        GroupedTable<String, Long> all = latest.groupBy((key, value) -> "all", Serdes.String());
        all.count("sizes");
        if (next) {
            updates.groupByKey().count("counts");
            latest.filter((key, value) -> value > 0).materialize("big");
            all.reduce("total", Long::sum, (sum, value) -> sum - value);
            latest.groupBy((key, value) -> "v" + value, Serdes.String()).count("byValue");
        }
        return builder.build();
    }

    private static void send(Rig rig, long value) {
        IntStream.range(0, 40).forEach(key -> rig.send(rig.in, null, "k" + key, Rig.bytes(value)));
        rig.awaitInputCommitted();
    }

    private static List<Tables.Replica> replicas(Rig.App app, String table) {
        return IntStream.range(0, 4)
                .mapToObj(partition -> app.engine().tables().replica(table, partition))
                .filter(replica -> replica != null && !replica.standby())
                .toList();
    }

    private static Topic<String, Long> input(Rig rig) {
        return Topic.of(rig.in, Serdes.String(), Serdes.Long());
    }

    private static Map<String, Long> rows(Rig.App app, String table) {
        return app.rows(table, false, value -> ByteBuffer.wrap(value).getLong());
    }
}
