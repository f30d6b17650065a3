package io.fluxstreams.schemas;

import io.fluxstreams.registry.LocalRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.common.serialization.Serde;
import org.junit.jupiter.api.AfterEach;

/** A local registry for each test, and short ways to write schemas and records. */
abstract class RegistryFixture {
    static final Duration PATIENCE = Duration.ofSeconds(60);
    static final Schema KEY = record("Key", "{'name':'id','type':'int'}");
    static final Schema CUSTOMER = record("Customer", "{'name':'name','type':'string'}");

    final LocalRegistry server = LocalRegistry.start();
    final SchemaRegistry registry = SchemaRegistry.of(server.url());

    @AfterEach
    void stopRegistry() {
        server.close();
    }

    /** A client with an empty cache, and these names and values as further settings. */
    SchemaRegistry registry(String... settings) {
        Map<String, String> all = new HashMap<>(Map.of("schema.registry.url", server.url()));
        for (int i = 0; i < settings.length; i += 2) {
            all.put(settings[i], settings[i + 1]);
        }
        return SchemaRegistry.of(all);
    }

    static String json(String singleQuoted) {
        return singleQuoted.replace('\'', '"');
    }

    static Schema record(String name, String fields) {
        return new Schema.Parser().parse(json("{'type':'record','name':'" + name + "','fields':[" + fields + "]}"));
    }

    static GenericRecord of(Schema schema, Object... values) {
        GenericRecord record = new GenericData.Record(schema);
        for (int i = 0; i < values.length; i++) {
            record.put(i, values[i]);
        }
        return record;
    }

    static <T> byte[] write(Serde<T> serde, T value) {
        return serde.serializer().serialize("t", value);
    }

    static <T> T read(Serde<T> serde, byte[] bytes) {
        return serde.deserializer().deserialize("t", bytes);
    }

    static String hex(byte[] bytes) {
        return HexFormat.of().formatHex(bytes);
    }

    static byte[] bytes(String hex) {
        return HexFormat.of().parseHex(hex);
    }
}
