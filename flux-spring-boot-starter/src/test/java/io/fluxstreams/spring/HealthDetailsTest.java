package io.fluxstreams.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.record.Topic;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;

class HealthDetailsTest {
    private static final Topic<String, String> NUMBERS = Topic.of("numbers", Serdes.String(), Serdes.String());

    @Test
    void aFailureQuotesNoRecord() {
        try (TestDriver driver = parser(ErrorPolicy.fail())) {
            assertThatThrownBy(() -> driver.input(NUMBERS).send("a", "secret")).hasMessageContaining("secret");

            assertThat(details(driver).toString())
                    .contains("offset 0 of numbers-0", "NumberFormatException")
                    .doesNotContain("secret");
        }
    }

    @Test
    void aRetryQuotesNoRecord() {
        try (TestDriver driver = parser(ErrorPolicy.retry())) {
            driver.input(NUMBERS).send("a", "secret");

            assertThat(details(driver)).containsEntry("waiting", 1);
            assertThat(details(driver).toString()).doesNotContain("secret");
        }
    }

    private static TestDriver parser(ErrorPolicy policy) {
        Topology.Builder builder = Topology.builder();
        builder.stream(NUMBERS).foreach((key, value) -> Integer.parseInt(value));
        return TestDriver.builder(builder.build())
                .partitions(1)
                .settings(settings -> settings.errorPolicy(policy))
                .create();
    }

    private static Map<String, Object> details(TestDriver driver) {
        return new HealthConfiguration()
                .fluxStreamsHealthIndicator(driver.app())
                .health()
                .getDetails();
    }
}
