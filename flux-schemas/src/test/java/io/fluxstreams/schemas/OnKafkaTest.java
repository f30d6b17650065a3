package io.fluxstreams.schemas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.record.Topic;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class OnKafkaTest extends RegistryFixture {
    @Test
    void aTableAndAGlobalTableWaitForTheRegistry(@TempDir Path state) {
        LocalBroker broker = LocalBroker.shared();
        broker.createTopic("customers", 2);
        broker.createTopic("regulars", 1);
        Serde<GenericRecord> avro = AvroSerdes.generic(registry());
        try (var producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", broker.bootstrapServers()),
                AvroSerdes.generic(registry()).forKeys(null).serializer(),
                avro.serializer())) {
            var unused = producer.send(new ProducerRecord<>("customers", of(KEY, 1), of(CUSTOMER, "Ada")));
            unused = producer.send(new ProducerRecord<>("regulars", of(KEY, 2), of(CUSTOMER, "Bo")));
        }
        String url = server.url();

        SchemaRegistry registry = SchemaRegistry.of(url);
        Topic<GenericRecord, GenericRecord> customers =
                Topic.of("customers", AvroSerdes.generic(registry), AvroSerdes.generic(registry));

        Topology.Builder builder = Topology.builder();
        KTable<GenericRecord, GenericRecord> table = builder.table("customers", customers);

        var regulars = builder.globalTable(
                "regulars", Topic.of("regulars", AvroSerdes.generic(registry), AvroSerdes.generic(registry)));
        FluxStreams app = FluxStreams.create(
                builder.build(),
                Settings.builder("schemas", broker.bootstrapServers())
                        .set("state.dir", state.toString())
                        .errorPolicy(ErrorPolicy.skip())
                        .build());
        server.setAvailable(false);
        int before = server.requests();
        try {
            CompletableFuture<Void> started = app.start().toFuture();
            await().atMost(PATIENCE).until(() -> server.requests() >= before + 3);
            server.setAvailable(true);
            started.join();

            assertThat(app.view(regulars).row(of(KEY, 2)).block().value()).isEqualTo(of(CUSTOMER, "Bo"));
            assertThat(await().atMost(PATIENCE)
                            .until(() -> app.view(table).row(of(KEY, 1)).block(), Objects::nonNull)
                            .value())
                    .isEqualTo(of(CUSTOMER, "Ada"));

            server.setAvailable(false);
            int id = server.register(
                    "customers-value",
                    "AVRO",
                    record("Customer", "{'name':'name','type':'string','doc':'new'}")
                            .toString());
            byte[] key = bytes("000000000102");
            app.send(
                            Topic.of("customers", Serdes.ByteArray(), Serdes.ByteArray()),
                            key,
                            ByteBuffer.allocate(7)
                                    .put((byte) 0)
                                    .putInt(id)
                                    .put(bytes("0243"))
                                    .array())
                    .block();
            await().atMost(PATIENCE).until(() -> !app.health().waiting().isEmpty());
            server.setAvailable(true);

            await().atMost(PATIENCE)
                    .until(() -> app.view(table)
                            .row(of(KEY, 1))
                            .block()
                            .value()
                            .get("name")
                            .toString()
                            .equals("C"));
            assertThat(server.subjects())
                    .containsExactly("customers-key", "customers-value", "regulars-key", "regulars-value");
        } finally {
            app.stop().block();
        }
    }
}
