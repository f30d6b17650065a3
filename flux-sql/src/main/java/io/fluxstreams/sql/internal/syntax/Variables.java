package io.fluxstreams.sql.internal.syntax;

import io.fluxstreams.sql.internal.grammar.SqlLexer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.CommonToken;
import org.antlr.v4.runtime.Token;

/**
 * Replaces {@code ${name}} token by token. Inside quotes a value stays text. Outside them it must be one name or one
 * literal, so a variable can never change the shape of a statement.
 */
final class Variables {
    private static final Pattern USE = Pattern.compile("(\\$?)\\$\\{([A-Za-z0-9_@]++)}");
    private static final Set<Integer> NUMBERS = Set.of(SqlLexer.INTEGER, SqlLexer.DECIMAL, SqlLexer.FLOAT);
    private static final Set<Integer> OTHER_LITERALS =
            Set.of(SqlLexer.TEXT, SqlLexer.TRUE, SqlLexer.FALSE, SqlLexer.NULL);

    private final String script;
    private final Map<String, String> values;
    private long inserted;

    /** The values' names are in upper case. */
    Variables(String script, Map<String, String> values) {
        this.script = script;
        this.values = values;
    }

    List<Token> substitute(List<Token> tokens) {
        List<Token> result = new ArrayList<>();
        for (Token token : tokens) {
            if (token.getType() == SqlLexer.VARIABLE) {
                result.addAll(bare(token));
            } else if (token.getType() == SqlLexer.TEXT || token.getType() == SqlLexer.QUOTED) {
                result.add(like(
                        token, token.getType(), replace(token, token.getText().substring(0, 1))));
            } else {
                result.add(token);
            }
        }
        return result;
    }

    static Token like(Token place, int type, String text) {
        CommonToken token = new CommonToken(place);
        token.setType(type);
        token.setText(text);
        return token;
    }

    private List<Token> bare(Token use) {
        String text = replace(use, "");
        List<? extends Token> tokens = Tokens.lexer(text).getAllTokens();
        int last = tokens.isEmpty() ? Token.EOF : tokens.get(tokens.size() - 1).getType();
        boolean single = tokens.size() == 1
                && (Tokens.NAMES.contains(last) || NUMBERS.contains(last) || OTHER_LITERALS.contains(last));
        boolean signed = tokens.size() == 2 && tokens.get(0).getText().equals("-") && NUMBERS.contains(last);
        if (!single && !signed) {
            throw Tokens.span(script, use, use)
                    .error(use.getText() + " is neither one name nor one value. To use it as text, put it in quotes.");
        }
        return tokens.stream()
                .map(token -> like(use, token.getType(), token.getText()))
                .toList();
    }

    private String replace(Token token, String quote) {
        Span at = Tokens.span(script, token, token);
        return USE.matcher(token.getText()).replaceAll(use -> {
            if (!use.group(1).isEmpty()) {
                return Matcher.quoteReplacement(use.group().substring(1));
            }
            Name name = new Name(use.group(2).toUpperCase(Locale.ROOT), at);
            String value = values.get(name.text());
            if (value == null && quote.isEmpty()) {
                throw name.unknown("The variable " + name + " has no value. Give it one with DEFINE.", values.keySet());
            }
            if (value == null) {
                return Matcher.quoteReplacement(use.group());
            }
            inserted += value.length();
            if (inserted > Limits.SCRIPT_LENGTH) {
                throw at.error("Variables add more than " + Limits.SCRIPT_LENGTH + " characters to this statement.");
            }
            return Matcher.quoteReplacement(quote.isEmpty() ? value : value.replace(quote, quote + quote));
        });
    }
}
