package io.fluxstreams.samples;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.error.FluxStreamsException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextFileTest {
    private static final List<String> LINES = List.of("Grüße, 世界", "𐐀 two");

    @TempDir
    Path dir;

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
    void readsEveryMarkedEncodingWithEveryLineEnd(String charset) throws IOException {
        for (String end : List.of("\n", "\r\n", "\r", "\n\n")) {
            for (String last : List.of("", end)) {
                String text = "\uFEFF" + String.join(end, LINES) + last;
                assertThat(read(text.getBytes(Charset.forName(charset)))).isEqualTo(LINES);
            }
        }
    }

    @Test
    void takesAFileWithoutAMarkForUtf8() throws IOException {
        assertThat(read(String.join("\n", LINES).getBytes(UTF_8))).isEqualTo(LINES);
        assertThat(read(new byte[0])).isEmpty();
    }

    @Test
    void cutsALongLineBetweenWords() throws IOException {
        String line = "é𐐀x, ".repeat(150_000);
        List<String> pieces = read(line.getBytes(UTF_8));
        assertThat(pieces).allMatch(piece -> piece.length() <= TextFile.LONGEST + 2);
        assertThat(pieces.stream().flatMap(piece -> Words.in(piece).stream()).toList())
                .isEqualTo(Words.in(line));
    }

    @Test
    void refusesUndecodableBytesByFileAndLine() {
        assertRefused(
                ("fine\r\n".repeat(30_000) + "café au lait").getBytes(ISO_8859_1), "line 30001 is not valid UTF-8");
        assertRefused(Arrays.copyOf("\uFEFFcut".getBytes(UTF_16LE), 7), "line 1 is not valid UTF-16LE");
    }

    @Test
    void refusesUtf16WithoutAMarkRatherThanCountItsLetters() {
        assertRefused("plain".getBytes(UTF_16LE), "UTF-16 without a byte order mark");
    }

    @Test
    void refusesAWordTooLongForARecord() {
        assertRefused("x".repeat(TextFile.LONGEST + 1).getBytes(UTF_8), "a word of more than 100000 characters");
    }

    @Test
    void namesAFileThatIsMissingOrADirectory() {
        assertThatThrownBy(() -> TextFile.check(dir.resolve("absent.txt"), () -> dir))
                .hasMessageContainingAll("absent.txt", "no such file");
        assertThatThrownBy(() -> TextFile.check(dir, () -> dir))
                .isInstanceOf(FluxStreamsException.class)
                .hasMessageContaining(dir.toString());
    }

    private void assertRefused(byte[] content, String reason) {
        assertThatThrownBy(() -> read(content))
                .isInstanceOf(FluxStreamsException.class)
                .hasMessageContainingAll("text.txt", reason);
    }

    private List<String> read(byte[] content) throws IOException {
        Path file = Files.write(dir.resolve("text.txt"), content);
        List<String> lines = new ArrayList<>();
        try (TextFile text = TextFile.open(TextFile.check(file, () -> dir), file)) {
            for (String line = text.nextLine(); line != null; line = text.nextLine()) {
                lines.add(line);
            }
        }
        return lines;
    }
}
