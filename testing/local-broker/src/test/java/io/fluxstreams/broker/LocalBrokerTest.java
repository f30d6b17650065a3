package io.fluxstreams.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class LocalBrokerTest {
    @TempDir
    Path dir;

    @Test
    void keepsACommittedTransactionAcrossARestartWithOtherOptions() {
        try (LocalBroker broker = LocalBroker.start(dir)) {
            broker.createTopic("orders", 2);
            broker.createTopic("orders", 2);
            Map<String, Object> settings =
                    Map.of("bootstrap.servers", broker.bootstrapServers(), "transactional.id", "t");
            try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
                producer.initTransactions();
                producer.beginTransaction();
                var sent = producer.send(new ProducerRecord<>("orders", 1, "k", "kept"));
                producer.commitTransaction();
                assertThat(sent).isDone();
            }
            assertThatThrownBy(() -> LocalBroker.start(dir)).hasMessageContaining("in use by another broker");
        }

        try (LocalBroker broker =
                        LocalBroker.start(dir, BrokerOptions.defaults().withSaslPlain("app", "right"));
                var consumer = new KafkaConsumer<>(
                        login(broker, "right"), new StringDeserializer(), new StringDeserializer());
                Admin stranger = Admin.create(login(broker, "wrong"))) {
            consumer.assign(List.of(new TopicPartition("orders", 1)));
            consumer.seekToBeginning(consumer.assignment());
            List<String> values = new ArrayList<>();
            await().atMost(Duration.ofMinutes(1)).pollInSameThread().untilAsserted(() -> {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> values.add(record.value()));
                assertThat(values).containsExactly("kept");
            });
            assertThatThrownBy(() -> stranger.listTopics().names().get())
                    .hasCauseInstanceOf(SaslAuthenticationException.class);
        }
    }

    @Test
    void namesABusyPortAndLeavesTheDirectoryFree() throws IOException {
        try (ServerSocket busy = new ServerSocket(0, 1, InetAddress.getAllByName(NodeSettings.HOST)[0])) {
            assertThatThrownBy(() ->
                            LocalBroker.start(dir, BrokerOptions.defaults().withPort(busy.getLocalPort())))
                    .hasMessageContaining("port " + busy.getLocalPort() + " is busy");
        }
        DataDirectory.lock(dir).close();
    }

    @Test
    void refusesANodeOutsideItsCluster() {
        assertThatThrownBy(() -> BrokerOptions.clusterNode(2, List.of(1, 2), List.of(3, 4)))
                .hasMessageContaining("number the nodes from 0");
    }

    private static Map<String, Object> login(LocalBroker broker, String password) {
        Map<String, Object> settings = new HashMap<>();
        settings.put("bootstrap.servers", broker.bootstrapServers());
        settings.put("security.protocol", "SASL_PLAINTEXT");
        settings.put("sasl.mechanism", "PLAIN");
        settings.put(
                "sasl.jaas.config",
                "org.apache.kafka.common.security.plain.PlainLoginModule required username=app password=" + password
                        + ";");
        return settings;
    }
}
