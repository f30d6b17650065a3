package io.fluxstreams.internal.topics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.broker.BrokerOptions;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Guarantee;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.EngineConfig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ConnectionCheckTest {
    private static ClusterAdmin connect(Settings.Builder settings) {
        return ClusterAdmin.connect(EngineConfig.of(settings.build()));
    }

    private static void assertRefused(Settings.Builder settings, String... words) {
        assertThatThrownBy(() -> connect(settings))
                .isInstanceOf(FluxStreamsException.class)
                .hasMessageContainingAll(words);
    }

    private static Settings.Builder hasty(String servers) {
        return Settings.builder("orders", servers).set("startup.timeout.ms", 200);
    }

    @Test
    void aPortWhereNothingListensIsNamed() throws IOException {
        try (Socket reserved = new Socket()) {
            reserved.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            String address = "127.0.0.1:" + reserved.getLocalPort();
            assertRefused(hasty(address), address + " accepts no connection", "start the broker");
        }
    }

    @Test
    void aServerThatIsNoBrokerIsNamed() throws IOException {
        try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            String address = "127.0.0.1:" + silent.getLocalPort();
            assertRefused(hasty(address), address + " accepts connections, but gave no answer", "security.protocol");
        }
    }

    @Test
    void aNameThatDoesNotResolveIsNamed() {
        // A malformed literal fails without asking any name server.
        assertRefused(hasty("[::zz]:9092"), "The name ::zz does not resolve", "bootstrap.servers");
    }

    @Test
    void aMissingTrustStoreIsNamed(@TempDir Path dir) {
        assertRefused(
                hasty(LocalBroker.shared().bootstrapServers())
                        .set("security.protocol", "SSL")
                        .set("ssl.truststore.location", dir.resolve("trust.p12")),
                "Cannot make a Kafka client",
                "trust.p12");
    }

    @Test
    void oneBrokerWithKafkasDefaultsCannotDoTransactions(@TempDir Path dir) {
        BrokerOptions options = BrokerOptions.defaults()
                .with("transaction.state.log.replication.factor", "3")
                .with("transaction.state.log.min.isr", "2")
                .with("transaction.max.timeout.ms", "5000");
        try (LocalBroker broker = LocalBroker.start(dir, options)) {
            Settings.Builder settings = Settings.builder("orders", broker.bootstrapServers());

            assertRefused(
                    settings,
                    "cannot do transactions: it has 1 broker",
                    "transaction.state.log.replication.factor is 3",
                    "at_least_once",
                    "transaction.max.timeout.ms is 5000");
            try (ClusterAdmin admin = connect(settings.guarantee(Guarantee.AT_LEAST_ONCE))) {
                assertThat(admin.partitionCounts(Set.of(), List.of(Pattern.compile(".*"))))
                        .isEmpty();
            }
        }
    }
}
