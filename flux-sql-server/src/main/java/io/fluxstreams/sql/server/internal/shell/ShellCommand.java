package io.fluxstreams.sql.server.internal.shell;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the shell does by itself. These need no semicolon. */
enum ShellCommand {
    HELP(0),
    DEMO(1),
    OUTPUT(1),
    SERVER(0),
    CLEAR(0),
    EXIT(0),
    QUIT(0);

    static final String SUMMARY = """
            A statement ends with a semicolon, and can have several lines. For example:

              SHOW STREAMS;   SHOW TABLES;   SHOW TOPICS;   SHOW QUERIES;   SHOW FUNCTIONS;
              DESCRIBE name;   DESCRIBE FUNCTION name;   PRINT 'topic' FROM BEGINNING;
              SELECT * FROM name;                  gives the rows that there are now
              SELECT * FROM name EMIT CHANGES;     follows them, until Ctrl-C
              RUN SCRIPT 'file.sql';

            The shell's own commands:

              demo [stop]              starts or stops a small shop with live orders
              output table|json|csv    chooses how results are written
              server                   tells which server this is
              clear, help, exit

            Tab completes a word. Up recalls a statement, and Ctrl-R searches for one.
            Ctrl-C ends a query or drops what you have typed. Ctrl-D leaves.""";

    private final int mostArguments;

    ShellCommand(int mostArguments) {
        this.mostArguments = mostArguments;
    }

    /** The command that a statement is, if any. */
    static @Nullable ShellCommand of(ScriptStatement statement) {
        List<?> tokens = statement.tokens();
        for (ShellCommand command : values()) {
            if (tokens.size() <= 1 + command.mostArguments && command.name().equals(statement.firstWord())) {
                return command;
            }
        }
        return null;
    }
}
