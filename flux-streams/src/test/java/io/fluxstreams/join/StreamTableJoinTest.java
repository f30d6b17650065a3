package io.fluxstreams.join;

import static io.fluxstreams.join.Fixtures.LEFT;
import static io.fluxstreams.join.Fixtures.OUT;
import static io.fluxstreams.join.Fixtures.RIGHT;
import static io.fluxstreams.join.Fixtures.lines;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import org.junit.jupiter.api.Test;

class StreamTableJoinTest {
    private final Topology.Builder builder = Topology.builder();

    @Test
    void aRecordMeetsTheRowAsItIsThen() {
        builder.stream(LEFT)
                .leftJoin(builder.table("rows", RIGHT), Fixtures::pair)
                .to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(LEFT).send("k", "a", 1);
            driver.input(RIGHT).send("k", "x", 2);
            driver.input(LEFT).send("k", "b", 3).send(null, "c", 4).send("k", null, 5);
            assertThat(lines(driver, OUT)).containsExactly("k=a+null@1", "k=b+x@3", "null=c+null@4");
        }
    }
}
