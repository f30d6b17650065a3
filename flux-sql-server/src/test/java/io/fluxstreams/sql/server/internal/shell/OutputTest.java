package io.fluxstreams.sql.server.internal.shell;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.StringWriter;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OutputTest {
    private static final List<String> COLUMNS = List.of("NAME", "N", "TAGS");

    @Test
    void aTableAlignsWideCharactersAndSpellsOutControls() {
        assertThat(written(OutputFormat.TABLE, "[\"東京\",12.50,[1,2]]", "[\"a\\u001b[2J\\nb\\u202e\",7,null]"))
                .isEqualTo("""
                         NAME                |     N | TAGS
                        ---------------------+-------+------
                         東京                | 12.50 | [1,2]
                         a\\u001B[2J\\nb\\u202E |     7 | NULL
                        (2 rows)
                        """);
    }

    @Test
    void jsonKeepsEveryDigitAndCharacter() {
        String row = "[\"\\\"é\\u009b\\u007f\",12345678901234567890.1230,{\"a\":[1.0E-7,-0.0,\"]\"]}]";

        assertThat(written(OutputFormat.JSON, row, "[null,-9223372036854775808,true]"))
                .isEqualTo("""
                        {"NAME":"\\"é\\u009B\\u007F","N":12345678901234567890.1230,"TAGS":{"a":[1.0E-7,-0.0,"]"]}}
                        {"NAME":null,"N":-9223372036854775808,"TAGS":true}
                        """);
    }

    @Test
    void csvKeepsTextAsTextForASpreadsheet() {
        assertThat(written(
                        OutputFormat.CSV,
                        "[\"=1+1\",-5,[\"a\",\"b\"]]",
                        "[\" @SUM(A1)\",null,\"\"]",
                        "[\"-2\",1.50,\"\\t+x\"]",
                        "[\"a,\\\"b\\\"\\nc\",0,\"\\u001b[2J\"]"))
                .isEqualTo("""
                        "NAME","N","TAGS"
                        "'=1+1",-5,"[""a"",""b""]"
                        "' @SUM(A1)",,""
                        "'-2",1.50,"'\t+x"
                        "a,""b""
                        c",0,"\\u001B[2J"
                        """);
    }

    @Test
    void aWiderRowBringsTheHeaderAgain() {
        StringWriter out = new StringWriter();
        ResultWriter writer = OutputFormat.TABLE.writer(List.of("A", "B"), new Screen(out, out));
        for (String text : List.of("x", "xyz", "much longer")) {
            writer.row(List.of(Cell.of(text), Cell.of("y")));
            writer.flush();
        }

        assertThat(out.toString()).isEqualTo("""
                 A     | B
                -------+------
                 x     | y
                 xyz   | y

                 A           | B
                -------------+------
                 much longer | y
                """);
    }

    @Test
    void noLineIsWiderThanTheScreenAndWrappingLosesNothing() {
        Random random = new Random(1);
        List<String> pieces = List.of("a", "b", "東", "😀", "e\u0301", " ", "\u001b");
        for (int round = 0; round < 500; round++) {
            int width = 12 + random.nextInt(100);
            int count = 1 + random.nextInt(8);
            ColumnLayout layout = new ColumnLayout(
                    IntStream.range(0, count).mapToObj(i -> "C" + i).toList(), TerminalText::escape);
            List<Cell> row = IntStream.range(0, count)
                    .mapToObj(i -> random.ints(random.nextInt(40), 0, pieces.size())
                            .mapToObj(pieces::get)
                            .collect(Collectors.joining()))
                    .map(Cell::of)
                    .toList();
            layout.measure(row);
            layout.fit(width);
            List<String> lines = layout.hidden() == 0 ? layout.wrapped(row, true) : layout.vertical(row, width);

            assertThat(Stream.of(lines, layout.header(), List.of(layout.cut(row)))
                            .flatMap(List::stream))
                    .allMatch(line -> TerminalText.width(line) <= width && !line.contains("\u001b"));
            assertThat(letters(lines.stream())).isEqualTo(letters(row.stream().map(Cell::text)));
        }
    }

    private static long letters(Stream<String> texts) {
        return texts.flatMapToInt(String::codePoints)
                .filter(c -> "ab東😀e".indexOf(c) >= 0)
                .count();
    }

    private static String written(OutputFormat format, String... rows) {
        StringWriter out = new StringWriter();
        ResultWriter writer = format.writer(COLUMNS, new Screen(out, out));
        for (String row : rows) {
            writer.row(AnswerEvent.parse("{\"row\":" + row + "}").row());
        }
        writer.end();
        return out.toString();
    }
}
