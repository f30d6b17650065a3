package io.fluxstreams.sql.internal.syntax;

import io.fluxstreams.sql.internal.grammar.SqlLexer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.antlr.v4.runtime.Token;
import org.jspecify.annotations.Nullable;

/** Reads the statements of a script one by one. Every mistake is a {@link StatementException}. */
public final class Script {
    private static final int MOST_BYTES = 3 * Limits.SCRIPT_LENGTH;

    private final String text;
    private final SqlLexer lexer;

    public Script(String text) {
        this.text = text.startsWith("\uFEFF") ? text.substring(1) : text;
        if (text.length() > Limits.SCRIPT_LENGTH) {
            throw new Span(this.text, 0, 0)
                    .error("The script is longer than " + Limits.SCRIPT_LENGTH + " characters. Split it up.");
        }
        this.lexer = Tokens.lexer(this.text);
    }

    /** The text of a file, which is UTF-8 unless it starts with UTF-16's byte order mark. */
    public static String read(InputStream file) throws IOException {
        byte[] bytes = file.readNBytes(MOST_BYTES + 1);
        if (bytes.length > MOST_BYTES) {
            throw new IOException("It is longer than " + Limits.SCRIPT_LENGTH + " characters. Split it up.");
        }
        int mark = bytes.length < 2 ? 0 : ByteBuffer.wrap(bytes).getChar();
        try {
            return (mark == 0xFEFF || mark == 0xFFFE ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8)
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString();
        } catch (CharacterCodingException e) {
            throw new IOException("It is not text in UTF-8. Save it in that encoding.", e);
        }
    }

    /** The only statement of a text. */
    public static Statement single(String text, Map<String, String> variables) {
        Script script = new Script(text);
        Statement statement = script.next(variables);
        if (statement == null) {
            throw new Span(script.text, 0, 0).error("There is no statement.");
        }
        Statement second = script.next(variables);
        if (second != null) {
            throw second.at().error("Only one statement can be given here.");
        }
        return statement;
    }

    /**
     * The next statement, or null after the last.
     *
     * @param variables by their names in upper case
     */
    public @Nullable Statement next(Map<String, String> variables) {
        List<Token> tokens = new ArrayList<>();
        for (Token token = lexer.nextToken(); token.getType() != Token.EOF; token = lexer.nextToken()) {
            if (token.getType() != SqlLexer.SEMICOLON) {
                tokens.add(token);
            } else if (!tokens.isEmpty()) {
                break;
            }
            if (tokens.size() > Limits.STATEMENT_TOKENS) {
                throw Tokens.span(text, token, token)
                        .error("The statement has more than " + Limits.STATEMENT_TOKENS
                                + " words, values and signs. Split it up.");
            }
        }
        if (tokens.isEmpty()) {
            return null;
        }
        List<Token> substituted = new Variables(text, variables).substitute(tokens);
        return new StatementBuilder(text).statement(new StatementParser(text, substituted).parse());
    }
}
