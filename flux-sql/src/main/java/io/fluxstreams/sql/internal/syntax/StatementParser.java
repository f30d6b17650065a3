package io.fluxstreams.sql.internal.syntax;

import io.fluxstreams.sql.error.StatementException;
import io.fluxstreams.sql.internal.grammar.SqlLexer;
import io.fluxstreams.sql.internal.grammar.SqlParser;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.antlr.v4.runtime.BailErrorStrategy;
import org.antlr.v4.runtime.CommonTokenStream;
import org.antlr.v4.runtime.ListTokenSource;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.RecognitionException;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.misc.ParseCancellationException;

/**
 * Runs the generated parser on one statement, and explains where it stops. To learn what could have stood there, it
 * parses again with other tokens in that place, so the advice is always true of the grammar.
 */
final class StatementParser {
    private static final Set<Integer> NESTING_RULES =
            Set.of(SqlParser.RULE_expression, SqlParser.RULE_type, SqlParser.RULE_statement);
    private static final Set<String> FOREIGN_WORDS =
            Set.of("UPDATE", "USING", "NATURAL", "LATERAL", "RECURSIVE", "INTERSECT", "EXCEPT");
    private static final int LONGEST_EXPLAINED = 2_000;
    private static final int MOST_LISTED = 6;

    private final String script;
    private final List<Token> tokens;

    StatementParser(String script, List<Token> tokens) {
        this.script = script;
        this.tokens = tokens;
    }

    SqlParser.StatementContext parse() {
        // The parser looks ahead through brackets before it enters them.
        int brackets = 0;
        for (Token token : tokens) {
            check(token);
            brackets += token.getText().equals("(") ? 1 : token.getText().equals(")") ? -1 : 0;
            if (brackets > Limits.NESTING) {
                throw tooDeep(token);
            }
        }
        try {
            return new BoundedParser(tokens).single().statement();
        } catch (ParseCancellationException e) {
            throw explain(stop(e));
        }
    }

    private StatementException tooDeep(Token token) {
        return at(token).error("This is nested more than " + Limits.NESTING + " levels deep. Simplify it.");
    }

    private void check(Token token) {
        String text = token.getText();
        switch (token.getType()) {
            case SqlLexer.UNCLOSED ->
                throw at(token)
                        .error(
                                text.startsWith("/*")
                                        ? "This comment is never closed. End it with */."
                                        : "This quote is never closed. Inside quotes, write a quote twice.");
            case SqlLexer.UNKNOWN ->
                throw at(token)
                        .error(String.format(
                                "The character %s (U+%04X) can only stand in quotes or backticks.",
                                text, text.codePointAt(0)));
            default -> {
                if (token.getType() != SqlLexer.TEXT && text.length() > Limits.WORD_LENGTH) {
                    throw at(token).error("A name or number can have at most " + Limits.WORD_LENGTH + " characters.");
                }
            }
        }
    }

    private StatementException explain(int stop) {
        for (int i = Math.min(stop + 1, tokens.size() - 1); i >= Math.max(0, stop - 2); i--) {
            Token token = tokens.get(i);
            if (FOREIGN_WORDS.contains(Tokens.upper(token))
                    && (i == stop || (i < stop && token.getType() == SqlLexer.WORD))) {
                return at(token).error("This dialect has no " + Tokens.upper(token) + " here.");
            }
        }
        if (tokens.size() > LONGEST_EXPLAINED) {
            return unexpected(stop, "");
        }
        // A misspelt keyword is often taken for an alias, so that the parser stops only at the next token.
        for (int i = Math.min(stop, tokens.size() - 1); i >= Math.max(0, stop - 1); i--) {
            if (tokens.get(i).getType() == SqlLexer.WORD) {
                for (String keyword : Spelling.near(Tokens.upper(tokens.get(i)), Tokens.KEYWORDS.keySet())) {
                    if (reach(i, keyword) > Math.min(stop + 1, tokens.size())) {
                        return unexpected(i, " Did you mean " + keyword + "?");
                    }
                }
            }
        }
        if (stop < tokens.size()
                && Tokens.isReserved(Tokens.upper(tokens.get(stop)))
                && reach(stop, "x") > Math.min(stop + 2, tokens.size())) {
            return unexpected(stop, " It is a reserved word: to use it as a name, put it in backticks.");
        }
        return unexpected(stop, expected(stop));
    }

