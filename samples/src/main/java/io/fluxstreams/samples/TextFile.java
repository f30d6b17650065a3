package io.fluxstreams.samples;

import static org.apache.commons.io.ByteOrderMark.UTF_16BE;
import static org.apache.commons.io.ByteOrderMark.UTF_16LE;
import static org.apache.commons.io.ByteOrderMark.UTF_32BE;
import static org.apache.commons.io.ByteOrderMark.UTF_32LE;
import static org.apache.commons.io.ByteOrderMark.UTF_8;

import io.fluxstreams.error.FluxStreamsException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.LineNumberReader;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the lines of a text file as people save it: UTF-8, or UTF-16 or UTF-32 with a byte order mark, with any line
 * ends. Empty lines are left out, and a line too long for a Kafka record is cut between words.
 */
final class TextFile implements AutoCloseable {
    /** In chars. At three bytes a char, a line or a word of this length still fits Kafka's default record size. */
    static final int LONGEST = 100_000;

    private final Path name;
    private final Charset charset;
    private final LineNumberReader reader;
    private final StringBuilder line = new StringBuilder();

    private TextFile(Path name, InputStream in) throws IOException {
        BOMInputStream text = BOMInputStream.builder()
                .setInputStream(in)
                .setByteOrderMarks(UTF_8, UTF_16LE, UTF_16BE, UTF_32LE, UTF_32BE)
                .get();
        this.name = name;
        this.charset = Charset.forName(Objects.requireNonNullElse(text.getBOMCharsetName(), "UTF-8"));
        // Bad bytes become NUL, which is refused at its line. An exception would come a whole buffer too early.
        this.reader = new LineNumberReader(new InputStreamReader(
                text,
                charset.newDecoder().onMalformedInput(CodingErrorAction.REPLACE).replaceWith("\0")));
    }

    /** Opens a file, which errors call {@code name}. */
    static TextFile open(Path file, Path name) {
        try {
            InputStream in = Files.newInputStream(file);
            try {
                return new TextFile(name, in);
            } catch (IOException e) {
                in.close();
                throw e;
            }
        } catch (IOException e) {
            throw unreadable(name, e);
        }
    }

    /**
     * Reads a file through, so that a bad one is refused before any of it is counted, and returns where to read it
     * again: a pipe is first copied into a scratch directory.
     */
    static Path check(Path file, Supplier<Path> scratch) {
        Path readable = file;
        if (!Files.isRegularFile(file)) {
            readable = scratch.get().resolve("input");
            try (InputStream in = Files.newInputStream(file)) {
                Files.copy(in, readable);
            } catch (IOException e) {
                throw unreadable(file, e);
            }
        }
        try (TextFile text = open(readable, file)) {
            while (text.nextLine() != null) {
                // Reading is the check.
            }
        }
        return readable;
    }

    /** Returns null after the last line. */
    @Nullable
    String nextLine() {
        for (int c = read(); c >= 0; c = read()) {
            if (c == '\n') {
                if (!line.isEmpty()) {
                    return take(line.length());
                }
            } else if (c == 0) {
                throw refusal("is not valid " + charset + " text: it has an undecodable byte or a NUL character."
                        + " The file may be binary, or in an encoding such as Windows-1252 or UTF-16 without a byte"
                        + " order mark. Save it as UTF-8.");
            } else if (line.append((char) c).length() > LONGEST && !Character.isHighSurrogate((char) c)) {
                return take(startOfLastWord());
            }
        }
        return line.isEmpty() ? null : take(line.length());
    }

    @Override
    public void close() {
        try {
            reader.close();
        } catch (IOException e) {
            throw unreadable(name, e);
        }
    }

    private String take(int length) {
        String taken = line.substring(0, length);
        line.delete(0, length);
        return taken;
    }

    private int startOfLastWord() {
        int start = line.length();
        while (start > 0 && Words.isPart(line.codePointBefore(start))) {
            start = line.offsetByCodePoints(start, -1);
        }
        if (start == 0) {
            throw refusal("has a word of more than " + LONGEST + " characters. Break it up or remove it.");
        }
        return start;
    }

    /** Returns the next char, with every kind of line end as a line feed, or -1 at the end. */
    private int read() {
        try {
            return reader.read();
        } catch (IOException e) {
            throw unreadable(name, e);
        }
    }

    private FluxStreamsException refusal(String problem) {
        return new FluxStreamsException(
                "Cannot read " + name + ": line " + (reader.getLineNumber() + 1) + " " + problem);
    }

    private static FluxStreamsException unreadable(Path name, IOException e) {
        String cause = e instanceof NoSuchFileException
                ? "there is no such file"
                : e instanceof AccessDeniedException ? "permission denied" : e.getMessage();
        return new FluxStreamsException("Cannot read " + name + ": " + cause + ". Give a readable text file.", e);
    }
}
