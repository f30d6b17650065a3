package io.fluxstreams.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.Topology;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.record.Topic;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The section "Running" of docs/dsl.md. */
@Tag("slow")
class RunningExampleTest {
    private final String id = "running-" + UUID.randomUUID();

    @Test
    void theBrokersPassTheCheckButAMissingTopicEndsTheRun(@TempDir Path directory) {
        Settings settings = Settings.builder(id, LocalBroker.shared().bootstrapServers())
                .stateDir(directory)
                .set("startup.timeout.ms", 5_000)
                .build();

        FluxStreams.checkBrokers(settings).block();

        assertThatThrownBy(() -> run(topology(id + "-absent"), settings))
                .isInstanceOf(FluxStreamsException.class)
                .hasMessageContaining(id + "-absent");
    }

    @Test
    void aTopicIsCreatedWithTheSettings() throws Exception {
        Settings settings =
                Settings.builder(id, LocalBroker.shared().bootstrapServers()).build();
        String name = id + "-created";

        FluxStreams.checkBrokers(settings).block();
        try (Admin admin = Admin.create(settings.adminProperties())) {
            admin.createTopics(List.of(new NewTopic(name, 4, (short) 1))).all().get();
        }

        FluxStreams app = FluxStreams.create(topology(name), settings);
        try {
            assertThat(app.send(Topic.of(name, Serdes.String(), Serdes.String()), "k", "v")
                            .block()
                            .topic())
                    .isEqualTo(name);
            Topic<String, String> absent = Topic.of(id + "-absent", Serdes.String(), Serdes.String())
                    .withPartitioner((key, value, count) -> 0);
            assertThatThrownBy(() -> app.send(absent, "k", "v").block())
                    .hasMessageContaining(absent + " does not exist");
        } finally {
            app.stop().block();
        }
    }

    @Test
    void theCheckExplainsAPortThatIsNoBroker() throws IOException {
        try (ServerSocket silent = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
            String address = "127.0.0.1:" + silent.getLocalPort();
            Settings settings =
                    Settings.builder(id, address).set("startup.timeout.ms", 200).build();

            assertThatThrownBy(() -> FluxStreams.checkBrokers(settings).block())
                    .isInstanceOf(FluxStreamsException.class)
                    .hasMessageContaining(address + " accepts connections, but gave no answer");
        }
    }

    private static Topology topology(String topic) {
        Topology.Builder builder = Topology.builder();
        builder.table("rows", Topic.of(topic, Serdes.String(), Serdes.String()));
        return builder.build();
    }

    private static void run(Topology topology, Settings settings) {
        FluxStreams app = FluxStreams.create(topology, settings);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> app.stop().block()));
        app.start().then(app.terminated()).block();
    }
}
