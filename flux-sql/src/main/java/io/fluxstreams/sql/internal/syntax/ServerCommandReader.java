package io.fluxstreams.sql.internal.syntax;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.sql.internal.grammar.SqlLexer;
import io.fluxstreams.sql.internal.grammar.SqlParser;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.tree.TerminalNode;
import org.jspecify.annotations.Nullable;

/** Makes a {@link ServerCommand} of a statement that has been parsed before. */
final class ServerCommandReader {
    private final Span at;
    private final String text;
    private final SqlParser.StatementContext parsed;

    ServerCommandReader(Span at, Map<String, String> variables) {
        this.at = at;
        this.text = at.text();
        List<Token> tokens = new ArrayList<>(Tokens.lexer(text).getAllTokens());
        this.parsed = new StatementParser(text, new Variables(text, variables).substitute(tokens)).parse();
    }

    ServerCommand read() {
        if (parsed instanceof SqlParser.ControlContext control) {
            return new ServerCommand.Pause(
                    control.action.getType() == SqlLexer.PAUSE,
                    control.name() == null
                            ? null
                            : new Name(name(control.name()).text(), at));
        } else if (parsed instanceof SqlParser.PrintContext print) {
            List<TerminalNode> numbers = print.INTEGER();
            return new ServerCommand.Print(
                    typed(print.name(), print.TEXT()),
                    print.BEGINNING() != null,
                    print.INTERVAL() == null && print.SAMPLE() == null ? 1 : Math.max(1, number(numbers.get(0))),
                    print.LIMIT() == null ? null : number(numbers.get(numbers.size() - 1)));
        } else if (parsed instanceof SqlParser.AssertTopicContext check) {
            return new ServerCommand.AssertTopic(
                    typed(check.name(), check.TEXT()),
                    check.NOT() == null,
                    new StatementBuilder(text).options(check.with()),
                    duration(check.duration()));
        } else if (parsed instanceof SqlParser.AssertSchemaContext check) {
            return new ServerCommand.AssertSchema(
                    check.SUBJECT() == null ? null : typed(check.TEXT() == null ? check.name(0) : null, check.TEXT()),
                    check.INTEGER() == null ? null : number(check.INTEGER()),
                    check.NOT() == null,
                    duration(check.duration()));
        } else if (parsed instanceof SqlParser.ShowContext show) {
            return new ServerCommand.Listing(show.ALL() != null, show.EXTENDED() != null);
        }
        return parsed instanceof SqlParser.DescribeAllContext
                ? new ServerCommand.Listing(false, true)
                : new ServerCommand.Other();
    }

    private Name name(SqlParser.NameContext name) {
        Token token = name.getStart();
        return new Name(token.getType() == SqlLexer.QUOTED ? Tokens.unquoted(token) : Tokens.upper(token), at);
    }

    private static String typed(SqlParser.@Nullable NameContext name, @Nullable TerminalNode quoted) {
        Token token = name != null ? name.getStart() : requireNonNull(quoted).getSymbol();
        return name == null || token.getType() == SqlLexer.QUOTED ? Tokens.unquoted(token) : token.getText();
    }

    private @Nullable Duration duration(SqlParser.@Nullable DurationContext duration) {
        return duration == null
                ? null
                : Durations.of(duration.getStart().getText(), new Name(Tokens.upper(duration.getStop()), at));
    }

    private long number(TerminalNode digits) {
        if (digits.getText().length() > 18) {
            throw at.error("The number " + digits.getText() + " is too large.");
        }
        return Long.parseLong(digits.getText());
    }
}
