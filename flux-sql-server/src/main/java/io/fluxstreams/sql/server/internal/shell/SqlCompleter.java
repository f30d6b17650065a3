package io.fluxstreams.sql.server.internal.shell;

import io.fluxstreams.sql.internal.grammar.SqlLexer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.antlr.v4.runtime.Token;
import org.jline.reader.Candidate;
import org.jline.reader.Completer;
import org.jline.reader.LineReader;
import org.jline.reader.ParsedLine;

/** Completes the word at the cursor: with the keywords that the grammar allows there, and the server's names. */
final class SqlCompleter implements Completer {
    private static final Set<String> BEFORE_SOURCE =
            Set.of("FROM", "JOIN", "INTO", "DESCRIBE", "STREAM", "TABLE", "EXISTS", "ON");
    private static final Set<String> BEFORE_QUERY = Set.of("TERMINATE", "PAUSE", "RESUME", "EXPLAIN");

    /** Words that the grammar takes as names, by the rule that does. */
    private static final Map<String, String> WORDS = Map.of(
            "type", "BOOLEAN INT BIGINT DOUBLE DECIMAL STRING VARCHAR BYTES DATE TIME TIMESTAMP",
            "duration", "MILLISECONDS SECONDS MINUTES HOURS DAYS",
            "option",
                    "KAFKA_TOPIC FORMAT KEY_FORMAT VALUE_FORMAT PARTITIONS REPLICAS RETENTION_MS CLEANUP_POLICY TIMESTAMP"
                            + " TIMESTAMP_FORMAT KEY_DELIMITER VALUE_DELIMITER WRAP_SINGLE_VALUE WINDOW_TYPE WINDOW_SIZE");

    private static final List<String> PSEUDO_COLUMNS =
            List.of("ROWTIME", "ROWPARTITION", "ROWOFFSET", "WINDOWSTART", "WINDOWEND");

    private final ServerNames names;

    SqlCompleter(ServerNames names) {
        this.names = names;
    }

    @Override
    public void complete(LineReader reader, ParsedLine line, List<Candidate> candidates) {
        for (String word : complete(line.line(), line.cursor())) {
            candidates.add(new Candidate(word, word, null, null, null, null, !word.endsWith("(")));
        }
    }

    /** What the word before the cursor can become. It stays in lower case if it was typed so. */
    Set<String> complete(String text, int cursor) {
        int start = TypedLine.wordStart(text, cursor);
        String typed = text.substring(start, cursor);
        // A letter in place of the word tells whether it stands in a comment.
        List<Token> before = lastStatement(ScriptStatement.tokens(text.substring(0, start) + "x"));
        int at = text.codePointCount(0, start);
        if (before.isEmpty() || before.get(before.size() - 1).getStartIndex() != at) {
            return Set.of();
        }
        before = before.subList(0, before.size() - 1);
        List<Token> statement = new ArrayList<>(before);
        ScriptStatement.tokens(text.substring(cursor)).stream()
                .takeWhile(token -> token.getType() != SqlLexer.SEMICOLON)
                .forEach(statement::add);

        boolean lower = !typed.equals(typed.toUpperCase(Locale.ROOT));
        Set<String> matches = new TreeSet<>();
        for (String word : options(before, statement, typed.isEmpty())) {
            boolean quoted = word.startsWith("`") || word.startsWith("'");
            boolean fits = word.regionMatches(true, 0, typed, 0, typed.length())
                    || (quoted && word.regionMatches(true, 1, typed, 0, typed.length()));
            if (fits && word.equals(TerminalText.escape(word))) {
                matches.add(lower && !quoted ? word.toLowerCase(Locale.ROOT) : word);
            }
        }
        return matches;
    }

    private List<String> options(List<Token> before, List<Token> statement, boolean nothingTyped) {
        GrammarWalk next = GrammarWalk.after(before);
        List<String> options = new ArrayList<>(next.keywords());
        String last = before.isEmpty() ? "" : ScriptStatement.upper(before.get(before.size() - 1));
        WORDS.forEach((rule, words) -> {
            if (next.nameRules().contains(rule)) {
                options.addAll(List.of(words.split(" ", -1)));
            }
        });
        if (before.isEmpty()) {
            Stream.of(ShellCommand.values()).forEach(command -> options.add(command.name()));
        } else if (before.size() == 1 && last.equals("OUTPUT")) {
            Stream.of(OutputFormat.values()).forEach(format -> options.add(format.name()));
        } else if (last.equals("PRINT")) {
            names.topics().forEach(topic -> options.add("'" + topic + "'"));
        } else if (last.equals("FUNCTION")) {
            options.addAll(names.functions());
        } else if (BEFORE_QUERY.contains(last)) {
            options.addAll(spelled(names.queries()));
        } else if (last.equals(".") && before.size() > 1) {
            options.addAll(spelled(columnsOf(name(before.get(before.size() - 2)), statement)));
        } else if (next.nameRules().contains("primary")) {
            options.addAll(spelled(columns(statement)));
            // They would bury the columns in a list of everything.
            if (nothingTyped) {
                options.removeAll(next.keywords());
            } else {
                options.addAll(PSEUDO_COLUMNS);
                names.functions().forEach(function -> options.add(function + "("));
            }
        } else if (!next.nameRules().isEmpty() && BEFORE_SOURCE.contains(last)) {
            options.addAll(spelled(names.sources().keySet()));
        } else if (next.nameRules().contains("statement") && (last.equals("(") || last.equals(","))) {
            options.addAll(spelled(columns(statement)));
        }
        return options;
    }

    /** The columns of the sources that a statement names, or of all if it names none yet. */
    private List<String> columns(List<Token> statement) {
        Map<String, List<String>> sources = names.sources();
        List<String> named = statement.stream()
                .flatMap(token -> sources.getOrDefault(name(token), List.of()).stream())
                .toList();
        return named.isEmpty() ? sources.values().stream().flatMap(List::stream).toList() : named;
    }

    private List<String> columnsOf(String alias, List<Token> statement) {
        Map<String, List<String>> sources = names.sources();
        List<String> words = statement.stream()
                .map(SqlCompleter::name)
                .filter(word -> !word.equals("AS"))
                .toList();
        for (int i = 1; i < words.size(); i++) {
            if (words.get(i).equals(alias) && sources.containsKey(words.get(i - 1))) {
                return sources.getOrDefault(words.get(i - 1), List.of());
            }
        }
        return sources.getOrDefault(alias, List.of());
    }

    private static List<Token> lastStatement(List<Token> tokens) {
        int first = tokens.size();
        while (first > 0 && tokens.get(first - 1).getType() != SqlLexer.SEMICOLON) {
            first--;
        }
        return tokens.subList(first, tokens.size());
    }

    private static String name(Token token) {
        return token.getType() == SqlLexer.QUOTED ? ScriptStatement.unquoted(token) : ScriptStatement.upper(token);
    }

    /** Names as a statement must spell them. */
    private static List<String> spelled(Collection<String> names) {
        return names.stream()
                .map(name -> isPlain(name) ? name : "`" + name.replace("`", "``") + "`")
                .toList();
    }

    private static boolean isPlain(String name) {
        return name.matches("[A-Z_][A-Z0-9_]*")
                && GrammarWalk.isName(ScriptStatement.tokens(name).get(0));
    }
}
