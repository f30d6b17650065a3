package io.fluxstreams.sql.server.internal.shell;

import io.fluxstreams.sql.internal.grammar.SqlLexer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.Token;

/**
 * One statement, cut from a script by the language's own lexer but not parsed: that is for the server.
 *
 * @param text from its first word to its semicolon, if it has one
 * @param line where it starts in the script, from 1
 * @param column likewise
 */
record ScriptStatement(String text, List<Token> tokens, int line, int column) {
    private static final Pattern PLACE = Pattern.compile("line (\\d{1,9}), column (\\d{1,9}): ");

    /** The statements of a script whose first line has this number. The last may lack its semicolon. */
    static List<ScriptStatement> split(String script, int firstLine) {
        int[] points = script.codePoints().toArray();
        List<ScriptStatement> statements = new ArrayList<>();
        List<Token> all = tokens(script);
        int line = firstLine;
        int lineStart = 0;
        int counted = 0;
        int first = 0;
        for (int i = 0; i < all.size(); i++) {
            boolean closes = all.get(i).getType() == SqlLexer.SEMICOLON;
            if (closes ? i > first : i == all.size() - 1) {
                int start = all.get(first).getStartIndex();
                for (; counted < start; counted++) {
                    if (points[counted] == '\n' || (points[counted] == '\r' && points[counted + 1] != '\n')) {
                        line++;
                        lineStart = counted + 1;
                    }
                }
                String text = new String(points, start, all.get(i).getStopIndex() + 1 - start);
                statements.add(
                        new ScriptStatement(text, all.subList(first, closes ? i : i + 1), line, start - lineStart + 1));
            }
            first = closes ? i + 1 : first;
        }
        return statements;
    }

    /** Whether typed text can run: it has no statement, ends with a semicolon, or is a command of the shell. */
    static boolean isComplete(String script) {
        List<Token> tokens = tokens(script);
        if (tokens.isEmpty() || tokens.get(tokens.size() - 1).getType() == SqlLexer.SEMICOLON) {
            return true;
        }
        List<ScriptStatement> statements = split(script, 1);
        return ShellCommand.of(statements.get(statements.size() - 1)) != null;
    }

    /** All but spaces and comments. Their indexes count code points. */
    static List<Token> tokens(String script) {
        SqlLexer lexer = new SqlLexer(CharStreams.fromString(script));
        lexer.removeErrorListeners();
        return List.copyOf(lexer.getAllTokens());
    }

    static String upper(Token token) {
        return token.getText().toUpperCase(Locale.ROOT);
    }

    /** What a name or a string in quotes stands for. */
    static String unquoted(Token token) {
        String text = token.getText();
        String quote = text.substring(0, 1);
        return text.substring(1, text.length() - 1).replace(quote + quote, quote);
    }

    /** Its tokens in upper case, without the semicolon. */
    List<String> words() {
        return tokens.stream().map(ScriptStatement::upper).toList();
    }

    String firstWord() {
        return upper(tokens.get(0));
    }

    /** Turns a message about this statement into one that gives the place in the script. */
    String locate(String message) {
        Matcher place = PLACE.matcher(message);
        if (!place.lookingAt()) {
            return "line " + line + ": " + message;
        }
        int down = Integer.parseInt(place.group(1)) - 1;
        int across = Integer.parseInt(place.group(2)) + (down == 0 ? column - 1 : 0);
        return "line " + (line + down) + ", column " + across + ": " + message.substring(place.end());
    }
}
