package io.fluxstreams.sql.internal.plan;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Names a query's stores, and so its internal topics, as in {@code TOTALS-aggregate-3fa2c1d0}. The last part is a hash of
 * what is stored. The same statement always gets the same names, whatever else its script holds, and a changed one never
 * reads state that meant something else. These names are a stored format.
 */
public record StateNames(String query, String scope) {
    private static final int LONGEST_PART = 40;

    public StateNames(String query) {
        this(query, "");
    }

    /** Other names, for a subquery or for what depends on something more. */
    StateNames within(Object part) {
        return new StateNames(query, digest(scope + "\n" + part, 16));
    }

    /** The name for a role, and for texts that together say what the store holds. */
    public String of(String role, @Nullable Object... contents) {
        return safe(query) + "-" + safe(role) + "-"
                + hash(query + scope + "\n" + role + "\n" + Arrays.toString(contents));
    }

    /** Eight hexadecimal digits. */
    public static String hash(String text) {
        return digest(text, 4);
    }

    static String digest(String text, int bytes) {
        try {
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8));
            return HexFormat.of().formatHex(digest, 0, bytes);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java has SHA-256", e);
        }
    }

    private static String safe(String name) {
        return name.substring(0, Math.min(name.length(), LONGEST_PART)).replaceAll("[^A-Za-z0-9_]", "_");
    }
}
