package io.fluxstreams.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.TestInput;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.registry.LocalRegistry;
import io.fluxstreams.schemas.AvroSerdes;
import io.fluxstreams.schemas.SchemaRegistry;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class RegistryFormatsTest {
    private static final String COLUMNS = """
            B BOOLEAN, I INT, L BIGINT, D DOUBLE, S STRING, Y BYTES, DT DATE, T TIME, TS TIMESTAMP, A ARRAY<STRUCT<X INT>>,
            M MAP<STRING, INT>""";
    private static final String ROW =
            "{'B':true,'I':1,'L':2,'D':0.5,'S':'s','Y':'AQ==','DT':3,'T':4,'TS':5,'A':[{'X':6}],'M':{'k':7},'N':8.90}";

    private final LocalRegistry server = LocalRegistry.start();
    private final Sql sql = Run.json().execute("SET 'ksql.schema.registry.url' = '" + server.url() + "';");

    @AfterEach
    void stopRegistry() {
        server.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"AVRO", "PROTOBUF", "PROTOBUF_NOSR", "JSON_SR"})
    void everyTypeComesBackAsAKeyAndAValue(String format) {
        sql.execute("CREATE STREAM A (K INT KEY, " + COLUMNS + ", N DECIMAL(4, 2));"
                + "CREATE STREAM B WITH (FORMAT = '" + format + "') AS SELECT * FROM A;"
                + "CREATE STREAM C WITH (FORMAT = 'JSON') AS SELECT * FROM B;");
        List<String> subjects = format.endsWith("NOSR") ? List.of() : List.of("B-key", "B-value");
        assertThat(server.subjects()).isEqualTo(subjects);

        try (Run run = new Run(sql, 1)) {
            assertThat(run.send("A", "9", ROW).out("C")).containsExactly("9=" + ROW.replace("'", ""));
        }
        assertThat(server.subjects()).isEqualTo(subjects);
    }

    @ParameterizedTest
    @ValueSource(strings = {"AVRO", "PROTOBUF", "JSON_SR"})
    void columnsAreFoundInTheRegistry(String format) {
        sql.execute("CREATE STREAM A (K INT KEY, " + COLUMNS + ");"
                + "CREATE STREAM B WITH (FORMAT = '" + format + "') AS SELECT * FROM A;"
                + "CREATE STREAM FOUND WITH (KAFKA_TOPIC = 'B', FORMAT = '" + format + "');");

        assertThat(sql.describe("DESCRIBE FOUND;")
                        .toString()
                        .replace("ROWKEY", "K")
                        .replace(format, "JSON"))
                .isEqualTo(sql.describe("DESCRIBE A;").toString());
    }

    @ParameterizedTest
    @ValueSource(strings = {"AVRO", "PROTOBUF", "JSON_SR"})
    void anIncompatibleSchemaIsRefusedWithItsStatement(String format) {
        String with = " WITH (KAFKA_TOPIC = 'out', VALUE_FORMAT = '" + format + "') ";
        sql.execute("CREATE STREAM A (I INT, S STRING); CREATE STREAM B" + with + "AS SELECT I FROM A; DROP STREAM B;");

        assertThatThrownBy(() -> sql.execute("CREATE STREAM B" + with + "AS SELECT S AS I FROM A;"))
                .hasMessageContaining("incompatible with the schema of subject out-value");
        assertThatThrownBy(() -> sql.execute("CREATE STREAM B (I ARRAY<INT>)" + with + ";"))
                .hasMessageContaining("`I` is declared as ARRAY<INTEGER>, but the registry's schema has INTEGER");
        sql.execute("CREATE STREAM B" + with + "AS SELECT I, S FROM A;");
    }

    @Test
    void aProtobufColumnMayNotTakeAnothersNumber() {
        String create = "CREATE STREAM B WITH (VALUE_FORMAT = 'PROTOBUF') AS SELECT ";
        sql.execute("CREATE STREAM A (I INT, J INT);" + create + "I FROM A; DROP STREAM B;");

        assertThatThrownBy(() -> sql.execute(create + "J, I FROM A;"))
                .hasMessageContaining("would take the number of the field I");
    }

    @Test
    void protobufKeepsNullsOnlyIfAsked() {
        sql.execute("CREATE STREAM A (I INT, S STRING);");
        for (String nulls : List.of("", "OPTIONAL", "WRAPPER")) {
            sql.execute("CREATE STREAM B" + nulls
                    + " WITH (VALUE_FORMAT = 'PROTOBUF', VALUE_PROTOBUF_NULLABLE_REPRESENTATION = '" + nulls
                    + "') AS SELECT * FROM A; CREATE STREAM C" + nulls
                    + " WITH (VALUE_FORMAT = 'JSON') AS SELECT * FROM B" + nulls + ";");
        }
        try (Run run = new Run(sql, 1)) {
            run.send("A", null, "{'S':''}");
            assertThat(run.out("C")).containsExactly("null={I:0,S:}");
            assertThat(run.out("COPTIONAL")).containsExactly("null={I:null,S:}").isEqualTo(run.out("CWRAPPER"));
        }
    }

    @Test
    void aDebeziumTopicIsATableInOneStatement() {
        Schema key = record("Key", "{'name':'id','type':'int'}");
        Schema laterKey = record("Key", "{'name':'id','type':'int','doc':'Has another id'}");
        Schema row = record(
                "Value",
                "{'name':'id','type':'int'},{'name':'name','type':'string'},"
                        + "{'name':'since','type':{'type':'long','connect.name':'io.debezium.time.MicroTimestamp'}}");
        Schema envelope = record(
                "Envelope",
                "{'name':'before','type':['null'," + row
                        + "]},{'name':'after','type':['null','Value']},{'name':'op','type':'string'}");
        server.register("db.customers-key", "AVRO", key.toString());
        server.register("db.customers-value", "AVRO", envelope.toString());
        sql.execute("""
                CREATE TABLE customers WITH (KAFKA_TOPIC = 'db.customers', FORMAT = 'AVRO', VALUE_ENVELOPE = 'DEBEZIUM');
                CREATE TABLE copied AS SELECT * FROM customers;
                CREATE STREAM orders (customer INT);
                CREATE STREAM named WITH (FORMAT = 'JSON') AS
                  SELECT o.customer, c.name FROM orders o LEFT JOIN customers c ON o.customer = c.id;""");
        SchemaRegistry registry = SchemaRegistry.of(server.url());

        try (Run run = new Run(sql, 4)) {
            TestInput<GenericRecord, GenericRecord> database = run.driver.input(
                    Topic.of("db.customers", AvroSerdes.generic(registry), AvroSerdes.generic(registry)));
            for (int id = 0; id < 8; id++) {
                database.send(of(key, id), of(envelope, null, of(row, id, "old", 0L), "r"), 1);
                database.send(of(laterKey, id), of(envelope, of(row, id, "old", 0L), null, "d"), 2);
            }
            database.send(of(laterKey, 3), of(envelope, null, of(row, 3, "Ada", 2_000_000L), "c"), 3);
            run.send("ORDERS", null, "{'customer':3}", 4).send("ORDERS", null, "{'customer':4}", 4);

            assertThat(run.pull("SELECT * FROM copied;"))
                    .containsExactly("{ID=3, NAME=Ada, SINCE=1970-01-01T00:00:02Z}");
            assertThat(run.pull("SELECT name FROM copied WHERE id = 3;")).containsExactly("{NAME=Ada}");
            assertThat(run.out("NAMED")).containsExactlyInAnyOrder("3={NAME:Ada}", "4={NAME:null}");
        }
        assertThat(server.subjects())
                .containsExactly("COPIED-key", "COPIED-value", "db.customers-key", "db.customers-value");
    }

    @ParameterizedTest
    @ValueSource(strings = {"PROTOBUF", "JSON_SR"})
    void aDebeziumTopicIsATableInTheOtherFormats(String format) {
        // The changes are written by SQL, in the shape and with the names that Debezium gives them.
        String row = "STRUCT<`id` INT, `name` STRING>";
        boolean protobuf = format.equals("PROTOBUF");
        sql.execute("CREATE STREAM A (`id` " + (protobuf ? "INT" : "STRUCT<`id` INT>") + " KEY, `before` " + row
                + ", `after` " + row + ", `op` STRING);"
                + "CREATE STREAM B WITH (KAFKA_TOPIC = 'db', FORMAT = '" + format + "') AS SELECT * FROM A;");
        Sql reader = Run.json()
                .execute("SET 'ksql.schema.registry.url' = '" + server.url() + "';"
                        + "CREATE TABLE customers WITH (KAFKA_TOPIC = 'db', FORMAT = '" + format
                        + "', VALUE_ENVELOPE = 'DEBEZIUM');"
                        + "CREATE TABLE copied AS SELECT * FROM customers;");
        Topic<byte[], byte[]> db = Topic.of("db", Serdes.ByteArray(), Serdes.ByteArray());
        String key = protobuf ? "%d" : "{'id':%d}";

        try (Run database = new Run(sql, 1);
                Run run = new Run(reader, 4)) {
            for (int id = 0; id < 3; id++) {
                database.send("A", key.formatted(id), "{'after':{'id':" + id + ",'name':'old'},'op':'r'}");
            }
            database.send("A", key.formatted(0), "{'after':{'id':0,'name':'Ada'},'op':'u'}")
                    .send("A", key.formatted(1), "{'before':{'id':1,'name':'old'},'op':'d'}")
                    .send("A", key.formatted(2), null);
            database.driver.records(db).forEach(change -> run.driver.input(db).send(change.key(), change.value(), 1));

            assertThat(run.pull("SELECT * FROM copied;")).containsExactly("{ID=0, NAME=Ada}");
        }
    }

    @Test
    void aKeyIsNotRoundedIntoAnother() {
        Schema key = record("Key", "{'name':'t','type':{'type':'long','logicalType':'timestamp-micros'}}");
        Schema value = record("Value", "{'name':'n','type':'int'}");
        SchemaRegistry registry = SchemaRegistry.of(server.url());
        var topic = Topic.of("ticks", AvroSerdes.generic(registry), AvroSerdes.generic(registry));
        String script = "SET 'ksql.schema.registry.url' = '" + server.url() + "';"
                + "CREATE SOURCE TABLE ticks (t %s PRIMARY KEY, n INT) WITH (KAFKA_TOPIC = 'ticks', FORMAT = 'AVRO');";

        try (Run run = new Run(script.formatted("TIMESTAMP"))) {
            run.driver.input(topic).send(of(key, 1_000L), of(value, 1));
            assertThatThrownBy(() -> run.driver.input(topic).send(of(key, 1_001L), of(value, 2)))
                    .hasMessageContaining("different keys would share a row. Declare its column as STRING");
        }
        try (Run run = new Run(script.formatted("STRING"))) {
            run.driver.input(topic).send(of(key, 1_000L), of(value, 1)).send(of(key, 1_001L), of(value, 2));
            assertThat(run.pull("SELECT n FROM ticks;")).containsExactlyInAnyOrder("{N=1}", "{N=2}");
        }
    }

    @Test
    void credentialsAreNotShown() {
        sql.execute("""
                SET 'ksql.schema.registry.url' = 'https://ada:sesame@one:8081,https://ada:sesame@two:8081';
                SET 'ksql.schema.registry.basic.auth.user.info' = 'ada:sesame';
                SET 'ksql.schema.registry.bearer.auth.token' = 'sesame';
                SET 'ksql.schema.registry.bearer.auth.client.secret' = 'sesame';
                SET 'ksql.schema.registry.ssl.key.password' = 'sesame';
                SET 'ksql.schema.registry.ssl.keystore.key' = 'sesame';""");

        assertThat(sql.describe("SHOW PROPERTIES;").toString())
                .doesNotContain("sesame")
                .contains("https://[hidden]@one:8081,https://[hidden]@two:8081", "format.key, VALUE=JSON");
    }

    @Test
    void rowsAreWrittenWithTheSubjectsOwnSchemaIfItHasTheirColumns() {
        Schema schema = record("Item", "{'name':'name','type':'string'}");
        server.register("items-value", "AVRO", schema.toString());
        sql.execute("CREATE STREAM items WITH (KAFKA_TOPIC = 'items', VALUE_FORMAT = 'AVRO');"
                + "CREATE STREAM A (NAME STRING); INSERT INTO items SELECT * FROM A;");

        try (Run run = new Run(sql, 1)) {
            run.send("A", null, "{'name':'tea'}");
            assertThat(run.driver.records(
                            Topic.of("items", Serdes.String(), AvroSerdes.generic(SchemaRegistry.of(server.url())))))
                    .extracting(StreamRecord::value)
                    .containsExactly(of(schema, "tea"));
        }
    }

    @Test
    void whatIsMissingIsNamed() {
        assertThatThrownBy(() -> Run.json().execute("CREATE STREAM A (I INT) WITH (VALUE_FORMAT = 'AVRO');"))
                .hasMessageContaining("SET 'ksql.schema.registry.url'");
        assertThatThrownBy(() -> sql.execute("CREATE STREAM A WITH (VALUE_FORMAT = 'AVRO');"))
                .hasMessageContaining("no schema under the subject A-value");

        server.setAvailable(false);

        sql.execute("CREATE STREAM B (I INT) WITH (VALUE_FORMAT = 'AVRO');");
        assertThatThrownBy(() -> sql.execute("CREATE STREAM C AS SELECT * FROM B;"))
                .hasMessageContaining("is unavailable");
    }

    private static Schema record(String name, String fields) {
        return new Schema.Parser()
                .parse(("{'type':'record','name':'" + name + "','fields':[" + fields + "]}").replace('\'', '"'));
    }

    private static GenericRecord of(Schema schema, Object... values) {
        GenericRecord record = new GenericData.Record(schema);
        for (int i = 0; i < values.length; i++) {
            record.put(i, values[i]);
        }
        return record;
    }

    @ParameterizedTest
    @ValueSource(strings = {"AVRO", "PROTOBUF", "JSON_SR"})
    void aTableWithSuchKeysIsViewedUnderItsName(String format) {
        sql.execute("CREATE STREAM A (K INT KEY, N INT);"
                + "CREATE STREAM B WITH (FORMAT = '" + format + "') AS SELECT * FROM A;"
                + "CREATE TABLE SUMS AS SELECT K, SUM(N) AS N FROM B GROUP BY K;"
                + "CREATE TABLE TWICE AS SELECT K, 2 * N AS N FROM SUMS;");

        try (Run run = new Run(sql, 2)) {
            run.send("A", "9", "{'N':4}");
            assertThat(run.driver.view("SUMS").get(9).block()).hasToString("{N=4}");
            assertThat(run.driver.view("TWICE").get(9).block()).hasToString("{N=8}");
        }
    }
}
