package io.fluxstreams.sql.server.internal.shell;

/** Ends a statement or the command, with a message for the user and the exit status that it gives a script. */
public final class ShellFailure extends RuntimeException {
    /** A statement or a file is wrong. */
    public static final int MISTAKE = 1;

    /** The arguments are wrong. */
    public static final int USAGE = 2;

    /** The server cannot be reached, refuses the login, or went away. */
    public static final int CONNECTION = 3;

    /** Ctrl-C, as Unix shells report it. */
    public static final int INTERRUPTED = 130;

    /** Whoever read the output has left, as Unix shells report it. */
    public static final int CLOSED_PIPE = 141;

    private static final long serialVersionUID = 1;

    private final int status;
    private final int errorCode;

    public ShellFailure(int status, String message) {
        this(status, message, 0);
    }

    ShellFailure(int status, String message, int errorCode) {
        super(message);
        this.status = status;
        this.errorCode = errorCode;
    }

    public int status() {
        return status;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }

    /** The {@code error_code} of the server's answer, or 0. */
    int errorCode() {
        return errorCode;
    }

    /** Whether the same request may succeed in a moment. */
    boolean isTransient() {
        return errorCode == 0 ? status == CONNECTION : errorCode / 100 == 503;
    }

    ShellFailure withMessage(String message) {
        return new ShellFailure(status, message, errorCode);
    }
}
