package io.fluxstreams.sql.server.internal.shell;

import io.fluxstreams.sql.internal.syntax.Script;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads the files that a user names, all in the encodings and within the size that scripts may have. */
public final class TextFiles {
    private TextFiles() {}

    /** A file's text, without its byte order mark. */
    public static String read(String file) {
        try (InputStream input = Files.newInputStream(Path.of(file))) {
            return read(input, file);
        } catch (IOException | InvalidPathException e) {
            throw unreadable(file, e);
        }
    }

    /** The same for a stream, which has this name in messages. */
    public static String read(InputStream input, String name) {
        try {
            String text = Script.read(input);
            return text.startsWith("\uFEFF") ? text.substring(1) : text;
        } catch (IOException e) {
            throw unreadable(name, e);
        }
    }

    static ShellFailure unreadable(String name, Exception e) {
        String cause = e.getMessage();
        if (e instanceof NoSuchFileException) {
            cause = "There is no such file.";
        } else if (e instanceof AccessDeniedException) {
            cause = "Permission is denied.";
        }
        return new ShellFailure(ShellFailure.MISTAKE, "Cannot read " + name + ": " + cause);
    }
}
