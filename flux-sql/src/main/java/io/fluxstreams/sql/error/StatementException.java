package io.fluxstreams.sql.error;

/**
 * A statement that cannot be run. The message gives the place and the cause, and then the line with a caret:
 *
 * <pre>
 * line 2, column 8: There is no column AMUONT in ORDERS. Did you mean AMOUNT?
 * SELECT amuont FROM orders
 *        ^
 * </pre>
 */
public final class StatementException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    /** The cause, without its place. */
    private final String reason;

    /** The line, from 1. */
    private final int line;

    /** The column, from 1. */
    private final int column;

    /** A mistake at a place. The excerpt is the line and its caret. */
    public StatementException(String reason, int line, int column, String excerpt) {
        super("line " + line + ", column " + column + ": " + reason + "\n" + excerpt);
        this.reason = reason;
        this.line = line;
        this.column = column;
    }

    /** The cause and the remedy, without the place. */
    public String reason() {
        return reason;
    }

    /** The line of the mistake in its script, from 1. */
    public int line() {
        return line;
    }

    /** The column of the mistake, in characters from 1. */
    public int column() {
        return column;
    }
}
