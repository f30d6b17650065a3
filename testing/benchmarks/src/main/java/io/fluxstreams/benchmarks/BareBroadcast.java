package io.fluxstreams.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.process.Jvm;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import reactor.core.publisher.Sinks;
import reactor.netty.http.server.HttpServer;

/**
 * The peer of {@link Fanout}: the least that reactor-netty can do to send a topic to every client. Each poll is encoded
 * once, into one direct buffer that all connections share. It has no table, transactions, tokens or bound on memory.
 */
final class BareBroadcast {
    private BareBroadcast() {}

    /** The arguments are the brokers, the topic and the port. */
    public static void main(String[] args) {
        Sinks.Many<ByteBuf> chunks = Sinks.many().replay().all();
        HttpServer.create()
                .host("127.0.0.1")
                .port(Integer.parseInt(args[2]))
                .handle((request, response) ->
                        response.sse().send(chunks.asFlux().map(ByteBuf::retainedDuplicate)))
                .bindNow();
        Thread reader = new Thread(() -> relay(args[0], args[1], chunks), "broadcast");
        reader.setDaemon(true);
        reader.start();
        Jvm.awaitRelease();
        System.exit(0);
    }

    private static void relay(String brokers, String topic, Sinks.Many<ByteBuf> chunks) {
        Map<String, Object> config = Map.of("bootstrap.servers", brokers, "auto.offset.reset", "earliest");
        try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(IntStream.range(0, Bench.PARTITIONS)
                    .mapToObj(partition -> new TopicPartition(topic, partition))
                    .toList());
            while (true) {
                ConsumerRecords<String, String> records = consumer.poll(Duration.ofSeconds(1));
                if (!records.isEmpty()) {
                    chunks.tryEmitNext(encode(records)).orThrow();
                }
            }
        }
    }

    private static ByteBuf encode(ConsumerRecords<String, String> records) {
        StringBuilder text = new StringBuilder();
        for (ConsumerRecord<String, String> record : records) {
            text.append("event: upsert\ndata: {\"key\":\"" + record.key() + "\",\"value\":\"" + record.value()
                    + "\",\"timestamp\":" + record.timestamp() + "}\n\n");
        }
        byte[] bytes = text.toString().getBytes(UTF_8);
        return Unpooled.directBuffer(bytes.length).writeBytes(bytes);
    }
}
