package io.fluxstreams.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.faults.Checker.Finding;
import io.fluxstreams.faults.Checker.Line;
import io.fluxstreams.faults.FaultsCommand.Verdict;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CheckerTest {
    private final Checker checker = new Checker(
            List.of(
                    new Line(0, 100, "o1", "o1 a1 10"),
                    new Line(0, 999, "o2", "o2 a1 20"),
                    new Line(1, 1000, "o3", "o3 a1 30"),
                    new Line(1, 5000, "o4", "o4 a2 40")),
            List.of(new Line(0, 999, "o2", "card"), new Line(0, 999, "o9", "card")),
            List.of(new Line(0, 0, "a1", "r1"), new Line(0, 1000, "a1", "r2"), new Line(1, 0, "a2", "r3")),
            List.of(new Line(0, 500, "x", "d2 a1"), new Line(1, 0, "y", "d1 a1"), new Line(1, 0, "z", "d3 a2")));

    @Test
    void acceptsTheRightOutputHoweverThePartitionsInterleave() {
        assertThat(List.of(
                        check(Shop.POSTINGS, "a1: o3 a1 37", "a1: o1 a1 17", "a2: o4 a2 47", "a1: o2 a1 27"),
                        check(Shop.PAID, "o2: o2 a1 27 card"),
                        check(Shop.COUNTS, "a1: 1", "a2: 1", "a1: 2", "a1: 3"),
                        check(Shop.WINDOWS, "a1: 0 2", "a1: 1000 1"),
                        checker.checkBalances("table", Map.of("a1", 81L, "a2", 47L))))
                .allMatch(Finding::clean);
    }

    @Test
    void tellsLostDuplicatedReorderedAndWrongRecordsApart() {
        Finding finding =
                check(Shop.PRICED, "o2: o2 a1 27", "o1: o1 a1 17", "o3: o3 a1 37", "o3: o3 a1 37", "o5: o5 a1 1");
        assertThat(finding.lost()).containsExactly("o4: o4 a2 47");
        assertThat(finding.duplicated()).containsExactly("o3: o3 a1 37");
        assertThat(finding.reordered()).containsExactly("o1: o1 a1 17");
        assertThat(finding.wrong()).containsExactly("o5: o5 a1 1");
        assertThat(finding.clean()).isFalse();
    }

    @Test
    void anOrderIsBilledAtTheTermsOfItsOwnTime() {
        Finding finding = check(
                Shop.BILLED, "a1: o1 a1 17 r1 d1", "a1: o2 a1 27 r2 d2", "a1: o3 a1 37 r2 d2", "a2: o4 a2 47 r3 d3");
        assertThat(finding.wrong()).containsExactly("a1: o2 a1 27 r2 d2");
        assertThat(finding.lost()).containsExactly("a1: o2 a1 27 r1 d2");
    }

    @Test
    void aRunWithoutFaultsDoesNotPass() {
        assertThat(List.of(Verdict.of(true, 1), Verdict.of(true, 0), Verdict.of(false, 1), Verdict.of(false, 0)))
                .containsExactly(Verdict.PASSED, Verdict.INCONCLUSIVE, Verdict.FAILED, Verdict.FAILED);
    }

    @Test
    void expectsNoOrderAcrossOutputPartitions() {
        List<Line> output = List.of(new Line(2, 0, "o2", "o2 a1 27"), new Line(0, 0, "o1", "o1 a1 17"));
        assertThat(checker.checkTopic(Shop.PRICED, output).reordered()).isEmpty();
    }

    @Test
    void findsMissingWrongAndSurplusRows() {
        Finding finding = checker.checkBalances("table", Map.of("a1", 98L, "a3", 1L));
        assertThat(finding.lost()).containsExactly("a2");
        assertThat(finding.wrong()).containsExactlyInAnyOrder("a1: 98 instead of 81", "a3: 1 instead of null");
    }

    private Finding check(String topic, String... records) {
        return checker.checkTopic(
                topic,
                Stream.of(records)
                        .map(text -> text.split(": ", 2))
                        .map(parts -> new Line(0, 0, parts[0], parts[1]))
                        .toList());
    }
}
