package io.fluxstreams.schemas;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Method;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.SchemaSerde;
import io.fluxstreams.testsupport.ByteFixtures;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.apache.kafka.common.serialization.Serde;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** What each release's serdes stored is read without the registry, and keys go on having the same bytes. */
class ByteFixturesTest extends RegistryFixture {
    private static final Schema ORDER = record(
            "Order",
            "{'name':'who','type':'string'},{'name':'id','type':'long'},{'name':'shop','type':'int','default':1},"
                    + "{'name':'tags','type':{'type':'map','values':'double'}}");

    record Item(String name, int count) {}

    private final ByteFixtures fixtures = new ByteFixtures();

    @TestFactory
    List<DynamicTest> whatEachReleaseWroteIsRead() throws IOException {
        server.setAvailable(false);
        Method method =
                Method.newBuilder().setName("ping").setRequestStreaming(true).build();
        add("Avro", AvroSerdes.generic(registry, ORDER), of(ORDER, "ada", 7L, 1, Map.of("x", 0.5)), Object::toString);
        add("Avro primitive", AvroSerdes.primitive(registry, Long.class), -7L, number -> number);
        add("Protobuf", ProtobufSerdes.generated(registry, Method.getDefaultInstance()), method, message -> message);
        add("JSON", JsonSchemaSerdes.of(registry, JsonSerde.of(Item.class)), new Item("tea", 2), item -> item);

        Serde<DynamicMessage> anyType = ProtobufSerdes.dynamic(registry).forState();
        fixtures.add(
                "Protobuf value of any type",
                write(anyType, DynamicMessage.newBuilder(method).build()),
                bytes -> assertThat(read(anyType, bytes)).hasToString(method.toString()));
        return fixtures.tests();
    }

    private <T> void add(String name, SchemaSerde<T> serde, T value, Function<T, Object> compared) {
        Serde<T> values = serde.forState();
        Serde<T> keys = serde.forKeys(null).forState();
        fixtures.add(
                name + " value",
                write(values, value),
                bytes -> assertThat(compared.apply(read(values, bytes))).isEqualTo(compared.apply(value)));
        fixtures.addKey(
                name + " key",
                write(keys, value),
                bytes -> assertThat(compared.apply(read(keys, bytes))).isEqualTo(compared.apply(value)));
    }
}
