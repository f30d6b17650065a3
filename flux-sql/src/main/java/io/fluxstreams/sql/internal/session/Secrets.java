package io.fluxstreams.sql.internal.session;

import java.util.regex.Pattern;

/** Knows the properties and variables that hold credentials, by their names. */
public final class Secrets {
    public static final String HIDDEN = "[hidden]";

    private static final Pattern NAME = Pattern.compile(
            "passw(or)?d|passphrase|secret|token|credential(?!s\\.source)|user.?info|jaas|(api|access|private|keystore).?key|(^|[._])pwd$",
            Pattern.CASE_INSENSITIVE);
    private static final Pattern USER_INFO = Pattern.compile("://[^/\\s]*@");

    private Secrets() {}

    public static boolean isSecret(String name) {
        return NAME.matcher(name).find();
    }

    /** A value as it may be shown. */
    public static String shown(String name, String value) {
        return isSecret(name) ? HIDDEN : withoutUserInfo(value);
    }

    /** A text without the credentials that stand in its URLs. */
    public static String withoutUserInfo(String text) {
        return USER_INFO.matcher(text).replaceAll("://" + HIDDEN + "@");
    }
}
