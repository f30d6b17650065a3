package io.fluxstreams.internal.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class ClientVersionTest {
    @Test
    void theVersionOnTheClassPathIsFound() {
        assertThat(ClientVersion.CURRENT.major()).isGreaterThanOrEqualTo(4);
    }

    @Test
    void onlyClientsKnownToSplitBatchesGetLargeOnes() {
        assertThat(List.of(
                        "3.9.1", "4.1.2", "8.1.0-ccs", "", "unknown", "4.2.0", "4.10.0-SNAPSHOT", "8.2.0-ce", "5.0.0"))
                .filteredOn(version -> ClientVersion.parse(version).splitsBelowBatchSize())
                .containsExactly("4.2.0", "4.10.0-SNAPSHOT", "8.2.0-ce", "5.0.0");
    }
}
