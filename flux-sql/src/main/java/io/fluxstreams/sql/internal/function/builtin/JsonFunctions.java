package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.internal.value.SizeLimits;
import io.fluxstreams.sql.type.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

final class JsonFunctions {
    /** Built at first use, as most programs call none of these functions. */
    private static final class Mapper {
        static final JsonMapper JSON = JsonMapper.builder()
                .enable(JsonNodeFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
                .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                .build();
    }

    private static final Pattern STEP =
            Pattern.compile("\\.?\\[(?:(-?\\d{1,9})|\"([^\"]*)\"|'([^']*)')]|\\.(?:\"([^\"]*)\"|([^.\\[]+))");
    private static final Compilations<List<Object>> PATHS = new Compilations<>(JsonFunctions::steps);

    private JsonFunctions() {}

    @SqlFunction(
            value = "What a path such as $.a.b[0] or $[\"a.b\"] leads to, as text, or null. Arrays count from 0"
                    + " here.",
            examples = "EXTRACTJSONFIELD('{\"a\": [{\"b\": 1.50}]}', '$.a[0].b') gives 1.50")
    static @Nullable String extractjsonfield(String json, String path) {
        JsonNode node = Mapper.JSON.readTree(json);
        for (Object step : PATHS.get(path)) {
            node = step instanceof Integer index
                    ? (node.isArray() ? node.path(index) : node.path(index.toString()))
                    : node.path((String) step);
        }
        return node.isMissingNode() || node.isNull() ? null : text(node);
    }

    private static List<Object> steps(String path) {
        List<Object> steps = new ArrayList<>();
        Matcher matcher = STEP.matcher(path);
        int at = 1;
        for (; path.startsWith("$") && matcher.region(at, path.length()).lookingAt(); at = matcher.end()) {
            String step = IntStream.rangeClosed(1, matcher.groupCount())
                    .mapToObj(matcher::group)
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElseThrow();
            steps.add(matcher.group(1) != null || step.matches("0|[1-9]\\d{0,8}") ? Integer.valueOf(step) : step);
        }
        if (!path.startsWith("$") || at < path.length()) {
            throw new IllegalArgumentException(Casts.quote(path) + " is not a path. Write it like '$.items[0].name'.");
        }
        return List.copyOf(steps);
    }

    @SqlFunction(
            value = "Whether the text is one JSON value.",
            examples = {"IS_JSON_STRING('[1, 2]') gives true", "IS_JSON_STRING('[1, 2') gives false"})
    static boolean isJsonString(@Nullable String text) {
        try {
            return text != null && !parse(text).isMissingNode();
        } catch (JacksonException e) {
            return false;
        }
    }

    @SqlFunction(
            value = "Whether a JSON array has the number, string, boolean or null.",
            examples = "JSON_ARRAY_CONTAINS('[1, 2]', 2) gives true")
    static <T extends Comparable<T>> boolean jsonArrayContains(@Nullable String json, @Nullable T element) {
        try {
            return json != null
                    && parse(json) instanceof ArrayNode array
                    && array.valueStream().anyMatch(node -> matches(node, element));
        } catch (JacksonException e) {
            return false;
        }
    }

    private static boolean matches(JsonNode node, @Nullable Object value) {
        if (value instanceof Double number) {
            return node.isNumber() && node.numberValue().doubleValue() == number;
        } else if (value instanceof Number number) {
            return node.isNumber() && node.decimalValue().compareTo(Casts.toDecimal(number)) == 0;
        }
        return node.equals(tree(value));
    }

    @SqlFunction(
            value = "The length of a JSON array, or null for any other value.",
            examples = "JSON_ARRAY_LENGTH('[1, [2, 3]]') gives 2")
    static @Nullable Integer jsonArrayLength(String json) {
        return parse(json) instanceof ArrayNode array ? array.size() : null;
    }

