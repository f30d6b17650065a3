package io.fluxstreams.sql.internal.syntax;

/** The limits on what is parsed. They keep every later step, which may recurse, within the stack and a moment's work. */
public final class Limits {
    /** The characters of a script. */
    public static final int SCRIPT_LENGTH = 4_000_000;

    /** The words, values and signs of a statement. */
    public static final int STATEMENT_TOKENS = 100_000;

    /** The levels of brackets, calls, CASE and types inside each other. */
    public static final int NESTING = 50;

    /** The operators on the way from an expression down to one of its values. Chains of AND or OR count as one. */
    public static final int OPERATORS = 250;

    /** The sources of a query. */
    public static final int SOURCES = 32;

    /** The columns of a source or a query. */
    public static final int COLUMNS = 2_000;

    /** The characters of a name or a number. */
    public static final int WORD_LENGTH = 500;

    private Limits() {}
}
