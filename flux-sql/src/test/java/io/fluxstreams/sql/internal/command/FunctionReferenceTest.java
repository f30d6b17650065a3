package io.fluxstreams.sql.internal.command;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.function.TableAggregate;
import io.fluxstreams.sql.internal.function.FunctionKind;
import io.fluxstreams.sql.internal.function.FunctionRegistry;
import io.fluxstreams.sql.internal.function.FunctionRegistry.Description;
import io.fluxstreams.sql.internal.function.builtin.BuiltIns;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Runs the examples of the function reference, and writes that page if {@code -Dreference.write=true} is given. */
class FunctionReferenceTest {
    private static final Path PAGE = Path.of("../docs/sql-functions.md");
    private static final Path INTRODUCTION = Path.of("src/test/resources/sql-functions-introduction.md");
    private static final JsonMapper JSON = JsonMapper.builder().build();
    private static final FunctionRegistry FUNCTIONS = BuiltIns.registry();
    private static final String GIVES = " gives ";
    private static final List<Map<String, Object>> ROWS =
            List.of(Map.of("n", 3, "s", "a"), Map.of("n", 1, "s", "b"), Map.of(), Map.of("n", 5, "s", "a"));

    @Test
    void everyFunctionOfKsqlDbIsThereWithAnExample() {
        assertThat(FUNCTIONS.names().stream()
                        .collect(Collectors.groupingBy(
                                name -> FUNCTIONS.kind(name).orElseThrow(), Collectors.counting())))
                .isEqualTo(Map.of(FunctionKind.SCALAR, 129L, FunctionKind.AGGREGATE, 18L, FunctionKind.TABLE, 2L));
        assertThat(FUNCTIONS.names())
                .allSatisfy(name ->
                        assertThat(examples(name)).isNotEmpty().allMatch(example -> example.contains(name + "(")));
    }

    @TestFactory
    Stream<DynamicTest> eachExampleGivesWhatItSays() {
        return FUNCTIONS.names().stream()
                .map(name -> DynamicTest.dynamicTest(name, () -> {
                    List<String> expressions = examples(name).stream()
                            .map(example -> example.substring(0, example.indexOf(GIVES)))
                            .toList();
                    List<JsonNode> rows = run(FUNCTIONS.kind(name).orElseThrow(), expressions);
                    assertThat(IntStream.range(0, expressions.size())
                                    .mapToObj(i -> expressions.get(i)
                                            + GIVES
                                            + rows.stream()
                                                    .map(row -> row.get("C" + i))
                                                    .map(cell -> cell.isNull() ? "null" : cell.asString())
                                                    .collect(Collectors.joining("; "))))
                            .isEqualTo(examples(name));
                }));
    }

    @Test
    void thePageIsWhatTheCodeSays() throws IOException {
        StringBuilder page = new StringBuilder(
                "<!-- FunctionReferenceTest writes this page from the code when it is run with -Dreference.write=true. -->\n\n");
        page.append(Files.readString(INTRODUCTION));
        for (BuiltIns.FunctionFamily family : BuiltIns.FAMILIES) {
            page.append("\n## ").append(family.title()).append('\n');
            new FunctionRegistry().with(family.functions()).names().forEach(name -> page.append(entry(name)));
        }
        if (Boolean.getBoolean("reference.write")) {
            Files.writeString(PAGE, page);
        }
        assertThat(Files.readString(PAGE))
                .as("the page, which -Dreference.write=true brings up to date")
                .isEqualToNormalizingNewlines(page);
    }

    private static String entry(String name) {
        List<Description> forms = FUNCTIONS.describe(name);
        boolean onTables = BuiltIns.FAMILIES.stream()
                .flatMap(family -> Arrays.stream(family.functions().getDeclaredMethods()))
                .anyMatch(method -> method.getReturnType() == TableAggregate.class
                        && method.isAnnotationPresent(SqlFunction.class)
                        && (method.getAnnotation(SqlFunction.class).name().equals(name)
                                || method.getName().equalsIgnoreCase(name.replace("_", ""))));
        String text = forms.stream().map(Description::text).collect(Collectors.joining())
                + (onTables ? " It also works on tables." : "");
        return "\n### " + name + "\n\n" + text.replaceAll("(.{1,120})(?: |$)", "$1\n") + "\n```\n"
                + forms.stream().map(form -> form.signature() + "\n").collect(Collectors.joining()) + "\n"
                + examples(name).stream()
                        .map(example -> example.replace(GIVES, "  -- gives ") + "\n")
                        .collect(Collectors.joining())
                + "```\n";
    }

    private static List<String> examples(String name) {
        return FUNCTIONS.describe(name).stream()
                .flatMap(form -> form.examples().stream())
                .toList();
    }

    /** The rows that a query of the expressions gives, or for aggregates the last one. */
    private static List<JsonNode> run(FunctionKind kind, List<String> expressions) {
        boolean aggregates = kind == FunctionKind.AGGREGATE;
        String columns = IntStream.range(0, expressions.size())
                .mapToObj(i -> "CAST(" + expressions.get(i) + " AS STRING) AS c" + i)
                .collect(Collectors.joining(", "));
        List<String> statements = List.of(
                "CREATE STREAM input (k STRING KEY, n INTEGER, s STRING) WITH (KAFKA_TOPIC='input', VALUE_FORMAT='JSON', PARTITIONS=1);",
                "CREATE " + (aggregates ? "TABLE" : "STREAM") + " output AS SELECT k, " + columns + " FROM input"
                        + (aggregates ? " GROUP BY k;" : ";"));
        List<?> inputs = ROWS.stream()
                .limit(aggregates ? ROWS.size() : 1)
                .map(row -> Map.of("topic", "input", "key", "k", "value", row, "timestamp", 0))
                .toList();
        JsonNode answer = JSON.readTree(
                Simulation.answer(JSON.writeValueAsString(Map.of("statements", statements, "inputs", inputs))));
        assertThat(answer.get("failed")).hasToString("null");
        return answer.get("outputs")
                .valueStream()
                .skip(aggregates ? ROWS.size() - 1 : 0)
                .map(record -> record.get("value"))
                .toList();
    }
}