    @SqlFunction(
            value = "The elements of a JSON array, each as JSON.",
            examples = "JSON_ITEMS('[1, {\"a\": 2}]') gives [1, {\"a\":2}]")
    static @Nullable List<String> jsonItems(String json) {
        return parse(json) instanceof ArrayNode array
                ? array.valueStream().map(JsonNode::toString).toList()
                : null;
    }

    @SqlFunction(
            value = "The names in a JSON object, or null for any other value.",
            examples = "JSON_KEYS('{\"a\": 1, \"b\": 2}') gives [a, b]")
    static @Nullable List<String> jsonKeys(String json) {
        return parse(json) instanceof ObjectNode object ? new ArrayList<>(object.propertyNames()) : null;
    }

    @SqlFunction(
            value = "A JSON object as a map of its names to the text of their values.",
            examples = "JSON_RECORDS('{\"a\": \"x\", \"b\": [2]}') gives {a=x, b=[2]}")
    static @Nullable Map<String, String> jsonRecords(String json) {
        if (!(parse(json) instanceof ObjectNode object)) {
            return null;
        }
        Map<String, String> records = new LinkedHashMap<>();
        object.forEachEntry((name, value) -> records.put(name, text(value)));
        return records;
    }

    @SqlFunction(
            value = "Merges JSON objects, of which the later wins. If any is not an object, it joins them as"
                    + " arrays instead.",
            examples = {
                "JSON_CONCAT('{\"a\": 1}', '{\"b\": 2}') gives {\"a\":1,\"b\":2}",
                "JSON_CONCAT('[1]', '2') gives [1,2]"
            })
    static @Nullable String jsonConcat(String... json) {
        SizeLimits.checkLength(Arrays.stream(json).mapToLong(String::length).sum());
        List<JsonNode> nodes = Arrays.stream(json).map(JsonFunctions::parse).toList();
        if (nodes.stream().anyMatch(JsonNode::isMissingNode)) {
            return null;
        } else if (nodes.stream().allMatch(JsonNode::isObject)) {
            ObjectNode object = Mapper.JSON.createObjectNode();
            nodes.forEach(node -> object.setAll((ObjectNode) node));
            return object.toString();
        }
        ArrayNode array = Mapper.JSON.createArrayNode();
        nodes.stream()
                .flatMap(node -> node.isArray() ? node.valueStream() : Stream.of(node))
                .forEach(array::add);
        return array.toString();
    }

    @SqlFunction(
            value = "Any value as JSON. Dates and times become the strings that CAST gives, and BYTES become"
                    + " Base64.",
            examples = "TO_JSON_STRING(STRUCT(id := 1, tags := ARRAY['a'])) gives {\"ID\":1,\"TAGS\":[\"a\"]}")
    static String toJsonString(@Nullable Object value) {
        String json = tree(value).toString();
        SizeLimits.checkLength(json.length());
        return json;
    }

    private static JsonNode tree(@Nullable Object value) {
        if (value instanceof List<?> list) {
            return Mapper.JSON
                    .createArrayNode()
                    .addAll(list.stream().map(JsonFunctions::tree).toList());
        } else if (value instanceof Map<?, ?> map) {
            ObjectNode object = Mapper.JSON.createObjectNode();
            map.forEach((name, item) -> object.set(Casts.toText(name), tree(item)));
            return object;
        } else if (value instanceof Row row) {
            ObjectNode object = Mapper.JSON.createObjectNode();
            for (int i = 0; i < row.size(); i++) {
                object.set(row.type().field(i).name(), tree(row.get(i)));
            }
            return object;
        }
        return Mapper.JSON.valueToTree(
                value == null || value instanceof Number || value instanceof Boolean ? value : Casts.toText(value));
    }

    private static JsonNode parse(String json) {
        return Mapper.JSON
                .reader()
                .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                .readTree(json);
    }

    private static String text(JsonNode node) {
        return node.isString() ? node.stringValue() : node.toString();
    }
}
