package io.fluxstreams.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.record.Topic;
import io.fluxstreams.registry.LocalRegistry;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** JSON as Kafka Connect's converters write it, with a registry and without. */
class ConnectJsonTest {
    private static final String TABLE = """
            CREATE TABLE accounts (id INT PRIMARY KEY, balance DECIMAL(10, 2), since TIMESTAMP)
              WITH (KAFKA_TOPIC = 'db.accounts', FORMAT = 'JSON', VALUE_ENVELOPE = 'DEBEZIUM',
                VALUE_DECIMAL_ENCODING = 'STRING', VALUE_TIME_UNIT = 'MILLISECONDS');
            CREATE TABLE copied AS SELECT * FROM accounts;""";
    private static final String KEY_SCHEMA =
            "{'type':'struct','fields':[{'type':'int32','field':'id'}],'name':'Key%d'}";
    private static final String VALUE_SCHEMA = """
            {'type':'struct','fields':[{'type':'struct','field':'after','fields':[{'type':'int32','field':'id'},
              {'type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'},'field':'balance'},
              {'type':'int64','name':'io.debezium.time.MicroTimestamp','field':'since'}]},{'type':'string','field':'op'}]}""";
    private static final String DECIMAL = """
            {'type':'number','title':'org.apache.kafka.connect.data.Decimal','connect.type':'bytes',
             'connect.parameters':{'scale':'2','connect.decimal.precision':'10'}}""";
    private static final String MICROS =
            "{'type':'integer','title':'io.debezium.time.MicroTimestamp','connect.type':'int64'}";

