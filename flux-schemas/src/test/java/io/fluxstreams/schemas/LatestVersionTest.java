package io.fluxstreams.schemas;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.DynamicMessage;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.common.serialization.Serde;
import org.junit.jupiter.api.Test;

/** Reading with {@code use.latest.version}. */
class LatestVersionTest extends RegistryFixture {
    private static final String RANKED = "{'name':'name','type':'string'},{'name':'rank','type':'int','default':7}";

    private final SchemaRegistry latest = registry("use.latest.version", "true");

    @Test
    void avroIsReadWithTheSubjectsLatestSchema() {
        Schema second = record("Customer", RANKED);
        Schema third = record("Customer", RANKED + ",{'name':'age','type':'int','default':0}");
        Serde<GenericRecord> writer = AvroSerdes.generic(registry);
        Serde<GenericRecord> reader = AvroSerdes.generic(latest);
        byte[] old = write(writer, of(CUSTOMER, "Ada"));
        server.register("t-value", "AVRO", second.toString());

        assertThat(read(reader, old)).isEqualTo(of(second, "Ada", 7));
        assertThat(read(reader, write(writer, of(third, "Bo", 1, 40)))).isEqualTo(of(third, "Bo", 1, 40));
        assertThat(reader.deserializer().deserialize("no-subject", old)).isEqualTo(of(CUSTOMER, "Ada"));
        assertThat(read(AvroSerdes.generic(latest, CUSTOMER), old)).isEqualTo(of(CUSTOMER, "Ada"));
    }

    @Test
    void protobufIsReadWithTheSubjectsLatestSchema() {
        server.register("t-value", "PROTOBUF", "syntax = 'proto3'; message Seat { int32 a = 1; }");
        server.register("t-value", "PROTOBUF", "syntax = 'proto3'; message Seat { int32 a = 1; int32 b = 2; }");

        DynamicMessage seat = read(ProtobufSerdes.dynamic(latest), bytes("0000000001000805"));

        assertThat(seat.getDescriptorForType().getFields()).map(seat::getField).containsExactly(5, 0);
    }
}
