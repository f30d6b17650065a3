package io.fluxstreams.sql.server.internal.config;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.sql.internal.catalog.SourceDefinitions;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.session.Secrets;
import io.fluxstreams.sql.internal.syntax.Spelling;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The properties and variables of one request. Only the listed properties can be set, so no request can name a broker, a
 * credential, a path or a class. One thread uses an instance.
 */
public final class RequestProperties {
    public static final String OFFSET_RESET = "auto.offset.reset";
    public static final String FAIL_ON_BAD_RECORD = "ksql.fail.on.deserialization.error";
    public static final String RESUME_TOKEN = "flux.resume.token";

    private static final int MOST = 1_000;
    private static final Set<String> PLANNING = Set.of(
            SourceDefinitions.KEY_FORMAT,
            SourceDefinitions.VALUE_FORMAT,
            SourceDefinitions.WRAP,
            SourceDefinitions.TOPIC_PREFIX);
    private static final Set<String> RUNNING = Set.of(OFFSET_RESET, FAIL_ON_BAD_RECORD, RESUME_TOKEN);

    /** Scripts for ksqlDB often set these. */
    private static final Pattern HARMLESS = Pattern.compile("ksql\\.query\\.(pull|push)\\.[a-z0-9.]+"
            + "|cache\\.max\\.bytes\\.buffering|statestore\\.cache\\.max\\.bytes|commit\\.interval\\.ms"
            + "|processing\\.guarantee|num\\.stream\\.threads|max\\.task\\.idle\\.ms|ksql\\.suppress\\.enabled");

    private final Map<String, String> defaults;
    private final Map<String, String> given = new TreeMap<>();
    private final Map<String, String> variables = new TreeMap<>();
    private final List<String> warnings = new ArrayList<>();

    RequestProperties(Map<String, String> defaults) {
        this.defaults = defaults;
    }

    /** Whether the planner reads a property, so that the catalog must keep its value with each statement. */
    static boolean isPlanning(String name) {
        return PLANNING.contains(name) || (name.matches("(ksql\\.functions|sql)\\.[\\w.]+") && !Secrets.isSecret(name));
    }

    /** The name without the prefixes that ksqlDB allows before a setting of Kafka Streams. */
    static String plain(String name) {
        return name.replaceFirst("^(ksql\\.streams\\.)?(consumer\\.(?=auto\\.offset\\.reset))?", "");
    }

    /** Refuses a name that a request cannot set. */
    public static void requireSettable(String typed) {
        String name = plain(typed);
        if (!isPlanning(name)
                && !RUNNING.contains(name)
                && !HARMLESS.matcher(name).matches()) {
            throw new Refusal(
                    Refusal.BAD_REQUEST,
                    "A request cannot set " + Problem.quote(typed) + "."
                            + Spelling.nearest(
                                            name,
                                            Stream.concat(PLANNING.stream(), RUNNING.stream())
                                                    .toList())
                                    .map(near -> " Did you mean '" + near + "'?")
                                    .orElse(" Give it in the server's configuration."));
        }
    }

    /** As SET, or with null as UNSET. */
    public void set(String typed, @Nullable String value) {
        requireSettable(typed);
        String name = plain(typed);
        if (value == null) {
            given.remove(name);
        } else if (HARMLESS.matcher(name).matches()) {
            warnings.add("The property '" + name + "' has no effect in a request.");
        } else {
            put(given, name, checked(name, value));
        }
    }

    /** As DEFINE, or with null as UNDEFINE. */
    public void define(String name, @Nullable String value) {
        put(variables, name.toUpperCase(Locale.ROOT), value);
    }

    public Map<String, String> variables() {
        return Collections.unmodifiableMap(variables);
    }

    /** What the request itself has set. */
    public Map<String, String> given() {
        return Collections.unmodifiableMap(given);
    }

    /** The request's value, or else the server's. */
    public @Nullable String get(String name) {
        return given.getOrDefault(name, defaults.get(name));
    }

    /** The properties that the planner reads. */
    public Map<String, String> planning() {
        Map<String, String> all = new TreeMap<>(defaults);
        all.putAll(given);
        all.keySet().removeIf(name -> !isPlanning(name));
        return all;
    }

    public boolean failsOnBadRecord() {
        return "true".equals(get(FAIL_ON_BAD_RECORD));
    }

    /** The warnings since the last call. */
    public List<String> takeWarnings() {
        List<String> taken = List.copyOf(warnings);
        warnings.clear();
        return taken;
    }

    static String checked(String name, String value) {
        List<String> legal = switch (name) {
            case OFFSET_RESET -> List.of("earliest", "latest");
            case FAIL_ON_BAD_RECORD -> List.of("true", "false");
            case Context.SEMANTICS -> List.of("ksql", "standard");
            default -> List.of();
        };
        String word = value.strip().toLowerCase(Locale.ROOT);
        if (!legal.isEmpty() && !legal.contains(word)) {
            throw new Refusal(
                    Refusal.BAD_REQUEST,
                    name + " is " + String.join(" or ", legal) + ", not " + Problem.quote(value) + ".");
        }
        return legal.isEmpty() ? value : word;
    }

    private static void put(Map<String, String> map, String name, @Nullable String value) {
        map.compute(name, (unused, old) -> value);
        if (map.size() > MOST) {
            throw new Refusal(Refusal.TOO_LARGE, "A request can have " + MOST + " properties, and as many variables.");
        }
    }
}
