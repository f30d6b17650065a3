package io.fluxstreams.sql.internal.function.builtin;

import static io.fluxstreams.sql.internal.function.Calls.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.sql.internal.function.Argument;
import io.fluxstreams.sql.internal.function.Invoker;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.SqlType;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class FunctionLimitsTest {
    @Test
    void aRegularExpressionThatBacktracksForEverIsStopped() {
        assertThatThrownBy(() -> call("regexp_extract", "(.*a){30}b", "a".repeat(60)))
                .hasMessageContaining("steps");
    }

    @Test
    void soIsOneThatBacktracksWithoutReading() {
        assertThatThrownBy(() -> call("regexp_extract", "(|)^?".repeat(60) + "(?!)", ""))
                .hasMessageContaining("steps");
    }

    @Test
    void oneThatOverflowsTheStackIsAnOrdinaryFailure() {
        assertThatThrownBy(() -> call("regexp_extract", "(a|bc)*", "abc".repeat(500_000)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("repeats a group");
    }

    @Test
    void countingStepsDoesNotChangeWhatMatches() {
        String[] pieces = {
            "a", "b", ".", "(", ")", "(?:", "(?=", "(?<!", "(?i)", "|", "*", "+", "?", "{1,2}", "[", "[^", "]", "\\)",
            "\\Q", "\\E", "\\p{L}", "\\1", "^", "$", "\\b", "&&"
        };
        Random random = new Random(1);
        int valid = 0;
        for (int run = 0; run < 30_000; run++) {
            String regex = random.ints(1 + random.nextInt(7), 0, pieces.length)
                    .mapToObj(i -> pieces[i])
                    .collect(Collectors.joining());
            String text = random.ints(6, 0, 9)
                    .mapToObj(i -> "aabA)(?=*".substring(i, i + 1))
                    .collect(Collectors.joining());
            String expected;
            try {
                expected = text.replaceAll(regex, "<$0>");
            } catch (RuntimeException e) {
                continue;
            }
            valid++;
            assertThat(RegexFunctions.regexpReplace(text, regex, "<$0>"))
                    .as("%s in %s", regex, text)
                    .isEqualTo(expected);
        }
        assertThat(valid).isGreaterThan(5000);
    }

    @Test
    void noFunctionBuildsAHugeResult() {
        String text = "a".repeat(100_000);
        List<Supplier<Object>> calls = List.of(
                () -> call("generate_series", Long.MIN_VALUE, Long.MAX_VALUE),
                () -> call("generate_series", 0, Integer.MAX_VALUE),
                () -> call("lpad", "a", Integer.MAX_VALUE, "b"),
                () -> call("replace", text, "a", text),
                () -> call("replace", text, "", text),
                () -> call("regexp_replace", text, "a", text),
                () -> call("regexp_replace", text, "a+", "$0".repeat(100_000)),
                () -> call("array_join", Collections.nCopies(100_000, 1), text),
                () -> call("cube_explode", Collections.nCopies(64, 1)));
        calls.forEach(call -> assertThatThrownBy(call::get).hasMessageContaining("than the limit of"));
    }

    @Test
    void aSeriesMayEndAtTheLastNumber() {
        assertThat(call("generate_series", Long.MAX_VALUE - 1, Long.MAX_VALUE))
                .isEqualTo(List.of(Long.MAX_VALUE - 1, Long.MAX_VALUE));
    }

    @Test
    void lambdasInsideLambdasShareOneBudget() {
        List<Integer> numbers = Collections.nCopies(100_000, 1);
        Invoker filter = BuiltIns.registry()
                .function(
                        "filter",
                        List.of(
                                new Argument.Value(new ArrayType(SqlType.INTEGER)),
                                new Argument.Lambda(1, types -> SqlType.BOOLEAN)),
                        Map.of())
                .invoker();
        Invoker never = values -> false;
        Invoker inner = values -> {
            try {
                return filter.invoke(new Object[] {numbers, never}) != null;
            } catch (IllegalArgumentException e) {
                return null;
            }
        };
        assertThatThrownBy(() -> filter.invoke(new Object[] {numbers, inner})).hasMessageContaining("steps");
        assertThat(filter.invoke(new Object[] {numbers, never})).isEqualTo(List.of());
    }

    @Test
    void roundingToAbsurdPlacesIsQuick() {
        assertThat(call("round", new BigDecimal("1.5"), Integer.MAX_VALUE)).isEqualTo(new BigDecimal("1.5"));
        assertThat(call("round", 1.5, Integer.MIN_VALUE)).isEqualTo(0.0);
    }

    @Test
    void aSearchThatWouldTakeMinutesIsRefused() {
        String text = "a".repeat(2_000_000);
        String part = "a".repeat(500_000) + "b" + "a".repeat(500_000);
        assertThatThrownBy(() -> call("instr", text, part, -1)).hasMessageContaining("100000000 steps");
        assertThatThrownBy(() -> call("replace", text, part, "")).hasMessageContaining("100000000 steps");
        assertThatThrownBy(() -> call("split", text, part)).hasMessageContaining("100000000 steps");
        assertThat(call("instr", text + "b".repeat(1000), "b".repeat(1000))).isEqualTo(2_000_001);
    }
}