    @AutoClose
    private final LocalRegistry server = LocalRegistry.start();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDebeziumTopicInPlainJsonIsATable(boolean schemas) {
        String row = schemas ? "'balance':'BNI=','since':2000001" : "'balance':'12.34','since':2000";
        Sql sql = Run.json()
                .execute(TABLE + "CREATE STREAM orders (account INT); CREATE STREAM joined AS"
                        + " SELECT o.account, a.balance FROM orders o LEFT JOIN accounts a ON o.account = a.id;");
        try (Run run = new Run(sql, 4)) {
            for (int id = 0; id < 8; id++) {
                run.send(
                        "db.accounts",
                        key(schemas, 1, id),
                        value(schemas, "{'before':null,'after':{'id':" + id + "," + row + "},'op':'r'}"),
                        1);
                if (id != 3) {
                    run.send(
                            "db.accounts",
                            key(schemas, 2, id),
                            value(schemas, "{'before':{'id':" + id + "},'after':null,'op':'d'}"),
                            2);
                }
            }
            run.send("db.accounts", key(schemas, 2, 0), schemas ? "{'schema':null,'payload':null}" : null, 3);
            run.send("ORDERS", null, "{'account':3}", 4).send("ORDERS", null, "{'account':4}", 4);

            assertThat(run.pull("SELECT * FROM copied;"))
                    .containsExactly("{ID=3, BALANCE=12.34, SINCE=1970-01-01T00:00:02Z}");
            assertThat(run.pull("SELECT balance FROM copied WHERE id = 3;")).containsExactly("{BALANCE=12.34}");
            assertThat(run.out("JOINED")).containsExactlyInAnyOrder("3={BALANCE:12.34}", "4={BALANCE:null}");
            assertThat(run.out("COPIED")).contains("3={BALANCE:12.34,SINCE:2000}", "4=null");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {'id':1}          | {'after':{'balance':'BNI='},'op':'c'}         | BNI=
            {'id':1}          | {'after':{'since':1700000000000000},'op':'c'} | too large for MILLISECONDS
            {'id':1}          | {'op':'t'}                                    | truncated
            {'id':1}          | {'balance':1}                                 | not a change in Debezium's envelope
            {'id':1}          | {'schema':{},'payload':                       | not valid JSON
            {'id':1,'shop':2} | {'after':{},'op':'c'}                         | different keys would share a row
            {'id':1.5}        | {'after':{},'op':'c'}                         | different keys would share a row
            """)
    void whatCannotBeReadExactlyMeetsTheErrorPolicy(String key, String value, String reason) {
        try (Run run = new Run(TABLE)) {
            assertThatThrownBy(() -> run.send("db.accounts", key, value)).hasMessageContaining(reason);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            DECIMAL(10, 2) |                               | 12.34                  | 12.34                | '1234'            | VALUE_DECIMAL_ENCODING
            BIGINT         |                               | 1234                   | 1234                 | '1234'            | VALUE_DECIMAL_ENCODING
            DECIMAL(10, 2) | DECIMAL_ENCODING = 'string'   | '1234'                 | 1234.00              | 'BNI='            | BNI=
            DECIMAL(10, 2) | DECIMAL_ENCODING = 'BASE64'   | '1234'                 | -26588.24            | '123'             | not Base64
            BIGINT         | DECIMAL_ENCODING = 'BASE64'   | 1234                   | 1234                 | '1234'            | a DECIMAL column
            TIMESTAMP      |                               | '1971-01-01T00:00:00Z' | 1971-01-01T00:00:00Z | 31536000000000    | has no unit
            TIMESTAMP      | TIME_UNIT = 'MICROSECONDS'    | 31536000000000         | 1971-01-01T00:00:00Z | '31536000000000'  | neither
            TIMESTAMP      | TIME_UNIT = 'NANOSECONDS'     | -1000000000            | 1969-12-31T23:59:59Z | 1e3               | neither
            TIME           |                               | '00:01:00'             | 00:01                | 60000000          | has no unit
            TIME           | TIME_UNIT = 'MICROSECONDS'    | 60000000               | 00:01                | 86400000000       | out of range
            """)
    void withoutASchemaTheStatementSaysHowDecimalsAndTimesAreWritten(
            String type, String option, String fits, String read, String misfit, String reason) {
        try (Run run = new Run("CREATE SOURCE TABLE A (K " + type + " PRIMARY KEY, V " + type
                + ") WITH (FORMAT = 'JSON', VALUE_ENVELOPE = 'DEBEZIUM'" + (option == null ? "" : ", VALUE_" + option)
                + ");")) {
            String key = "{'k':" + fits + "}";
            run.send("A", key, "{'op':'c','after':{'v':" + fits + "}}");
            assertThat(run.pull("SELECT * FROM A;")).containsExactly("{K=" + read + ", V=" + read + "}");

            assertThatThrownBy(() -> run.send("A", key, "{'op':'c','after':{'v':" + misfit + "}}"))
                    .hasMessageContaining(reason);
        }
    }

    @Test
    void anEncodingThatIsUnknownOrWouldBeIgnoredIsRefused() {
        assertThatThrownBy(() -> Run.json().execute(TABLE.replace("MILLISECONDS", "DAYS")))
                .hasMessageContaining("TIME_UNIT is 'MILLISECONDS' or");
        assertThatThrownBy(() -> Run.json().execute(TABLE.replace("VALUE_ENVELOPE = 'DEBEZIUM',", "")))
                .hasMessageContaining("go with VALUE_ENVELOPE");
    }

    @Test
    void theEnvelopeIsOnlyRead() {
        assertThatThrownBy(() -> Run.json()
                        .execute(
                                TABLE + "CREATE TABLE B WITH (VALUE_ENVELOPE = 'DEBEZIUM') AS SELECT * FROM accounts;"))
                .hasMessageContaining("cannot be written in Debezium's envelope");
    }

    @Test
    void aRegisteredSchemaGivesTheScaleOfBase64DecimalsAndTheUnitOfTimes() {
        int id = register(
                "A-value",
                "{'type':'object','properties':{'n':{'oneOf':[{'type':'null'}," + DECIMAL
                        + "]},'ns':{'type':'array','items':" + DECIMAL + "},'t':" + MICROS + "}}");
        try (Run run = withRegistry(
                "CREATE STREAM A WITH (VALUE_FORMAT = 'JSON_SR'); CREATE STREAM B WITH (VALUE_FORMAT = 'JSON') AS SELECT * FROM A;")) {
            // The last is Base64 too, though it looks like a number.
            send(run, null, framed(id, "{'n':'BNI=','ns':[1.5,'/w==','1234'],'t':2000001}"));

            assertThat(run.out("B")).containsExactly("null={N:12.34,NS:[1.50,-0.01,-26588.24],T:2000}");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            INT           | {'type':'number'}  | 1.0                           | 1.5
            DECIMAL(4, 1) | DECIMAL            | 'Cg=='                        | 'BNI='
            DOUBLE        | {'type':'integer'} | 9007199254740992              | 9007199254740993
            TIMESTAMP     | {'type':'string'}  | '2024-03-31T14:30:00.123000Z' | '2024-03-31T14:30:00.123001Z'
            TIMESTAMP     | MICROS             | 1000                          | 1001
            DATE          | {'type':'string'}  | '2024-03-31T00:00'            | '2024-03-31T14:30'
            """)
    void aKeyIsNotRoundedIntoAnother(String type, String schema, String exact, String rounded) {
        int keys = register("A-key", schema.replace("DECIMAL", DECIMAL).replace("MICROS", MICROS));
        try (Run run = withRegistry(
                "CREATE SOURCE TABLE A (K " + type + " PRIMARY KEY, N INT) WITH (KEY_FORMAT = 'JSON_SR');")) {
            byte[] value = "{\"N\":1}".getBytes(StandardCharsets.UTF_8);
            send(run, framed(keys, exact), value);
            assertThat(run.pull("SELECT N FROM A;")).containsExactly("{N=1}");

            assertThatThrownBy(() -> send(run, framed(keys, rounded), value))
                    .hasMessageContaining("different keys would share a row. Declare its column as STRING");
        }
    }

    private static String key(boolean schemas, int version, int id) {
        return schemas
                ? "{'schema':" + KEY_SCHEMA.formatted(version) + ",'payload':{'id':" + id + "}}"
                : "{'id':" + id + "}";
    }

    private static String value(boolean schemas, String payload) {
        return schemas ? "{'payload':" + payload + ",'schema':" + VALUE_SCHEMA + "}" : payload;
    }

    private Run withRegistry(String script) {
        return new Run("SET 'ksql.schema.registry.url' = '" + server.url() + "';" + script);
    }

    private int register(String subject, String schema) {
        return server.register(subject, "JSON", schema.replace('\'', '"'));
    }

    private static void send(Run run, byte[] key, byte[] value) {
        run.driver.input(Topic.of("A", Serdes.ByteArray(), Serdes.ByteArray())).send(key, value, 1);
    }

    private static byte[] framed(int id, String json) {
        byte[] body = json.replace('\'', '"').getBytes(StandardCharsets.UTF_8);
        return ByteBuffer.allocate(5 + body.length)
                .put((byte) 0)
                .putInt(id)
                .put(body)
                .array();
    }
}
