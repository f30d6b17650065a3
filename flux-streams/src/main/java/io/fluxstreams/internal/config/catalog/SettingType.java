package io.fluxstreams.internal.config.catalog;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.state.RocksOptions;
import java.net.URI;
import java.nio.file.FileSystemNotFoundException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The legal values of a setting.
 *
 * @param legal completes the words "must be ..." in an error message
 * @param parser throws {@link IllegalArgumentException} for an illegal value
 */
public record SettingType<T>(String legal, Function<Object, T> parser) {
    /** A refusal whose message says more than {@link #legal} can. */
    static final class ExplainedException extends IllegalArgumentException {
        private static final long serialVersionUID = 1L;

        ExplainedException(IllegalArgumentException cause) {
            super(cause.getMessage(), cause);
        }
    }

    /** Longer durations are cut to a century, so that adding one to a clock in nanoseconds cannot overflow. */
    private static final long MAX_MILLIS = Duration.ofDays(36_500).toMillis();

    private static final Pattern ADDRESS =
            Pattern.compile("(?:[A-Za-z_]+://)?(?:\\[[0-9a-zA-Z:.%]+]|[0-9a-zA-Z._-]+):([0-9]{1,5})");

    static final SettingType<String> TEXT = new SettingType<>("any text", Object::toString);
    static final SettingType<Path> PATH =
            new SettingType<>("a directory", value -> value instanceof Path path ? path : Path.of(value.toString()));
    static final SettingType<Path> PATH_OR_URI = new SettingType<>(
            "a directory, or the URI of one in a file system that is installed and open", SettingType::pathOrUri);
    static final SettingType<String> NAME = new SettingType<>(
            "1 to 249 of the characters a-z, A-Z, 0-9, '.', '_' and '-'",
            value -> require(value.toString(), value.toString().matches("(?!\\.\\.?$)[a-zA-Z0-9._-]{1,249}")));
    static final SettingType<Set<String>> NAMES = new SettingType<>(
            "names of topics, separated by commas",
            value -> items(value).map(NAME::parse).collect(Collectors.toUnmodifiableSet()));
    static final SettingType<String> FAILURES = new SettingType<>(
            "phases, such as call, or the full names of exception classes, with commas between them", value -> {
                String text = value instanceof List<?> list
                        ? list.stream().map(Object::toString).collect(Collectors.joining(","))
                        : value.toString();
                RetryRules.addTo(ErrorPolicy.fail(), text);
                return text;
            });
    static final SettingType<String> ROCKSDB_OPTIONS =
            new SettingType<>("pairs of NAME=VALUE, separated by semicolons", value -> {
                try {
                    return RocksOptions.of(value.toString()).toString();
                } catch (IllegalArgumentException e) {
                    throw new ExplainedException(e);
                }
            });
    static final SettingType<String> HOST_PORT = new SettingType<>("HOST:PORT", value -> address(value.toString()));
    static final SettingType<String> HOST_PORTS =
            new SettingType<>("one or more HOST:PORT, separated by commas", SettingType::addresses);
    static final SettingType<Integer> REPLICAS =
            new SettingType<>("from 1 to 32767, or -1 for the brokers' default", value -> {
                int replicas = (int) parseLong(value, -1, Short.MAX_VALUE);
                return require(replicas, replicas != 0);
            });

    static final SettingType<Double> PROBABILITY = new SettingType<>("a number from 0 to 1", value -> {
        double share = Double.parseDouble(value.toString());
        return require(share, share >= 0 && share <= 1);
    });

    T parse(Object value) {
        return parser.apply(value);
    }

    static SettingType<Integer> count(int min, int max) {
        return new SettingType<>(
                "a whole number from " + min + " to " + max, value -> (int) parseLong(value, min, max));
    }

    static SettingType<Long> amount(String unit, long min) {
        return new SettingType<>(
                "a whole number of " + unit + ", at least " + min, v -> parseLong(v, min, Long.MAX_VALUE));
    }

    static SettingType<Duration> millis(long min) {
        return new SettingType<>("a whole number of milliseconds, at least " + min, value -> {
            Object millis = value instanceof Duration duration ? (Object) duration.toMillis() : value;
            return Duration.ofMillis(Math.min(MAX_MILLIS, parseLong(millis, min, Long.MAX_VALUE)));
        });
    }

    static SettingType<String> oneOf(String... words) {
        return new SettingType<>("one of " + String.join(", ", words), value -> {
            String word = value.toString().toLowerCase(Locale.ROOT).replace('-', '_');
            return require(word, List.of(words).contains(word));
        });
    }

    static SettingType<Set<String>> anyOf(Set<String> words) {
        return new SettingType<>("any of " + String.join(", ", words) + ", separated by commas", value -> {
            Set<String> chosen = items(value).collect(Collectors.toCollection(TreeSet::new));
            return require(Collections.unmodifiableSet(chosen), words.containsAll(chosen));
        });
    }

    /** The items of a collection, or of a text with commas. */
    private static Stream<String> items(Object value) {
        String text = value instanceof Collection<?> items
                ? items.stream().map(String::valueOf).collect(Collectors.joining(","))
                : value.toString();
        return Arrays.stream(text.split(",", -1)).map(SettingText::trim).filter(item -> !item.isEmpty());
    }

    /** A scheme has at least two letters, which tells it from a drive. */
    private static Path pathOrUri(Object value) {
        if (value instanceof Path || !value.toString().matches("[a-zA-Z][a-zA-Z0-9+.-]+:.*")) {
            return PATH.parse(value);
        }
        try {
            return Path.of(URI.create(value.toString()));
        } catch (FileSystemNotFoundException e) {
            throw new IllegalArgumentException(e);
        }
    }

    private static long parseLong(Object value, long min, long max) {
        long number = Long.parseLong(value.toString());
        return require(number, min <= number && number <= max);
    }

    private static String addresses(Object value) {
        String joined = items(value).map(SettingType::address).collect(Collectors.joining(","));
        return require(joined, !joined.isEmpty());
    }

    private static String address(String text) {
        Matcher matcher = ADDRESS.matcher(text);
        return require(text, matcher.matches() && Integer.parseInt(matcher.group(1)) <= 65_535);
    }

    private static <T> T require(T value, boolean legal) {
        if (!legal) {
            throw new IllegalArgumentException();
        }
        return value;
    }
}
