package io.fluxstreams.sql.server.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.sql.internal.syntax.Script;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Who may connect, from a file with lines like {@code ada: password, write}. */
public final class Users {
    private static final Pattern LINE =
            Pattern.compile("([^:\\s]+)\\s*:\\s*(\\S|\\S.*\\S)\\s*,\\s*(read|write)", Pattern.CASE_INSENSITIVE);
    private static final String HASHED = "sha256:";

    /** A caller. It has no name if the server has no users. */
    public record User(@Nullable String name, boolean canWrite) {
        public static final User ANYONE = new User(null, true);

        public void requireWrite() {
            if (!canWrite) {
                throw new Refusal(Refusal.FORBIDDEN, "The user " + name + " may only read.");
            }
        }
    }

    private record Account(User user, byte[] digest) {}

    private final Map<String, Account> accounts = new HashMap<>();

    private Users() {}

    static Users read(Path file) {
        List<String> lines;
        try (InputStream in = Files.newInputStream(file)) {
            lines = Script.read(in).lines().toList();
        } catch (IOException e) {
            throw new IllegalArgumentException("The users file " + file + " cannot be read: " + e, e);
        }
        Users users = new Users();
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i).replace("\uFEFF", "").strip();
            if (!line.isEmpty() && !line.startsWith("#")) {
                users.add(line, "Line " + (i + 1) + " of the users file " + file);
            }
        }
        if (users.accounts.isEmpty()) {
            throw new IllegalArgumentException(
                    "The users file " + file + " names nobody. Add a line like 'ada: password, write'.");
        }
        return users;
    }

    /** The user of an Authorization header. */
    public User authenticate(@Nullable String header) {
        String[] given = credentials(header);
        if (given.length == 2) {
            Account account = accounts.get(given[0]);
            byte[] digest = digest(given[1]);
            if (account != null && MessageDigest.isEqual(digest, account.digest)) {
                return account.user;
            }
        }
        throw new Refusal(
                Refusal.UNAUTHENTICATED,
                header == null ? "This server needs a user and a password." : "The user or the password is wrong.");
    }

    /** No message shows the line, which holds a password. */
    private void add(String line, String where) {
        Matcher parts = LINE.matcher(line);
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    where + " must be like 'ada: password, write' or 'bob: password, read'.");
        }
        String password = parts.group(2);
        if (password.matches("(OBF|MD5|CRYPT):.*")
                || (password.startsWith(HASHED) && !password.matches(HASHED + "\\p{XDigit}{64}"))) {
            throw new IllegalArgumentException(
                    where + " must have the password itself, or " + HASHED + " and 64 hexadecimal digits.");
        }
        Account account = new Account(
                new User(parts.group(1), parts.group(3).equalsIgnoreCase("write")),
                password.startsWith(HASHED)
                        ? HexFormat.of().parseHex(password.substring(HASHED.length()))
                        : digest(password));
        if (accounts.put(parts.group(1), account) != null) {
            throw new IllegalArgumentException(where + " names " + parts.group(1) + " a second time.");
        }
    }

    private static String[] credentials(@Nullable String header) {
        if (header == null || !header.regionMatches(true, 0, "Basic ", 0, 6)) {
            return new String[0];
        }
        try {
            return new String(Base64.getDecoder().decode(header.substring(6).strip()), UTF_8).split(":", 2);
        } catch (IllegalArgumentException notBase64) {
            return new String[0];
        }
    }

    private static byte[] digest(String password) {
        try {
            return MessageDigest.getInstance("SHA-256").digest(password.getBytes(UTF_8));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java has SHA-256", e);
        }
    }
}
