package io.fluxstreams.sql.internal.serde;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.internal.value.Temporals;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.junit.jupiter.api.Test;

class FormatsTest {
    private static final FormatRegistry FORMATS = FormatRegistry.standard();
    private static final SqlType MONEY = new DecimalType(6, 2);
    private static final StructType ORDER = StructType.of(
            new Field("ID", SqlType.INTEGER), new Field("ITEM", SqlType.STRING), new Field("PRICE", MONEY));
    private static final Row TEA = Row.of(ORDER, 7, "tea", new BigDecimal("3.50"));

    private static Serde<Row> values(String format, StructType columns) {
        return FORMATS.serde(format, FormatSpec.ofValue("t", columns));
    }

    private static Row read(Serde<Row> serde, String text) {
        return serde.deserializer().deserialize("t", text.getBytes(UTF_8));
    }

    private static String write(Serde<Row> serde, Row row) {
        return new String(serde.serializer().serialize("t", row), UTF_8);
    }

    private static StructType column(SqlType type) {
        return StructType.of(new Field("C", type));
    }

    private static Object json(SqlType type, String value) {
        return read(values("JSON", column(type)), "{\"c\":" + value + "}").get(0);
    }

    @Test
    void jsonIsReadAsProducersWriteIt() {
        String plain = "{\"id\":7,\"item\":\"tea\",\"price\":3.5}";
        for (String record : List.of(
                plain,
                "\uFEFF" + plain + "\r\n",
                "\0\0\0\0\1" + plain,
                "{ \"Price\": 35e-1,\n \"extra\": {\"id\": [1]}, \"ITEM\": \"t\\u0065a\", \"id\": 7.0 }",
                "{\"id\":\"7\",\"item\":\"tea\",\"price\":\"3.500\"}")) {
            assertThat(read(values("json", ORDER), record)).as(record).isEqualTo(TEA);
        }
        assertThat(values("JSON", ORDER).deserializer().deserialize("t", plain.getBytes(StandardCharsets.UTF_16)))
                .isEqualTo(TEA);
        assertThat(read(values("JSON", ORDER), "null")).isNull();
        assertThat(write(values("JSON", ORDER), TEA)).isEqualTo("{\"ID\":7,\"ITEM\":\"tea\",\"PRICE\":3.50}");
    }

    @Test
    void theExactNameWinsWhereverItStands() {
        assertThat(read(values("JSON", ORDER), "{\"ID\":1,\"id\":2}").get("id")).isEqualTo(1);
        assertThat(read(values("JSON", ORDER), "{\"id\":2,\"ID\":1}").get("id")).isEqualTo(1);
    }

    @Test
    void jsonValuesAreConvertedWhereThatIsNoGuess() {
        assertThat(json(SqlType.STRING, "{\"a\": [1.10, null]}")).isEqualTo("{\"a\":[1.10,null]}");
        assertThat(json(SqlType.TIMESTAMP, "\"1970-01-01 01:00:00.0019+01:00\""))
                .isEqualTo(Instant.ofEpochMilli(1));
        assertThat(json(SqlType.DATE, "\"1970-01-03\"")).isEqualTo(json(SqlType.DATE, "2"));
        assertThat(json(SqlType.DOUBLE, "NaN")).isEqualTo(Double.NaN);
        assertThat(json(SqlType.BIGINT, "1e-999999999")).isEqualTo(0L);
    }

    @Test
    void jsonThatDoesNotFitIsRefusedWithItsCause() {
        Map.of(
                        "", "is empty",
                        "{\"id\":1}\n{\"id\":2}", "more than one JSON value",
                        "{\"id\":1", "not valid JSON",
                        "[7]", "An array cannot be read as STRUCT",
                        "{\"id\":3000000000}", "at '/id'. '3000000000' does not fit INTEGER",
                        "{\"id\":1e999999999}", "does not fit INTEGER",
                        "{\"price\":0.125}", "does not fit DECIMAL(6, 2)",
                        "{\"price\":\"3,50\"}", "'3,50' is not a number",
                        "{\"schema\":{},\"payload\":{\"id\":1}}", "Kafka Connect",
                        "\0\0\0\0\1\16\6tea", "schema registry")
                .forEach((record, cause) -> assertThatThrownBy(() -> read(values("JSON", ORDER), record))
                        .isInstanceOf(SerializationException.class)
                        .hasMessageContaining(cause));
        assertThatThrownBy(() -> read(values("JSON", column(SqlType.INTEGER)), "7"))
                .hasMessageContaining("WRAP_SINGLE_VALUE=false");
        assertThatThrownBy(() -> json(SqlType.TIMESTAMP, "1700000000.25")).isInstanceOf(SerializationException.class);
    }

