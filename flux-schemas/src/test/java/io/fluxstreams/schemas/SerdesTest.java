package io.fluxstreams.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.Api;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Method;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.SchemaSerde;
import io.fluxstreams.schemas.internal.avro.AvroJson;
import io.fluxstreams.schemas.internal.protobuf.ProtobufJson;
import io.fluxstreams.schemas.internal.serde.PlainJson;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.util.Utf8;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serde;
import org.junit.jupiter.api.Test;

class SerdesTest extends RegistryFixture {
    private static final String DECIMAL =
            "{'name':'amount','type':{'type':'bytes','logicalType':'decimal','precision':9,'scale':%d}}";

    record Item(String name, int count) {}

    @Test
    void avroIsTheMagicByteTheIdAndTheBody() {
        assertThat(hex(write(AvroSerdes.generic(registry), of(CUSTOMER, "Ada"))))
                .isEqualTo("000000000106416461");
        assertThat(hex(write(AvroSerdes.primitive(registry, Long.class).forKeys("t"), -2L)))
                .isEqualTo("000000000203");
        assertThat(read(AvroSerdes.generic(registry()), bytes("000000000106416461")))
                .isEqualTo(of(CUSTOMER, "Ada"));
        assertThat(server.subjects()).containsExactly("t-key", "t-value");
    }

    @Test
    void avroBytesHaveNoLength() {
        Serde<byte[]> serde = AvroSerdes.primitive(registry, byte[].class);

        assertThat(hex(write(serde, bytes("cafe")))).isEqualTo("0000000001cafe");
        assertThat(hex(read(serde, bytes("0000000001cafe")))).isEqualTo("cafe");
    }

    @Test
    void aGeneratedClassReadsAnOlderVersionAndComesBackFromState() {
        Schema older = record("io.fluxstreams.schemas.Payment", DECIMAL.formatted(2));
        SchemaSerde<Payment> serde = AvroSerdes.generated(registry, Payment.class);

        Payment payment = read(serde, write(AvroSerdes.generic(registry), of(older, new BigDecimal("19.90"))));

        assertThat(payment.get(0)).isEqualTo(new BigDecimal("19.90"));
        assertThat(payment.get(1)).hasToString("none");
        assertThat(read(serde, write(serde, payment))).isEqualTo(payment);
        assertThat(read(serde.forState(), write(serde.forState(), payment))).isEqualTo(payment);
    }

    @Test
    void aDecimalWhoseScaleHasChangedIsRefused() {
        byte[] mills =
                write(AvroSerdes.generic(registry), of(record("P", DECIMAL.formatted(3)), new BigDecimal("1.000")));

        assertThatThrownBy(() -> read(AvroSerdes.generated(registry, Payment.class), mills))
                .hasMessageContaining("amount is a decimal of scale 3 in one schema and a decimal of scale 2");
        assertThat(read(AvroSerdes.generic(registry("avro.use.logical.type.converters", "true")), mills)
                        .get(0))
                .isEqualTo(new BigDecimal("1.000"));
    }

    @Test
    void theLatestVersionMayBeAUnionOfReferences() {
        server.register("Key", "AVRO", KEY.toString());
        server.register("Customer", "AVRO", CUSTOMER.toString());
        server.register("t-value", "AVRO", json("['Key','Customer']"), "Key", "Customer");
        Serde<GenericRecord> serde =
                AvroSerdes.generic(registry("auto.register.schemas", "false", "use.latest.version", "true"));

        assertThat(hex(write(serde, of(CUSTOMER, "A")))).isEqualTo("0000000003020241");
        assertThat(read(serde, write(serde, of(KEY, 7)))).isEqualTo(of(KEY, 7));
        assertThatThrownBy(() ->
                        write(serde, of(record("Key", "{'name':'id','type':'int'},{'name':'x','type':'int'}"), 1, 2)))
                .hasMessageContaining("has no field x");
    }

    @Test
    void aSchemaThatIsMissingOrIncompatibleNamesItsSubject() {
        Serde<GenericRecord> lookingUp = AvroSerdes.generic(registry("auto.register.schemas", "false"));
        assertThatThrownBy(() -> write(lookingUp, of(KEY, 1)))
                .hasMessageContaining("subject t-value does not have the schema");

        server.register("t-value", "AVRO", KEY.toString());

        assertThat(hex(write(lookingUp, of(KEY, 1)))).isEqualTo("000000000102");
        assertThatThrownBy(() -> write(AvroSerdes.generic(registry), of(CUSTOMER, "Ada")))
                .isInstanceOf(SerializationException.class)
                .hasMessageContaining("subject t-value refuses the schema");
    }

