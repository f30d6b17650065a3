package io.fluxstreams.sql.server.internal.shell;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import org.jline.terminal.Terminal;
import org.jspecify.annotations.Nullable;

/** Where the shell writes: results to one stream and remarks to another, or both to a terminal. */
public final class Screen {
    static final int UNLIMITED = Integer.MAX_VALUE;

    private static final int USUAL_WIDTH = 80;

    private final Writer out;
    private final PrintWriter err;
    private final @Nullable Terminal terminal;

    public Screen(Writer out, Writer err) {
        this(out, err, null);
    }

    Screen(Writer out, Writer err, @Nullable Terminal terminal) {
        this.out = out;
        this.err = new PrintWriter(err);
        this.terminal = terminal;
    }

    /** Tells the user something that is no result. */
    public void remark(String text) {
        err.print(TerminalText.escapeLines(text) + "\n");
        err.flush();
    }

    /** Reports a failure, unless its status says everything. */
    public void report(ShellFailure failure) {
        if (!failure.getMessage().isEmpty()) {
            remark("error: " + failure.getMessage());
        }
    }

    /** Writes a line of a result, which the caller has escaped. */
    void line(String text) {
        try {
            out.write(text + "\n");
        } catch (IOException e) {
            throw unwritable(e);
        }
    }

    void flush() {
        try {
            out.flush();
        } catch (IOException e) {
            throw unwritable(e);
        }
    }

    /** The columns that a line may take. The terminal's last is left free, since terminals differ on what it does. */
    int width() {
        if (terminal == null) {
            return UNLIMITED;
        }
        int columns = terminal.getWidth();
        return (columns > 1 ? columns : USUAL_WIDTH) - 1;
    }

    @Nullable
    Terminal terminal() {
        return terminal;
    }

    Screen on(Terminal terminal) {
        return new Screen(terminal.writer(), err, terminal);
    }

    private static ShellFailure unwritable(IOException e) {
        return "Broken pipe".equals(e.getMessage())
                ? new ShellFailure(ShellFailure.CLOSED_PIPE, "")
                : new ShellFailure(ShellFailure.MISTAKE, "Cannot write the results: " + e.getMessage());
    }
}
