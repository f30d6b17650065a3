package io.fluxstreams.schemas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.protobuf.DynamicMessage;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.schemas.internal.avro.AvroJson;
import io.fluxstreams.schemas.internal.protobuf.ProtobufJson;
import io.fluxstreams.schemas.internal.serde.PlainJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serde;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Confluent's own client for Node reads what the serdes write, and the reverse, through the local registry. */
@Tag("slow")
class ConfluentClientTest extends RegistryFixture {
    private static final Path SCRIPTS = Path.of("src/test/js");
    private static final String LETTER = json("{'pages':3,'from':{'name':'Zoë'}}");

    private record Case<T>(
            String format, Function<SchemaRegistry, Serde<T>> serde, T value, Function<T, Object> shown) {
        Map<String, Object> write(SchemaRegistry registry, String topic) {
            Headers headers = new RecordHeaders();
            Map<String, Object> record = new HashMap<>(Map.of("format", format, "topic", topic));
            record.put("value", serde.apply(registry).serializer().serialize(topic, headers, value));
            headers.forEach(header -> record.put("header", header.value()));
            return record;
        }

        String read(SchemaRegistry registry, JsonNode record) {
            Headers headers = new RecordHeaders();
            if (record.has("header")) {
                headers.add("__value_schema_id", record.get("header").binaryValue());
            }
            return PlainJson.MAPPER.writeValueAsString(shown.apply(serde.apply(registry)
                    .deserializer()
                    .deserialize("t", headers, record.get("value").binaryValue())));
        }
    }

    @Test
    void allFormatsGoBothWaysWithTheIdInThePrefixOrInAHeader(@TempDir Path directory) throws Exception {
        assumeTrue(
                Files.isDirectory(SCRIPTS.resolve("node_modules")) && hasNode(),
                "This needs Node, and 'npm install' in flux-schemas/src/test/js.");
        Schema letter = record("Letter", "{'name':'pages','type':'int'},{'name':'from','type':" + CUSTOMER + "}");
        String schema = json("{'type':'object','properties':{'pages':{'type':'integer'}}}");
        List<Case<?>> cases = List.of(
                new Case<GenericRecord>(
                        "avro", AvroSerdes::generic, of(letter, 3, of(CUSTOMER, "Zoë")), AvroJson::shown),
                new Case<DynamicMessage>("protobuf", ProtobufSerdes::dynamic, protobufLetter(), ProtobufJson::shown),
                new Case<JsonNode>(
                        "json",
                        client -> JsonSchemaSerdes.of(client, JsonSerde.of(JsonNode.class), schema),
                        PlainJson.MAPPER.readTree(LETTER),
                        json -> json));
        List<Map<String, Object>> records = new ArrayList<>();
        for (Case<?> each : cases) {
            records.add(each.write(registry, each.format()));
            records.add(each.write(
                    registry("value.schema.id.serializer", "HeaderSchemaIdSerializer"), each.format() + "-header"));
        }
        Path input = Files.write(directory.resolve("in.json"), PlainJson.MAPPER.writeValueAsBytes(records));
        Path output = directory.resolve("out.json");
        Path log = directory.resolve("log");

        Process node = new ProcessBuilder(
                        "node",
                        SCRIPTS.resolve("peer.cjs").toString(),
                        server.url(),
                        input.toString(),
                        output.toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertThat(node.waitFor(2, TimeUnit.MINUTES) && node.exitValue() == 0)
                    .as(Files.readString(log))
                    .isTrue();
        } finally {
            node.destroy();
        }

        JsonNode results = PlainJson.MAPPER.readTree(Files.readString(output));
        assertThat(results).hasSize(6);
        for (int i = 0; i < results.size(); i++) {
            assertThat(results.get(i).get("read")).isEqualTo(PlainJson.MAPPER.readTree(LETTER));
            assertThat(results.get(i).has("header"))
                    .isEqualTo(records.get(i).containsKey("header"))
                    .isEqualTo(i % 2 == 1);
            assertThat(cases.get(i / 2).read(registry("json.fail.invalid.schema", "true"), results.get(i)))
                    .isEqualTo(json("{'grams':750,'to':{'city':'Tromsø'}}"));
        }
    }

    /** The second message of its file, with an import. */
    private DynamicMessage protobufLetter() {
        server.register("sender.proto", "PROTOBUF", "syntax = 'proto3'; message Sender { string name = 1; }");
        int id = server.register(
                "letters",
                "PROTOBUF",
                "syntax = 'proto3'; import 'sender.proto'; message Stamp {} message Letter { int32 pages = 1; Sender from = 2; }",
                "sender.proto");
        return read(ProtobufSerdes.dynamic(registry), bytes("000000000" + id + "0202" + "0803" + "12060a045a6fc3ab"));
    }

    private static boolean hasNode() throws InterruptedException {
        try {
            return new ProcessBuilder("node", "--version").start().waitFor() == 0;
        } catch (IOException missing) {
            return false;
        }
    }
}