    @Test
    void onlyTheWantedColumnsAreDecoded() {
        FormatSpec spec = FormatSpec.ofValue("t", ORDER).withWanted(Set.of("ITEM"));
        assertThat(read(FORMATS.serde("JSON", spec), "{\"id\":[7],\"item\":\"tea\"}")
                        .values())
                .containsExactly(null, "tea", null);
        assertThat(read(FORMATS.serde("DELIMITED", spec), "7,tea,3.5").values()).containsExactly(null, "tea", null);
    }

    @Test
    void equalKeysHaveEqualBytes() {
        StructType type = column(new MapType(SqlType.STRING, SqlType.INTEGER));
        Map<String, Integer> ascending = new TreeMap<>(Map.of("a", 1, "b", 2));
        Map<String, Integer> descending = new TreeMap<>(ascending).descendingMap();
        for (Serde<Row> keys : List.of(FORMATS.serde("JSON", FormatSpec.ofKey("t", type)), BinaryRows.keySerde(type))) {
            assertThat(write(keys, Row.of(type, descending))).isEqualTo(write(keys, Row.of(type, ascending)));
        }
    }

    @Test
    void delimitedIsReadAsProducersWriteIt() {
        for (String record : List.of("7,tea,3.5", "\uFEFF7,tea,3.50\r\n", "\"7\",\"tea\",\"3.5\"", "7.0,tea, 3.5 ")) {
            assertThat(read(values("DELIMITED", ORDER), record)).as(record).isEqualTo(TEA);
        }
        assertThat(read(values("DELIMITED", ORDER), ",\"a,\"\"b\"\"\nc\",").values())
                .containsExactly(null, "a,\"b\"\nc", null);
    }

    @Test
    void delimitedThatDoesNotFitIsRefusedWithItsCause() {
        Map.of(
                        "7;tea;3.5",
                        "VALUE_DELIMITER",
                        "id,item,price",
                        "'id' is not a number",
                        "7,\"tea,3.5",
                        "not closed",
                        "7,tea,3.5\n8,tea,3.5",
                        "2 lines",
                        "7.5,tea,3.5",
                        "does not fit INTEGER")
                .forEach((record, cause) -> assertThatThrownBy(() -> read(values("DELIMITED", ORDER), record))
                        .isInstanceOf(SerializationException.class)
                        .hasMessageContaining(cause));
        assertThatThrownBy(() -> values("DELIMITED", ORDER)
                        .deserializer()
                        .deserialize("t", "7,thé,1".getBytes(StandardCharsets.ISO_8859_1)))
                .hasMessageContaining("UTF-8");
    }

    @Test
    void kafkaUsesKafkasOwnBytes() {
        Serde<Row> serde = values("KAFKA", column(SqlType.BIGINT));
        assertThat(serde.serializer().serialize("t", Row.of(column(SqlType.BIGINT), 5L)))
                .isEqualTo(Serdes.Long().serializer().serialize("t", 5L));
        assertThatThrownBy(() -> read(serde, "5")).hasMessageContaining("takes 8 bytes, but the record has 1");
    }

    @Test
    void whatAFormatCannotHoldIsRefusedBeforeAnyRecord() {
        assertThatThrownBy(() -> values("KAFKA", ORDER)).hasMessageContaining("holds one column");
        assertThatThrownBy(() -> values("KAFKA", column(MONEY))).hasMessageContaining("VALUE_FORMAT='JSON'");
        assertThatThrownBy(() -> values("DELIMITED", column(ORDER))).hasMessageContaining("cannot hold the column `C`");
        assertThatThrownBy(() -> values("NONE", ORDER)).hasMessageContaining("cannot hold the column `ID`");
        assertThatThrownBy(() -> values("XML", ORDER))
                .hasMessageContaining("AVRO, DELIMITED, JSON, JSON_SR, KAFKA, NONE, PROTOBUF, PROTOBUF_NOSR");
        FormatSpec spec = FormatSpec.ofValue("t", ORDER);
        assertThatThrownBy(() -> FORMATS.serde("JSON", spec.withOptions(Map.of("DELIMITER", ";"))))
                .hasMessageContaining("does not take VALUE_DELIMITER");
        assertThatThrownBy(() -> FORMATS.serde("DELIMITED", spec.withOptions(Map.of("DELIMITER", "||"))))
                .hasMessageContaining("one character");
        assertThatThrownBy(() -> FORMATS.serde("JSON", spec.withWrapSingleValue(false)))
                .hasMessageContaining("one column");
    }

    @Test
    void theStoredFormatKeepsItsBytes() {
        assertThat(HexFormat.of().formatHex(BinaryRows.serde(ORDER).serializer().serialize("t", TEA)))
                .isEqualTo("c50103000e0374656102015e");
        StructType wider = new StructType(Stream.concat(ORDER.fields().stream(), column(SqlType.DATE).fields().stream())
                .toList());
        assertThat(BinaryRows.serde(wider)
                        .deserializer()
                        .deserialize("t", HexFormat.of().parseHex("c50103020e02015e"))
                        .values())
                .containsExactly(7, null, new BigDecimal("3.50"), null);
        assertThatThrownBy(() -> BinaryRows.serde(ORDER)
                        .deserializer()
                        .deserialize("t", HexFormat.of().parseHex("c50200")))
                .hasMessageContaining("later release");
    }

