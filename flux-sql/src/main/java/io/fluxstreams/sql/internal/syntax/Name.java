package io.fluxstreams.sql.internal.syntax;

import io.fluxstreams.sql.error.StatementException;
import java.util.Collection;
import java.util.regex.Pattern;

/** An identifier, in upper case unless it was quoted. */
public record Name(String text, Span at) {
    private static final Pattern PLAIN = Pattern.compile("[A-Z_][A-Z0-9_]*");

    /** A name as a statement must spell it. */
    public static String quoted(String name) {
        return PLAIN.matcher(name).matches() && !Tokens.isReserved(name) ? name : "`" + name.replace("`", "``") + "`";
    }

    /** The exception for this name's not being among the known ones. It suggests the nearest. */
    public StatementException unknown(String reason, Collection<String> known) {
        return at.error(reason
                + Spelling.nearest(text, known)
                        .map(near -> " Did you mean " + quoted(near) + "?")
                        .orElse(""));
    }

    @Override
    public String toString() {
        return quoted(text);
    }
}
