package io.fluxstreams.sql.server.internal.shell;

import java.util.List;
import java.util.Locale;

/** How the shell writes results. */
public enum OutputFormat {
    TABLE,
    JSON,
    CSV;

    /** The format of this name, in any case. */
    public static OutputFormat named(String name) {
        try {
            return valueOf(name.toUpperCase(Locale.ROOT));
        } catch (IllegalArgumentException e) {
            throw new ShellFailure(ShellFailure.USAGE, "There is no output '" + name + "'. Use table, json or csv.");
        }
    }

    ResultWriter writer(List<String> columns, Screen screen) {
        return switch (this) {
            case TABLE -> new AlignedRowWriter(columns, screen, TerminalText::escape);
            case JSON -> new JsonRowWriter(columns, screen);
            case CSV -> new CsvRowWriter(columns, screen);
        };
    }
}
