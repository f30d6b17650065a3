package io.fluxstreams.nexmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One of the queries. In each script its text runs from the comment with its name to the next such comment. */
record Query(String name) {
    static final List<Query> ALL =
            IntStream.rangeClosed(0, 22).mapToObj(n -> new Query("q" + n)).toList();

    private static final Pattern HEADING = Pattern.compile("(?m)^(?=-- q\\d+\\b)");

    /** The statements that declare the input in a dialect. */
    static String sources(String dialect) {
        return sections(dialect).get(0);
    }

    String text(String dialect) {
        return sections(dialect).stream()
                .filter(section -> section.matches("(?s)-- " + name + "\\b.*"))
                .findFirst()
                .orElseThrow();
    }

    /** The topics that it reads. */
    List<String> inputs() {
        String text = text("duckdb");
        return Stream.of(Event.Kind.values())
                .map(kind -> kind.topic)
                .filter(topic ->
                        Pattern.compile("\\b" + topic + "\\b").matcher(text).find())
                .toList();
    }

    /** Whether its windows are of the wall clock, so that only their sum for each bidder can be known. */
    boolean usesProcessingTime() {
        return name.equals("q12");
    }

    @Override
    public String toString() {
        return name;
    }

    private static List<String> sections(String dialect) {
        try (InputStream script = Objects.requireNonNull(Query.class.getResourceAsStream(dialect + ".sql"))) {
            return List.of(HEADING.split(new String(script.readAllBytes(), UTF_8)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
