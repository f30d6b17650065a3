package io.fluxstreams.internal.runtime;

import static io.fluxstreams.internal.runtime.Rig.PATIENCE;
import static io.fluxstreams.internal.runtime.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.broker.BrokerOptions;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.runtime.Rig.App;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.State;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

@Tag("slow")
class OutageTest {
    @TempDir
    Path directory;

    @Test
    void anInstanceOutlastsItsBrokerSaysSoAndCanStopWithoutIt() {
        Path data = directory.resolve("broker");
        LocalBroker broker = LocalBroker.start(data);
        BrokerOptions samePort = BrokerOptions.defaults().withPort(broker.port());
        CompletableFuture<Void> gone = new CompletableFuture<>();
        try (Rig rig = new Rig(broker, directory, 2)) {
            Faults staying = new Faults();
            Faults stopping = new Faults();
            Object[] settings = {"stall.timeout.ms", 1000, "session.timeout.ms", 6000, "max.block.ms", 2000};
            App a = rig.app("a", rig.counting(), staying.seams(), settings).start();
            App b = rig.app("b", rig.counting(), stopping.seams(), settings).start();
            a.awaitRunningWith(1);
            b.awaitRunningWith(1);
            CompletableFuture<Void> committing = CompletableFuture.allOf(
                    staying.at("before Writer.commit", gone::join), stopping.at("before Writer.write", gone::join));
            rig.feed(3);
            assertThat(committing).succeedsWithin(PATIENCE);

            broker.close();
            gone.complete(null);
            eventually(() -> assertThat(a.engine().health().stalled()).isTrue());
            eventually(() -> {
                Health health = a.engine().health();
                assertThat(health.disconnected()).isTrue();
                assertThat(health.stalls()).isNotEmpty().allMatch(stall -> stall.cause() == Health.StallCause.BROKERS);
            });
            assertThat(a.engine().health().live()).isTrue();
            Tables tables = b.engine().tables();
            CompletableFuture<Void> describing = Flux.range(0, Schedulers.DEFAULT_BOUNDED_ELASTIC_SIZE)
                    .flatMap(i -> tables.describe(rig.changelog).onErrorComplete(), Integer.MAX_VALUE)
                    .then()
                    .toFuture();
            assertThat(Mono.just(1).publishOn(tables.scheduler()).hide().toFuture())
                    .as("questions to the brokers leave threads for local reads")
                    .succeedsWithin(PATIENCE.dividedBy(6));
            b.stop();
            assertThat(describing).succeedsWithin(PATIENCE);
            assertThat(b.state()).isEqualTo(State.STOPPED);

            broker = LocalBroker.start(data, samePort);
            rig.feed(2);
            a.awaitRunningWith(2);
            rig.assertCountedExactlyOnce(a);
            eventually(() -> assertThat(a.engine().health().ready()).isTrue());
        } finally {
            gone.complete(null);
            broker.close();
        }
    }
}
