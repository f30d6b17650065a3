package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.record.Topic;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;

class ViewAsTest {
    private static final Topic<String, Long> CENTS = Topic.of("cents", Serdes.String(), Serdes.Long());

    @Test
    void readersSeeOtherValuesWhileTheTableStaysAsItIs() {
        Topology.Builder builder = Topology.builder();
        KTable<String, Long> table = builder.table("cents", CENTS)
                .viewAs("labels", Serdes.String(), (key, cents) -> cents == 0 ? null : key + " has " + cents);
        try (TestDriver driver =
                TestDriver.builder(builder.build()).partitions(3).create()) {
            driver.input(CENTS).send("ada", 5L).send("bob", 0L);

            assertThat(driver.view("labels").get("ada").block()).isEqualTo("ada has 5");
            assertThat(driver.view("labels").get("bob").block()).isNull();
            assertThat(driver.view(table).get("bob").block()).isZero();
        }
    }

    @Test
    void aNameThatIsTakenIsRefused() {
        Topology.Builder builder = Topology.builder();
        builder.table("cents", CENTS)
                .viewAs("copy", Serdes.String(), (key, cents) -> cents)
                .materialize("copy");

        assertThatThrownBy(builder::build).hasMessageContaining("needs a name that no table or view has, not 'copy'");
    }
}
