package io.fluxstreams.sql.server.internal.shell;

import io.fluxstreams.sql.internal.grammar.SqlLexer;
import java.util.List;
import org.antlr.v4.runtime.Token;
import org.jline.reader.CompletingParsedLine;
import org.jline.reader.EOFError;
import org.jline.reader.Parser;

/** What the user has typed, as the line editor needs it: the word at the cursor, and whether Enter runs it. */
record TypedLine(String line, int cursor, String word) implements CompletingParsedLine {
    /** Enter starts another line until the statement is complete. A backslash is a character like any other. */
    static final class Reading implements Parser {
        @Override
        public TypedLine parse(String line, int cursor, ParseContext context) {
            if (context == ParseContext.ACCEPT_LINE && !ScriptStatement.isComplete(line)) {
                throw new EOFError(-1, -1, "The statement has no semicolon yet.");
            }
            // The editor counts code points.
            int index = line.offsetByCodePoints(0, Math.min(cursor, line.codePointCount(0, line.length())));
            return new TypedLine(line, index, line.substring(wordStart(line, index), index));
        }

        @Override
        public boolean isEscapeChar(char c) {
            return false;
        }
    }

    /** Where the word that ends at the cursor starts, with its quote if that is still open. */
    static int wordStart(String text, int cursor) {
        List<Token> tokens = ScriptStatement.tokens(text.substring(0, cursor));
        if (tokens.isEmpty()) {
            return cursor;
        }
        Token last = tokens.get(tokens.size() - 1);
        String word = last.getText();
        boolean touches = last.getStopIndex() + 1 == text.codePointCount(0, cursor);
        return touches && (last.getType() == SqlLexer.UNCLOSED || word.matches("\\w+"))
                ? cursor - word.length()
                : cursor;
    }

    @Override
    public int wordCursor() {
        return word.length();
    }

    @Override
    public int wordIndex() {
        return 0;
    }

    @Override
    public List<String> words() {
        return List.of(word);
    }

    @Override
    public CharSequence escape(CharSequence candidate, boolean complete) {
        return candidate;
    }

    @Override
    public int rawWordCursor() {
        return rawWordLength();
    }

    @Override
    public int rawWordLength() {
        return word.codePointCount(0, word.length());
    }
}