    @Test
    void subjectsFollowTheStrategies() {
        SchemaSerde<GenericRecord> serde = AvroSerdes.generic(registry(
                "key.subject.name.strategy", "io.confluent.kafka.serializers.subject.RecordNameStrategy",
                "value.subject.name.strategy", "TopicRecordNameStrategy"));

        write(serde, of(CUSTOMER, "Ada"));
        serde.configure(Map.of(), true);
        write(serde, of(KEY, 1));

        assertThat(server.subjects()).containsExactly("Key", "t-Customer");
    }

    @Test
    void anIdInAHeaderIsRemovedOnceItIsRead() {
        Headers headers = new RecordHeaders();
        byte[] body = AvroSerdes.generic(registry("value.schema.id.serializer", "HeaderSchemaIdSerializer"))
                .serializer()
                .serialize("t", headers, of(KEY, 1));

        assertThat(hex(body)).isEqualTo("02");
        assertThat(headers.lastHeader("__value_schema_id").value()).hasSize(17).startsWith(1);
        assertThat(AvroSerdes.generic(registry).deserializer().deserialize("t", headers, body))
                .isEqualTo(of(KEY, 1));
        assertThat(headers).isEmpty();
    }

    @Test
    void generatedProtobufNamesItsMessageByIndex() {
        Serde<Method> serde = ProtobufSerdes.generated(registry, Method.getDefaultInstance());
        Method method = Method.newBuilder().setName("m").build();

        assertThat(hex(write(serde, method))).isEqualTo("0000000001" + "0202" + "0a016d");
        assertThat(read(serde, write(serde, method))).isEqualTo(method);
        assertThatThrownBy(
                        () -> read(ProtobufSerdes.generated(registry, Api.getDefaultInstance()), write(serde, method)))
                .hasMessageContaining("It is a google.protobuf.Method, not a google.protobuf.Api");
    }

    @Test
    void protobufTextIsReadWithItsImportsAndKeptInStateWithoutTheRegistry() {
        server.register(
                "a/place.proto", "PROTOBUF", "syntax = 'proto3'; package a; message Place { string city = 1; }");
        server.register("t-value", "PROTOBUF", """
                syntax = "proto3";
                import "a/place.proto";
                import "confluent/meta.proto";
                import "google/protobuf/timestamp.proto";
                message Trip {
                  a.Place to = 1;
                  map<string, int32> seat_counts = 2;
                  oneof paid { bool cash = 3; string card = 4; }
                  optional int32 tip = 5 [(confluent.field_meta) = { doc: "x" }];
                  google.protobuf.Timestamp at = 6;
                  repeated Mode modes = 7;
                  enum Mode { BUS = 0; RAIL = 1; }
                }""", "a/place.proto");
        SchemaSerde<DynamicMessage> serde = ProtobufSerdes.dynamic(registry);
        DynamicMessage trip = read(
                serde, bytes("0000000002" + "00" + "0a030a0158" + "12050a01611002" + "1801" + "3202083c" + "3a0101"));
        server.setAvailable(false);

        assertThat(ProtobufJson.shown(
                        read(ProtobufSerdes.dynamic(registry()).forState(), write(serde.forState(), trip))))
                .hasToString(
                        "{to={city=X}, seat_counts={a=2}, tip=null, at=1970-01-01T00:01:00Z, modes=[RAIL], cash=true, card=null}");
    }

    @Test
    void jsonIsValidatedIfAsked() {
        String schema = json("{'type':'object','properties':{'count':{'type':'integer','minimum':1}}}");
        Serde<Item> lax = JsonSchemaSerdes.of(registry, JsonSerde.of(Item.class), schema);
        Serde<Item> strict =
                JsonSchemaSerdes.of(registry("json.fail.invalid.schema", "true"), JsonSerde.of(Item.class), schema);

        assertThat(read(strict, write(strict, new Item("tea", 1)))).isEqualTo(new Item("tea", 1));
        assertThatThrownBy(() -> write(strict, new Item("tea", 0)))
                .hasMessageContaining("It breaks JSON Schema schema 1: /count");
        assertThatThrownBy(() -> read(strict, write(lax, new Item("tea", 0)))).hasMessageContaining("It breaks");
    }

