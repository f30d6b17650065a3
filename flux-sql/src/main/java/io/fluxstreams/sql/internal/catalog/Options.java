package io.fluxstreams.sql.internal.catalog;

import io.fluxstreams.sql.internal.serde.FormatRegistry;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.syntax.Statement;
import java.math.BigInteger;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The entries of a statement's WITH, by name. */
public final class Options {
    private static final Set<String> GENERAL = Set.of(
            "KAFKA_TOPIC",
            "PARTITIONS",
            "REPLICAS",
            "RETENTION_MS",
            "CLEANUP_POLICY",
            "FORMAT",
            "KEY_FORMAT",
            "VALUE_FORMAT",
            "WRAP_SINGLE_VALUE",
            "TIMESTAMP",
            "TIMESTAMP_FORMAT");

    private final Map<String, Statement.Option> entries = new LinkedHashMap<>();
    private final Function<Expression, @Nullable Object> constants;
    private final Span statement;

    /** The function gives the value of a literal or a parameter, and null for anything else. */
    public Options(List<Statement.Option> given, Function<Expression, @Nullable Object> constants, Span statement) {
        this.constants = constants;
        this.statement = statement;
        for (Statement.Option option : given) {
            if (entries.put(option.name().text(), option) != null) {
                throw option.name().at().error(option.name() + " is given twice.");
            }
        }
    }

    /** Refuses all options but these. */
    public void allowOnly(Set<String> names) {
        entries.forEach((name, option) -> {
            if (!names.contains(name)) {
                throw option.name().unknown("This statement has no option " + option.name() + ".", names);
            }
        });
    }

    /** Refuses all options but those of CREATE, those that some format takes, and these. */
    void allowGeneralAnd(FormatRegistry formats, String... more) {
        Set<String> names = new HashSet<>(GENERAL);
        names.addAll(List.of(more));
        for (String format : formats.names()) {
            formats.get(format).options().forEach(option -> names.addAll(List.of("KEY_" + option, "VALUE_" + option)));
        }
        allowOnly(names);
    }

    public boolean has(String name) {
        return entries.containsKey(name);
    }

    /** The place of the first of these options that is given, or else of the statement. */
    public Span at(String... names) {
        return Stream.of(names)
                .filter(this::has)
                .map(name -> Objects.requireNonNull(entries.get(name)).name().at())
                .findFirst()
                .orElse(statement);
    }

    public @Nullable String text(String name) {
        Statement.Option option = entries.get(name);
        if (option == null) {
            return null;
        }
        Object value = constants.apply(option.value());
        if (value == null) {
            throw option.value().at().error(name + " needs a number, true, false or text in single quotes.");
        }
        return value.toString();
    }

    public @Nullable Long number(String name, long least, long most) {
        String text = text(name);
        if (text == null) {
            return null;
        }
        BigInteger number = text.matches("-?[0-9]{1,19}") ? new BigInteger(text) : null;
        if (number == null
                || number.bitLength() >= Long.SIZE
                || number.longValue() < least
                || number.longValue() > most) {
            throw at(name).error(name + " must be a whole number from " + least + " to " + most + ".");
        }
        return number.longValue();
    }

    @Nullable
    Boolean flag(String name) {
        String text = text(name);
        if (text != null && !text.equalsIgnoreCase("true") && !text.equalsIgnoreCase("false")) {
            throw at(name).error(name + " must be true or false.");
        }
        return text == null ? null : Boolean.valueOf(text);
    }

    /** The options for the format of keys or values, without their prefix. */
    Map<String, String> ofFormat(String prefix) {
        Map<String, String> options = new TreeMap<>();
        for (String name : entries.keySet()) {
            if (name.startsWith(prefix) && !GENERAL.contains(name)) {
                options.put(name.substring(prefix.length()), Objects.requireNonNull(text(name)));
            }
        }
        return options;
    }
}
