package io.fluxstreams.samples;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.error.FluxStreamsException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads the lines of a text file as people save it: UTF-8, or UTF-16 or UTF-32 with a byte order mark, with any line
 * ends. Empty lines are left out, and a line too long for a Kafka record is cut between words.
 */
final class TextFile implements AutoCloseable {
    /** In chars. At three bytes a char, a line or a word of this length still fits Kafka's default record size. */
    static final int LONGEST = 100_000;

    /** UTF-32LE comes first, as its mark begins with that of UTF-16LE. */
    private static final List<Charset> MARKED =
            List.of(Charset.forName("UTF-32LE"), Charset.forName("UTF-32BE"), UTF_8, UTF_16LE, UTF_16BE);

    private static final int END = -1;

    private final Path name;
    private final InputStream in;
    private final CharsetDecoder decoder;
    private final ByteBuffer bytes = ByteBuffer.allocate(1 << 16).flip();
    private final CharBuffer chars = CharBuffer.allocate(1 << 16).flip();
    private final StringBuilder line = new StringBuilder();
    private long lineNumber = 1;
    private boolean afterCarriageReturn;
    private boolean exhausted;

    private TextFile(Path name, InputStream in) throws IOException {
        this.name = name;
        this.in = in;
        this.decoder = skipMark(in).newDecoder();
    }

    /** Opens a file, which errors call {@code name}. */
    static TextFile open(Path file, Path name) {
        try {
            InputStream in = new BufferedInputStream(Files.newInputStream(file));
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
        for (int c = read(); c != END; c = read()) {
            boolean secondOfPair = c == '\n' && afterCarriageReturn;
            afterCarriageReturn = c == '\r';
            if (c == '\n' || c == '\r') {
                lineNumber += secondOfPair ? 0 : 1;
                if (!line.isEmpty()) {
                    return take(line.length());
                }
            } else if (c == 0) {
                throw refusal("has a NUL character, so the file is binary, or UTF-16 without a byte order mark."
                        + " Save it as UTF-8 text.");
            } else if (line.append((char) c).length() > LONGEST && !Character.isHighSurrogate((char) c)) {
                return take(startOfLastWord());
            }
        }
        return line.isEmpty() ? null : take(line.length());
    }

    @Override
    public void close() {
        try {
            in.close();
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

    /** Decodes by hand because a {@code Reader} fails a buffer ahead of the bad byte, which would lose its line. */
    private int read() {
        while (!chars.hasRemaining()) {
            CoderResult result = decoder.decode(bytes, chars.clear(), exhausted);
            if (chars.flip().hasRemaining()) {
                break;
            } else if (result.isError()) {
                throw refusal("is not valid " + decoder.charset() + ". Save the file as UTF-8.");
            } else if (exhausted) {
                return END;
            }
            refill();
        }
        return chars.get();
    }

    private void refill() {
        try {
            bytes.compact();
            int count = in.read(bytes.array(), bytes.position(), bytes.remaining());
            exhausted = count < 0;
            bytes.position(bytes.position() + Math.max(count, 0)).flip();
        } catch (IOException e) {
            throw unreadable(name, e);
        }
    }

    private static Charset skipMark(InputStream in) throws IOException {
        for (Charset charset : MARKED) {
            byte[] mark = "\uFEFF".getBytes(charset);
            in.mark(mark.length);
            if (Arrays.equals(in.readNBytes(mark.length), mark)) {
                return charset;
            }
            in.reset();
        }
        return UTF_8;
    }

    private FluxStreamsException refusal(String problem) {
        return new FluxStreamsException("Cannot read " + name + ": line " + lineNumber + " " + problem);
    }

    private static FluxStreamsException unreadable(Path name, IOException e) {
        String cause = e instanceof NoSuchFileException
                ? "there is no such file"
                : e instanceof AccessDeniedException ? "permission denied" : e.getMessage();
        return new FluxStreamsException("Cannot read " + name + ": " + cause + ". Give a readable text file.", e);
    }
}
