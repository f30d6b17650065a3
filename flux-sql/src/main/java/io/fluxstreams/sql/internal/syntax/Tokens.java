package io.fluxstreams.sql.internal.syntax;

import io.fluxstreams.sql.internal.grammar.SqlLexer;
import io.fluxstreams.sql.internal.grammar.SqlParser;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.misc.IntervalSet;

/** What the grammar's tokens are and mean. */
final class Tokens {
    /** Each keyword's token type. */
    static final Map<String, Integer> KEYWORDS = new TreeMap<>();

    /** The token types that can be a name. */
    static final IntervalSet NAMES = SqlParser._ATN.nextTokens(SqlParser._ATN.ruleToStartState[SqlParser.RULE_name]);

    static {
        for (int type = 1; type <= SqlLexer.VOCABULARY.getMaxTokenType(); type++) {
            String name = SqlLexer.VOCABULARY.getSymbolicName(type);
            if (("'" + name + "'").equals(SqlLexer.VOCABULARY.getLiteralName(type))) {
                KEYWORDS.put(name, type);
            }
        }
    }

    private Tokens() {}

    static SqlLexer lexer(String text) {
        SqlLexer lexer = new SqlLexer(CharStreams.fromString(text));
        lexer.removeErrorListeners();
        return lexer;
    }

    static boolean isReserved(String word) {
        Integer type = KEYWORDS.get(word);
        return type != null && !NAMES.contains(type);
    }

    static Span span(String script, Token first, Token last) {
        return new Span(script, first.getStartIndex(), Math.max(first.getStartIndex(), last.getStopIndex() + 1));
    }

    /** What stands between a token's quotes, with doubled ones made single. */
    static String unquoted(Token token) {
        String text = token.getText();
        String quote = text.substring(0, 1);
        return text.substring(1, text.length() - 1).replace(quote + quote, quote);
    }

    static String upper(Token token) {
        return token.getText().toUpperCase(Locale.ROOT);
    }
}
