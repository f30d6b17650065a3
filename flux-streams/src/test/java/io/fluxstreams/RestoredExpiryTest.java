package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.view.Row;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A table's time-to-live is taken away, as in a rollback, and comes back. */
class RestoredExpiryTest extends DriverFixture {
    @ParameterizedTest
    @EnumSource(TimeDomain.class)
    void aRowThatWasUpdatedMeanwhileOutlivesItsOldDeadline(TimeDomain domain) {
        driver = TestDriver.builder(counts(domain)).scheduler(clock).create();
        driver.input(IN).send("busy", "").send("again", "").send("quiet", "");
        driver.redeploy(counts(null));
        advance(50_000);
        driver.input(IN).send("busy", "").send("again", "");

        driver.redeploy(counts(domain));
        driver.input(IN).send("busy", "");
        assertThat(counted()).isEqualTo(Map.of("busy", 3L, "again", 2L));

        driver.crashAndRestore();
        advance(10_000);
        driver.input(IN).send("last", "");
        assertThat(counted()).isEqualTo(Map.of("last", 1L));
    }

    private Map<Object, Object> counted() {
        return driver.view("counts").scan().collectMap(Row::key, Row::value).block(PATIENCE);
    }

    private static Topology counts(TimeDomain domain) {
        Topology.Builder topology = Topology.builder();
        KTable<String, Long> counts = topology.stream(IN).groupByKey().count("counts");
        if (domain != null) {
            counts.expireAfter(Duration.ofSeconds(10), domain);
        }
        return topology.build();
    }
}
