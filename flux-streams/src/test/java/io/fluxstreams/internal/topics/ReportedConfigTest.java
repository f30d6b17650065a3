package io.fluxstreams.internal.topics;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.EngineConfig;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.junit.jupiter.api.Test;

class ReportedConfigTest {
    private static final String BEFORE = "message.timestamp.before.max.ms";
    private static final String LARGEST = Long.toString(Long.MAX_VALUE);

    private static ReportedConfig reported(Map<String, String> settings) {
        return new ReportedConfig(new Config(settings.entrySet().stream()
                .map(setting -> new ConfigEntry(setting.getKey(), setting.getValue()))
                .toList()));
    }

    private static Map<String, String> corrections(Map<String, String> settings) {
        EngineConfig config =
                EngineConfig.of(Settings.builder("orders", "localhost:9092").build());
        return TopicSpec.manifest("orders").corrections(config, reported(settings));
    }

    @Test
    void aNegativeDeleteRetentionIsForEver() {
        assertThat(reported(Map.of("delete.retention.ms", "-1"))
                        .deleteRetention()
                        .toMillis())
                .isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void anUnknownDeleteRetentionIsKafkasDefault() {
        ReportedConfig hidden = new ReportedConfig(new Config(List.of(new ConfigEntry("delete.retention.ms", null))));
        assertThat(List.of(ReportedConfig.UNKNOWN, hidden, reported(Map.of("delete.retention.ms", "disabled"))))
                .allMatch(config -> config.deleteRetention().equals(Duration.ofDays(1)));
    }

    @Test
    void theLargestTimestampLimitIsCorrectedOnlyWhereAnOlderSettingOverridesIt() {
        String older = "message.timestamp.difference.max.ms";
        assertThat(corrections(Map.of(BEFORE, LARGEST))).isEmpty();
        assertThat(corrections(Map.of(BEFORE, LARGEST, older, LARGEST))).isEmpty();
        assertThat(corrections(Map.of(BEFORE, "9223372036854", older, "1000"))).isEmpty();
        assertThat(corrections(Map.of(BEFORE, LARGEST, older, "1000"))).containsOnlyKeys(BEFORE);
    }
}