    @Test
    void aJsonSchemaCannotMakeTheValidatorFetchAnything() {
        String schema = json("{'$ref':'" + server.url() + "/subjects'}");
        Serde<Item> strict =
                JsonSchemaSerdes.of(registry("json.fail.invalid.schema", "true"), JsonSerde.of(Item.class), schema);

        assertThatThrownBy(() -> write(strict, new Item("tea", 1))).hasStackTraceContaining("not among its references");
        assertThat(server.requests())
                .as("one to register, and one to read it back")
                .isEqualTo(2);
    }

    @Test
    void badBytesNameTheCauseAndTheLikelyFormat() {
        server.register("t-value", "AVRO", CUSTOMER.toString());
        server.register("other", "JSON", "{}");
        Map.of(
                        "7b7d", "byte 0x7b, not with the registry's magic byte 0. It looks like plain JSON",
                        "616263", "It looks like plain text",
                        "", "It is empty",
                        "00000007", "too few for a schema id. It may be a plain Integer",
                        "000000006302",
                                "no schema with the id 99. It may be cut off, or have been written with another registry",
                        "00000000010641", "does not fit Avro schema 1: it ends too early",
                        "0000000001feffffff0f", "it ends too early",
                        "0000000001024100", "1 bytes are left over",
                        "00000000027b7d", "written with JSON Schema schema 2")
                .forEach((hex, message) -> assertThatThrownBy(() -> read(AvroSerdes.generic(registry), bytes(hex)))
                        .isInstanceOf(SerializationException.class)
                        .hasMessageContainingAll("Cannot read a value of topic t as Avro.", message));
    }

    @Test
    void randomBodiesFailAsRecordsAndNeverAsErrors() {
        server.register(
                "a",
                "AVRO",
                record(
                                "N",
                                "{'name':'next','type':['N','null']},{'name':'all','type':{'type':'array','items':'null'}},"
                                        + "{'name':'map','type':{'type':'map','values':'bytes'}}")
                        .toString());
        server.register("p", "PROTOBUF", "syntax = 'proto3'; message N { N next = 1; repeated bytes all = 2; }");
        List<Serde<?>> serdes = List.of(AvroSerdes.generic(registry), ProtobufSerdes.dynamic(registry));
        Random random = new Random(1);
        for (int i = 0; i < 2_000; i++) {
            byte[] bytes = new byte[i == 0 ? 100_000 : 5 + random.nextInt(12)];
            if (i > 0) {
                random.nextBytes(bytes);
            }
            ByteBuffer.wrap(bytes).put((byte) 0).putInt(1 + i % 2);
            try {
                assertThat(read(serdes.get(i % 2), bytes)).isNotNull();
            } catch (SerializationException e) {
                assertThat(e).hasMessageContaining("Its body does not fit");
            }
        }
    }

    @Test
    void aKeyOfEveryAvroTypeComesBackFromStateAndFromItsJson() {
        Schema schema = record(
                "K",
                DECIMAL.formatted(2) + ",{'name':'at','type':{'type':'long','logicalType':'timestamp-micros'}},"
                        + "{'name':'either','type':['null','int','long']},{'name':'d','type':'double'},{'name':'b','type':'bytes'},"
                        + "{'name':'m','type':{'type':'map','values':{'type':'array','items':'float'}}},{'name':'no','type':['null','string']}");
        GenericRecord key = of(
                schema,
                ByteBuffer.wrap(bytes("07c6")),
                1_000_001L,
                5L,
                0.1,
                ByteBuffer.wrap(bytes("ff")),
                Map.of(new Utf8("x"), List.of(0.1f)),
                null);
        SchemaSerde<GenericRecord> serde = AvroSerdes.generic(registry, schema).forKeys(null);
        byte[] stored = write(serde.forState(), key);
        String shown = PlainJson.MAPPER.writeValueAsString(AvroJson.shown(key));

        assertThat(shown)
                .isEqualTo(
                        json(
                                "{'amount':19.90,'at':'1970-01-01T00:00:01.000001Z','either':{'long':5},'d':0.1,'b':'/w==','m':{'x':[0.1]},'no':null}"));
        assertThat(hex(Arrays.copyOf(stored, 5))).isEqualTo("f846585301");
        assertThat(new String(stored, 5, stored.length - 5, UTF_8))
                .isEqualTo(json("{'amount':'19.9','at':'1970-01-01T00:00:01.000001Z','b':'/w==',"
                        + "'d':'0x1.999999999999ap-4','either':{'long':5},'m':{'x':['0x1.99999ap-4']}}"));
        assertThat(read(serde.forState(), stored)).hasToString(key.toString());
        assertThat(write(serde.forState(), serde.parseKey(shown))).isEqualTo(stored);
        assertThat(server.requests()).isZero();
    }
}