    @Test
    void randomRowsComeBackAndDamagedOnesAreRefusedByName() {
        Random random = new Random(19);
        for (int run = 0; run < 1500; run++) {
            String format = List.of("JSON", "DELIMITED", "stored").get(run % 3);
            StructType type = struct(random, format.equals("DELIMITED") ? 0 : 2);
            Serde<Row> serde = format.equals("stored") ? BinaryRows.serde(type) : values(format, type);
            Row row = (Row) value(random, type);
            byte[] bytes = serde.serializer().serialize("t", row);
            assertThat(serde.deserializer().deserialize("t", bytes))
                    .as("%s of %s", format, type)
                    .isEqualTo(row);
            for (int damage = 0; damage < 10 && bytes.length > 0; damage++) {
                byte[] damaged =
                        Arrays.copyOf(bytes, random.nextBoolean() ? bytes.length : 1 + random.nextInt(bytes.length));
                damaged[random.nextInt(damaged.length)] = random.nextBoolean()
                        ? (byte) random.nextInt()
                        : (byte) "\"{}[],:e9-\0".charAt(random.nextInt(11));
                try {
                    serde.serializer().serialize("t", serde.deserializer().deserialize("t", damaged));
                } catch (SerializationException e) {
                    assertThat(e.getMessage()).startsWith("The ").doesNotContain("\n");
                }
            }
        }
    }

    private static StructType struct(Random random, int depth) {
        return new StructType(IntStream.rangeClosed(0, random.nextInt(10))
                .mapToObj(i -> new Field("F" + i, type(random, depth)))
                .toList());
    }

    private static SqlType type(Random random, int depth) {
        List<SqlType> simple = List.of(
                SqlType.BOOLEAN,
                SqlType.INTEGER,
                SqlType.BIGINT,
                SqlType.DOUBLE,
                new DecimalType(30, 9),
                SqlType.STRING,
                SqlType.BYTES,
                SqlType.DATE,
                SqlType.TIME,
                SqlType.TIMESTAMP);
        SqlType some = simple.get(random.nextInt(simple.size()));
        return switch (depth == 0 ? -1 : random.nextInt(8)) {
            case 0 -> new ArrayType(type(random, depth - 1));
            case 1 -> new MapType(some, type(random, depth - 1));
            case 2 -> struct(random, depth - 1);
            default -> some;
        };
    }

    private static Object valueOrNull(Random random, SqlType type) {
        return random.nextInt(5) == 0 ? null : value(random, type);
    }

    /** Strings and bytes are never empty, since an empty delimited field is null. */
    private static Object value(Random random, SqlType type) {
        return switch (type.kind()) {
            case NULL -> null;
            case BOOLEAN -> random.nextBoolean();
            case INTEGER -> random.nextInt() >> random.nextInt(32);
            case BIGINT -> random.nextLong() >> random.nextInt(64);
            case DOUBLE ->
                random.nextInt(9) == 0 ? Double.NEGATIVE_INFINITY : Double.longBitsToDouble(random.nextLong());
            case DECIMAL -> BigDecimal.valueOf(random.nextLong() >> random.nextInt(64), 9);
            case STRING ->
                random.ints(1 + random.nextInt(5), 0, 10)
                        .mapToObj(List.of("a", ",", "\"", "\n", "\r", " ", "é", "😀", "\\", "\uFEFF")::get)
                        .collect(Collectors.joining());
            case BYTES -> Bytes.wrap(BigInteger.valueOf(random.nextLong()).toByteArray());
            case DATE -> LocalDate.ofEpochDay(random.nextInt());
            case TIME -> Temporals.fromNumber(type, random.nextInt(86_400_000));
            case TIMESTAMP -> Instant.ofEpochMilli(random.nextLong());
            case ARRAY ->
                Stream.generate(() -> valueOrNull(random, ((ArrayType) type).element()))
                        .limit(random.nextInt(4))
                        .toList();
            case MAP -> {
                Map<Object, Object> map = new HashMap<>();
                IntStream.range(0, random.nextInt(4))
                        .forEach(i -> map.put(
                                value(random, ((MapType) type).key()), valueOrNull(random, ((MapType) type).value())));
                yield map;
            }
            case STRUCT ->
                Row.of(
                        (StructType) type,
                        ((StructType) type)
                                .fields().stream()
                                        .map(field -> valueOrNull(random, field.type()))
                                        .toArray());
        };
    }
}
