package io.fluxstreams.record;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZonedDateTime;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TimeZone;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

class JsonSerdeTest {
    private static final OffsetDateTime TOKYO = OffsetDateTime.parse("2025-03-01T00:30+09:00");

    record Dates(OffsetDateTime offset, ZonedDateTime zoned, OffsetTime time, Map<ZonedDateTime, OffsetDateTime> map) {}

    record Fields(
            int count,
            long total,
            Long boxed,
            short small,
            byte tiny,
            double ratio,
            float rough,
            boolean flag,
            char letter,
            BigInteger big,
            int[] counts,
            List<Integer> list,
            DayOfWeek day,
            LocalDate date,
            LocalDateTime local) {}

    record Formatted(
            @JsonFormat(pattern = "yyyy-MM-dd'T'HH:mm'Z'") LocalDateTime at) {}

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
    @JsonSubTypes(@JsonSubTypes.Type(value = Priced.class, name = "priced"))
    interface Event {}

    record Priced(BigDecimal unitPrice, Object extra, long added) implements Event {}

    record Numbered(
            @JsonFormat(shape = JsonFormat.Shape.NUMBER) DayOfWeek day,
            @JsonFormat(shape = JsonFormat.Shape.NUMBER) boolean flag) {}

    record Labels(Map<String, Integer> map, Set<Map<String, Integer>> set) {}

    @ParameterizedTest
    @ValueSource(
            strings = {
                "2025-03-01T00:30+09:00[Asia/Tokyo]",
                "2025-10-26T02:30+01:00[Europe/Berlin]",
                "2025-03-01T00:30:00.000000001Z[UTC]",
                "2025-03-01T00:30-03:00"
            })
    void datesKeepTheirOffsetAndZone(String text) {
        ZonedDateTime zoned = ZonedDateTime.parse(text);
        Dates dates = new Dates(TOKYO, zoned, TOKYO.toOffsetTime(), Map.of(zoned, TOKYO));
        JsonSerde<Dates> serde = JsonSerde.of(Dates.class);

        assertThat(read(serde, write(serde, dates))).isEqualTo(dates);
    }

    @Test
    void numbersKeepTheirValueEvenWithoutAType() {
        String json = "{\"a\":1.10,\"b\":[12345678901234567890.123456789],\"c\":123456789012345678901,\"d\":0.1}";
        JsonSerde<Object> untyped = JsonSerde.of(Object.class);
        JsonSerde<JsonNode> tree = JsonSerde.of(JsonNode.class);

        assertThat(write(untyped, read(untyped, json))).isEqualTo(json.replace("1.10", "1.1"));
        assertThat(read(untyped, "19.90")).as("a double, as in 0.1.0").isEqualTo(19.9);
        assertThat(write(tree, read(tree, json))).isEqualTo(json);
        assertThat(read(untyped, "1E+400")).isEqualTo(new BigDecimal("1E+400"));
        assertThat(read(JsonSerde.of(Event.class), "{\"unitPrice\":1.50,\"extra\":[2.50,0.1],\"type\":\"priced\"}"))
                .isEqualTo(new Priced(new BigDecimal("1.50"), List.of(2.5, 0.1), 0));
    }

    @Test
    void untypedDoublesStayDoubles() {
        JsonSerde<Object> untyped = JsonSerde.of(Object.class);
        List<Double> doubles =
                List.of(0.1, 100.0, -0.0, Double.parseDouble("2e23"), 1e-7, Double.MIN_VALUE, Double.MAX_VALUE);

        assertThat(read(untyped, write(untyped, doubles))).isEqualTo(doubles);
        assertThat(read(untyped, "1e-07")).isEqualTo(1e-7);
    }

