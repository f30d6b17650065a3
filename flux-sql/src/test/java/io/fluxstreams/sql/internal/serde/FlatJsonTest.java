package io.fluxstreams.sql.internal.serde;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.SerializationException;
import org.junit.jupiter.api.Test;

/** The shortcuts never differ from the full parser and generator. */
class FlatJsonTest {
    private static final List<SqlType> TYPES = List.of(
            SqlType.BIGINT,
            SqlType.INTEGER,
            SqlType.STRING,
            SqlType.DOUBLE,
            new DecimalType(30, 2),
            SqlType.BOOLEAN,
            SqlType.TIMESTAMP,
            SqlType.TIME,
            SqlType.DATE,
            SqlType.BYTES);
    private static final List<String> USUAL = List.of(
            "-1234567890123",
            "7",
            "\"a text of/some length\"",
            "2.5",
            "10.25",
            "true",
            "1700000000000",
            "5",
            "19000",
            "null");
    private static final List<String> UNUSUAL =
            List.of(("0 -0 -0.0 00 01 - 1. .5 1.005 1e3 1.5E-2 +1 2147483648 -2147483648 999999999999999999"
                            + " 9223372036854775807 -9223372036854775808 9223372036854775808 123456789012345678.123456789012345 NaN -Infinity"
                            + " null nul false truex [] {} [1] \"\" \"12\" \"é\" \"aaaaaaaaé€😀aaaaaaaaaa\" \"\uFFFD\" \"\\\"\" \"aaaaaaaaaa\\\\\""
                            + " \"\\n\" \"\\ud800\" \"aaaaaaaaa\taaaaaaaaa\" \"\u007f\" \"YQ==\" \" 1,\"c0\":2")
                    .split(" "));
    private static final List<String> NAMES = List.of("c0", "C0", "c1", "other", "é", "c\\u0031", "schema", "payload");

    private final Random random = new Random(1);
    private final AtomicInteger parsed = new AtomicInteger();

    @Test
    void readsAndWritesAsJacksonDoes() {
        int records = 0;
        int written = 0;
        for (int round = 0; round < 600; round++) {
            int[] kinds = random.ints(1 + random.nextInt(4), 0, TYPES.size()).toArray();
            StructType type = new StructType(IntStream.range(0, kinds.length)
                    .mapToObj(i -> new Field("C" + i, TYPES.get(kinds[i])))
                    .toList());
            int unwanted = random.nextInt(6);
            IntPredicate wanted = column -> column != unwanted;
            JsonReader full = new JsonObjectReader(type, wanted, JsonSchemaHints.NONE);
            Function<byte[], Row> parser = bytes -> (Row) JsonFormat.read(full, bytes);
            FlatJsonReader reader = new FlatJsonReader(type, wanted, false, bytes -> {
                parsed.incrementAndGet();
                return parser.apply(bytes);
            });
            List<String> names = IntStream.range(0, kinds.length)
                    .mapToObj(i -> random.nextInt(6) == 0 ? pick(NAMES) : "c" + i)
                    .toList();
            String space = pick(List.of("", "", " ", "\n\t"));
            for (int i = 0; i < 60; i++, records++) {
                byte[] json = record(names, kinds, space, i > 0);
                Object expected = outcome(parser, json);
                assertThat(outcome(reader::read, json))
                        .as("%s as %s", new String(json, UTF_8), type)
                        .isEqualTo(expected);
                if (expected instanceof Row row && writesAlike(row)) {
                    written++;
                }
            }
        }

        assertThat(parsed.get()).as("records that took no shortcut").isLessThan(records * 2 / 3);
        assertThat(written).isGreaterThan(records / 3);
    }

    @Test
    void readsABareValueAsJacksonDoes() {
        for (SqlType column : TYPES) {
            StructType type = StructType.of(new Field("A", column));
            JsonReader full = JsonReader.of(column);
            Function<byte[], Row> parser = bytes -> {
                Object value = JsonFormat.read(full, bytes);
                return value == null ? null : Row.of(type, value);
            };
            FlatJsonReader reader = new FlatJsonReader(type, any -> true, true, parser);
            for (String text : Stream.of(USUAL, UNUSUAL, List.of("", " 1 "))
                    .flatMap(List::stream)
                    .toList()) {
                byte[] json = text.getBytes(UTF_8);
                assertThat(outcome(reader::read, json))
                        .as("%s as %s", text, column)
                        .isEqualTo(outcome(parser, json));
            }
        }
    }

    @Test
    void followsAChangeOfLayout() {
        StructType type = StructType.of(new Field("A", SqlType.INTEGER));
        JsonReader full = new JsonObjectReader(type, column -> true, JsonSchemaHints.NONE);
        FlatJsonReader reader = new FlatJsonReader(type, column -> true, false, bytes -> {
            parsed.incrementAndGet();
            return (Row) JsonFormat.read(full, bytes);
        });

        for (int i = 0; i < 2_000; i++) {
            String json = (i < 1_000 ? "{\"a\":" : "{\"b\": 0, \"a\": ") + i + "}";
            assertThat(reader.read(json.getBytes(UTF_8))).isEqualTo(Row.of(type, i));
        }
        assertThat(parsed).hasValue(257);
    }

    private byte[] record(List<String> names, int[] kinds, String space, boolean varied) {
        StringJoiner json = new StringJoiner("," + space, "{" + space, space + "}");
        for (int i = 0; i < kinds.length; i++) {
            json.add('"' + names.get(i) + "\":" + space
                    + ((varied && random.nextInt(6) == 0) ? pick(UNUSUAL) : USUAL.get(kinds[i])));
        }
        String text = json.toString();
        int damage = varied ? random.nextInt(12) : -1;
        byte[] bytes = (damage == 0
                        ? text.substring(0, random.nextInt(text.length()))
                        : damage == 1 ? text + "1" : text)
                .getBytes(UTF_8);
        if (damage == 2 || damage == 3) {
            bytes[random.nextInt(bytes.length)] = (byte) random.nextInt(256);
        }
        return bytes;
    }

    private static boolean writesAlike(Row row) {
        byte[] bytes = new FlatJsonWriter(row.type(), false).write(row);
        if (bytes != null) {
            assertThat(bytes).isEqualTo(JsonFormat.write(JsonWriter.of(row.type(), false), row));
        }
        return bytes != null;
    }

    private static Object outcome(Function<byte[], Row> reader, byte[] json) {
        try {
            return reader.apply(json);
        } catch (SerializationException e) {
            return e.getMessage();
        }
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
