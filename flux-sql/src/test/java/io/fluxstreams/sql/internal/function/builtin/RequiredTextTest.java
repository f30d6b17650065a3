package io.fluxstreams.sql.internal.function.builtin;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class RequiredTextTest {
    private static final List<String> PATTERN_PARTS = List.of(
            "a b ab ab ba =b = . ^ $ | * + ? {2} ( ) (a|^) (b=)* [ab] [^a] []a] [(] ] \\b \\w \\. \\1 \\x61 (?i) (?<=a) \\Qa\\E 😀"
                    .split(" "));
    private static final List<String> TEXT_PARTS = List.of("a b ab ba = A . 1 ( ] 😀 \n".split(" "));

    @Test
    void skippingToItChangesNoMatch() {
        Random random = new Random(1);
        int matched = 0;
        for (int round = 0; round < 20_000; round++) {
            String regex = join(PATTERN_PARTS, 1 + random.nextInt(5), random);
            Pattern pattern;
            try {
                pattern = Pattern.compile(regex);
            } catch (PatternSyntaxException invalid) {
                continue;
            }
            String text = join(TEXT_PARTS, random.nextInt(24), random);
            String expected = mark(pattern.matcher(text));
            assertThat(BoundedRegex.search(regex, text, RequiredTextTest::mark))
                    .as("%s in %s", regex, text)
                    .isEqualTo(expected);
            matched += expected.equals(text) ? 0 : 1;
        }
        assertThat(matched).isGreaterThan(1_000);
    }

    @Test
    void itIsTheLongestPlainRun() {
        assertThat(RequiredText.of(List.of("(&|^)id=x*yz".split("")))).isEqualTo(new RequiredText("id=", 10));
        assertThat(RequiredText.of(List.of("id|yz".split("")))).isNull();
    }

    private static String mark(Matcher matcher) {
        StringBuilder marked = new StringBuilder();
        while (matcher.find()) {
            matcher.appendReplacement(marked, "<$0>");
        }
        return matcher.appendTail(marked).toString();
    }

    private static String join(List<String> parts, int count, Random random) {
        return random.ints(count, 0, parts.size()).mapToObj(parts::get).collect(Collectors.joining());
    }
}