    @Test
    void componentsThatARecordHasGainedAreZero() {
        JsonSerde<Fields> serde = JsonSerde.of(Fields.class);
        Fields expected =
                new Fields(3, 0, null, (short) 0, (byte) 0, 0, 0, false, '\0', null, null, null, null, null, null);

        assertThat(read(serde, "{\"count\":3,\"removed\":1}")).isEqualTo(expected);
        assertThat(read(serde.forKeys(), "{\"count\":3}")).isEqualTo(expected);
        assertThat(read(serde.withMapper(new JsonMapper()), "{\"count\":3}")).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'count':19.99",
                "'count':'19.99'",
                "'count':3000000000",
                "'count':3e9",
                "'count':null",
                "'count':''",
                "'count':true",
                "'total':0.5",
                "'total':1e999999999",
                "'boxed':19.99",
                "'small':40000",
                "'tiny':200",
                "'ratio':1e400",
                "'ratio':''",
                "'rough':1e40",
                "'flag':2",
                "'flag':''",
                "'big':19.99",
                "'counts':[19.99]",
                "'list':[19.99]",
                "'day':7",
                "'date':'2025-03-01T23:30:00Z'",
                "'local':'2025-03-01T23:30:00+09:00'",
                "'count':1}{'count':2"
            })
    void inputThatDoesNotFitItsTypeIsAnError(String field) {
        String json = "{" + field.replace('\'', '"') + "}";

        assertThatThrownBy(() -> read(JsonSerde.of(Fields.class), json)).isInstanceOf(JacksonException.class);
    }

    @Test
    void otherSpellingsOfAValueThatFitsAreRead() {
        Fields fields = read(
                JsonSerde.of(Fields.class),
                "{\"count\":19.0,\"total\":\"1800000000000000001\",\"tiny\":-128,\"ratio\":\"-Infinity\",\"rough\":2,"
                        + "\"date\":\"2025-03-01\",\"local\":\"2025-03-01T00:30\"}");

        assertThat(List.<Object>of(fields.count, fields.total, fields.tiny, fields.ratio, fields.rough, fields.date))
                .containsExactly(19, 1800000000000000001L, (byte) -128, -1 / 0.0, 2f, TOKYO.toLocalDate());
        assertThat(fields.local).isEqualTo(TOKYO.toLocalDateTime());
        assertThat(read(JsonSerde.of(Formatted.class), "{\"at\":\"2025-03-01T00:30Z\"}").at)
                .isEqualTo(TOKYO.toLocalDateTime());
    }

    @Test
    void spellingsThatLoseNothingAreReadAsInTheFirstRelease() {
        Fields fields = read(
                JsonSerde.of(Fields.class),
                "{\"flag\":1,\"day\":3,\"boxed\":\"\",\"date\":\"2025-03-01T00:00:00\","
                        + "\"local\":\"2025-03-01T00:30:00.000Z\"}");

        assertThat(List.<Object>of(fields.flag, fields.day, fields.date, fields.local))
                .containsExactly(true, DayOfWeek.THURSDAY, TOKYO.toLocalDate(), TOKYO.toLocalDateTime());
        assertThat(fields.boxed).isNull();
    }

    @Test
    void whatIsWrittenAsANumberCanBeReadBack() {
        JsonSerde<Numbered> serde = JsonSerde.of(Numbered.class);
        Numbered value = new Numbered(DayOfWeek.FRIDAY, true);

        assertThat(write(serde, value)).isEqualTo("{\"day\":4,\"flag\":1}");
        assertThat(read(serde, write(serde, value))).isEqualTo(value);
    }

    @Test
    void keysHaveTheBytesOfJacksonsDefaults() {
        String json = "{\"offset\":\"2025-03-01T00:30+09:00\",\"zoned\":\"2025-03-01T00:30+09:00[Asia/Tokyo]\"}";
        JsonMapper plain = new JsonMapper();
        JsonSerde<Dates> dates = JsonSerde.of(Dates.class).forKeys();
        JsonSerde<Object> untyped = JsonSerde.of(Object.class).forKeys();
        Dates zoned = read(JsonSerde.of(Dates.class), json);

        assertThat(write(dates, read(dates, json)))
                .isEqualTo(plain.writeValueAsString(plain.readValue(json, Dates.class)));
        assertThat(write(dates, zoned)).isEqualTo(plain.writeValueAsString(zoned));
        assertThat(write(untyped, read(untyped, "{\"b\": 1.10, \"a\": 2}"))).isEqualTo("{\"b\":1.1,\"a\":2}");
    }

    @Test
    void canonicalKeysHaveEqualBytesIfTheyAreEqual() {
        JsonSerde<Labels> serde = JsonSerde.of(Labels.class).forCanonicalKeys();
        Labels one = new Labels(map("a", "b"), new LinkedHashSet<>(List.of(map("z", "a"), map("c"))));
        Labels other = new Labels(map("b", "a"), new LinkedHashSet<>(List.of(map("c"), map("a", "z"))));
        JsonSerde<JsonNode> tree = JsonSerde.of(JsonNode.class).forCanonicalKeys();
        JsonSerde<Object> untyped = JsonSerde.of(Object.class).forCanonicalKeys();

        assertThat(List.of(write(serde, one), write(serde, other)))
                .containsOnly("{\"map\":{\"a\":1,\"b\":1},\"set\":[{\"a\":1,\"z\":1},{\"c\":1}]}");
        String json = "{\"b\":[2,1],\"a\":{\"d\":1,\"c\":null}}";
        assertThat(List.of(write(tree, read(tree, json)), write(untyped, read(untyped, json))))
                .containsOnly("{\"a\":{\"c\":null,\"d\":1},\"b\":[2,1]}");
    }

    @Test
    void anApplicationsMapperKeepsItsSettings() {
        JsonMapper snake = JsonMapper.builder()
                .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                .build();
        JsonMapper utc = JsonMapper.builder()
                .defaultTimeZone(TimeZone.getTimeZone("UTC"))
                .build();
        JsonSerde<OffsetDateTime> dates = JsonSerde.of(OffsetDateTime.class);
        String tokyo = write(dates, TOKYO);

        assertThat(write(JsonSerde.of(Priced.class).withMapper(snake), new Priced(BigDecimal.ONE, null, 0)))
                .contains("unit_price");
        assertThat(read(dates.withMapper(snake), tokyo)).isEqualTo(TOKYO).hasToString("2025-03-01T00:30+09:00");
        assertThat(read(dates.withMapper(utc), tokyo)).hasToString("2025-02-28T15:30Z");
        assertThat(read(JsonSerde.of(Integer.class).withUnchangedMapper(snake), "19.99"))
                .isEqualTo(19);
    }

    private record Checked(int count, String... names) {
        Checked {
            if (count < 0) {
                throw new IllegalArgumentException("negative");
            }
        }
    }

    @Test
    void aRecordIsMadeAndRefusedAsJacksonItselfWould() {
        JsonSerde<Checked> own = JsonSerde.of(Checked.class);
        JsonSerde<Checked> jacksons = own.withMapper(JsonMapper.builder().build());
        Throwable refusal = catchThrowable(() -> read(jacksons, "{\"count\":-1}"));

        assertThat(read(own, "{\"count\":1,\"names\":[\"a\",\"b\"]}").names())
                .isEqualTo(new Checked(1, "a", "b").names());
        assertThatThrownBy(() -> read(own, "{\"count\":-1}"))
                .hasSameClassAs(refusal)
                .hasMessage(refusal.getMessage())
                .hasRootCauseMessage("negative");
    }

    private static Map<String, Integer> map(String... keys) {
        Map<String, Integer> map = new LinkedHashMap<>();
        List.of(keys).forEach(key -> map.put(key, 1));
        return map;
    }

    private static <T> String write(JsonSerde<T> serde, T value) {
        return new String(serde.serializer().serialize("t", value), UTF_8);
    }

    private static <T> T read(JsonSerde<T> serde, String json) {
        return serde.deserializer().deserialize("t", json.getBytes(UTF_8));
    }
}