    private String expected(int stop) {
        boolean name = fits(stop, "x");
        if (name && fits(stop, "NULL")) {
            return " Expected an expression.";
        }
        List<String> fitting = new ArrayList<>();
        Stream.of("(", ")", "]", ">", ",", "=", ":=")
                .filter(sign -> fits(stop, sign))
                .forEach(sign -> fitting.add("'" + sign + "'"));
        if (name) {
            fitting.add("a name");
        }
        if (fits(stop, "1")) {
            fitting.add("a number");
        }
        if (fits(stop, "''")) {
            fitting.add("text in single quotes");
        }
        List<String> keywords = Tokens.KEYWORDS.keySet().stream()
                .filter(word -> (!name || Tokens.isReserved(word)) && fits(stop, word))
                .toList();
        fitting.addAll(keywords.size() > MOST_LISTED ? List.of(stop == 0 ? "a statement" : "a keyword") : keywords);
        if (fitting.isEmpty()) {
            return " Is a semicolon missing before it?";
        }
        String last = fitting.remove(fitting.size() - 1);
        return " Expected " + (fitting.isEmpty() ? "" : String.join(", ", fitting) + " or ") + last + ".";
    }

    private StatementException unexpected(int index, String advice) {
        if (index < tokens.size()) {
            String text = text(index);
            return at(tokens.get(index))
                    .error("Did not expect " + (text.length() > 40 ? "this" : text) + " here." + advice);
        }
        int end = at(tokens.get(tokens.size() - 1)).end();
        return new Span(script, end, end).error("The statement ends too soon." + advice);
    }

    private boolean fits(int index, String word) {
        return reach(replaced(index, word).subList(0, index + 1)) > index;
    }

    private int reach(int index, String word) {
        return reach(replaced(index, word));
    }

    /** The index of the token at which the parser stops, which is past the end if all is well. */
    private int reach(List<Token> trial) {
        try {
            new BoundedParser(trial).single();
            return Integer.MAX_VALUE;
        } catch (ParseCancellationException e) {
            return stop(e);
        }
    }

    private List<Token> replaced(int index, String word) {
        List<Token> trial = new ArrayList<>(tokens.subList(0, index));
        Token place = tokens.get(Math.min(index, tokens.size() - 1));
        trial.add(Variables.like(place, Tokens.lexer(word).nextToken().getType(), word));
        trial.addAll(tokens.subList(Math.min(index + 1, tokens.size()), tokens.size()));
        return trial;
    }

    private static int stop(ParseCancellationException e) {
        return ((RecognitionException) Objects.requireNonNull(e.getCause()))
                .getOffendingToken()
                .getTokenIndex();
    }

    private String text(int index) {
        return tokens.get(index).getText();
    }

    private Span at(Token token) {
        return Tokens.span(script, token, token);
    }

    /** Stops at the first mistake, and before the stack is at risk. */
    private final class BoundedParser extends SqlParser {
        private int depth;

        BoundedParser(List<Token> input) {
            super(new CommonTokenStream(new ListTokenSource(input)));
            removeErrorListeners();
            setErrorHandler(new BailErrorStrategy());
        }

        @Override
        public void enterRule(ParserRuleContext context, int state, int rule) {
            super.enterRule(context, state, rule);
            if (nests(context) && ++depth > Limits.NESTING) {
                throw tooDeep(context.getStart());
            }
        }

        @Override
        public void exitRule() {
            if (nests(getContext())) {
                depth--;
            }
            super.exitRule();
        }

        private boolean nests(ParserRuleContext context) {
            ParserRuleContext parent = context.getParent();
            return NESTING_RULES.contains(context.getRuleIndex())
                    || (parent != null && parent.getRuleIndex() == context.getRuleIndex());
        }
    }
}
