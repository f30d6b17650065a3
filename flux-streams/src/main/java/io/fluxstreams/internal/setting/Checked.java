package io.fluxstreams.internal.setting;

import io.fluxstreams.error.FluxStreamsException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.config.ConfigDef;

/** Settings that have been tidied and found legal, without the ignored ones. Immutable once made. */
public final class Checked {
    private static final String OLD_CACHE_NAME = "cache.max.bytes.buffering";
    private static final String STRAY_LINE = "A word with no value is ignored, and not shown in case it is part of a"
            + " secret. In a file, end a line with a backslash to continue its value on the next.";

    private final Map<String, Object> values = new TreeMap<>();
    private final List<String> warnings = new ArrayList<>();
    private final List<String> problems = new ArrayList<>();

    /** @throws FluxStreamsException with every problem found */
    public Checked(Map<String, Object> given) {
        Map<String, Object> rest = new TreeMap<>(given);
        rest.replaceAll((name, value) -> value instanceof String text ? Text.trim(text) : value);
        takeOwn(rest, OLD_CACHE_NAME, Catalog.CACHE_BYTES);
        Catalog.all().forEach((name, setting) -> takeOwn(rest, name, setting));
        Catalog.ALIASES.forEach((name, setting) -> takeOwn(rest, name, setting));
        rest.forEach(this::takeOther);
        for (Setting<?> required : List.of(Catalog.APPLICATION_ID, Catalog.BOOTSTRAP_SERVERS)) {
            if (Text.trim(given.getOrDefault(required.name(), "").toString()).isEmpty()) {
                problems.add(required.name() + " is missing. It must be "
                        + required.type().legal() + ".");
            }
        }
        checkDeadLetters();
        if (!problems.isEmpty()) {
            throw new FluxStreamsException(
                    problems.size() == 1
                            ? "The setting " + problems.get(0)
                            : problems.size() + " settings are wrong:\n  " + String.join("\n  ", problems));
        }
    }

    /** A name as it is kept. */
    public static String name(String typed) {
        return Text.trim(typed);
    }

    public Map<String, Object> values() {
        return Collections.unmodifiableMap(values);
    }

    public List<String> warnings() {
        return Collections.unmodifiableList(warnings);
    }

    /** Shows only values that are known not to be secret, which a plug-in's never are. */
    @Override
    public String toString() {
        return values.entrySet().stream()
                .map(entry -> entry.getKey() + "=" + (isOpen(entry.getKey()) ? entry.getValue() : "[hidden]"))
                .collect(Collectors.joining(", ", "{", "}"));
    }

    private static boolean isOpen(String name) {
        return Catalog.all().containsKey(name)
                || name.startsWith(Scope.TOPIC.prefix)
                || Scope.clientKey(name)
                        .filter(key -> key.type != ConfigDef.Type.PASSWORD)
                        .isPresent();
    }

    private void takeOwn(Map<String, Object> rest, String name, Setting<?> setting) {
        Object value = rest.remove(name);
        if (value == null || value.equals("")) {
            return;
        }
        try {
            Object parsed = setting.type().parse(value);
            values.put(setting.name(), parsed instanceof Duration time ? (Object) time.toMillis() : parsed);
        } catch (IllegalArgumentException | ArithmeticException e) {
            // An address with an @ in it may hold a password.
            String shown = value.toString().contains("@") ? "has a wrong value" : "is " + Text.quote(value);
            problems.add(name + " " + shown + ", but must be " + setting.type().legal() + ".");
        }
    }

    private void takeOther(String name, Object value) {
        String reason = name.startsWith("client.tag.")
                ? Ignored.reasons().get("rack.aware.assignment.tags")
                : Ignored.reasons().get(name);
        Optional<ConfigDef.ConfigKey> key = Scope.clientKey(name);
        if (reason != null) {
            warnings.add("The setting " + name + " is ignored: " + reason + ".");
        } else if (key.isPresent() && Guards.OVERRULED.contains(key.get().name)) {
            warnings.add("The setting " + name + " is ignored: Flux Streams makes it for its own clients.");
        } else if (key.isPresent()) {
            try {
                guard(name, ClientValues.check(key.get(), value));
            } catch (IllegalArgumentException e) {
                problems.add(name + " " + e.getMessage());
            }
        } else if (name.startsWith(Scope.TOPIC.prefix)) {
            guard(name, value);
        } else {
            takeUnknown(name, value);
        }
    }

    private void guard(String name, Object value) {
        Guards.objection(name, value, values)
                .ifPresentOrElse(
                        reason -> problems.add(
                                name + " cannot be " + Text.quote(value) + ", because " + reason + ". Remove it."),
                        () -> values.put(name, value));
    }

    /** Plug-ins have settings of their own, so only a bare name that is close to a known one counts as a mistake. */
    private void takeUnknown(String name, Object value) {
        Optional<Scope> scope = Scope.of(name);
        Optional<String> nearest = scope.isPresent()
                ? Text.nearest(Scope.bare(name), scope.get().keys().keySet()).map(scope.get().prefix::concat)
                : Text.nearest(name, knownNames());
        if (nearest.isEmpty() && !name.contains(".") && value.toString().matches("=*")) {
            // In a file, each line of a private key that lacks its backslashes reads as such a name.
            if (!warnings.contains(STRAY_LINE)) {
                warnings.add(STRAY_LINE);
            }
            return;
        }
        String hint = nearest.map(match -> " Did you mean " + match + "?").orElse("");
        if (scope.isEmpty() && nearest.isPresent()) {
            problems.add(Text.quote(name) + " is unknown." + hint
                    + " If a plug-in needs it, prefix it with consumer., producer. or admin.");
            return;
        }
        if (!name.startsWith("config.providers.")) {
            warnings.add("The setting " + Text.quote(name) + " is unknown, and is passed to the Kafka clients for"
                    + " their plug-ins." + hint);
        }
        values.put(name, value);
    }

    private static Set<String> knownNames() {
        Set<String> names = new HashSet<>(Catalog.all().keySet());
        names.add(OLD_CACHE_NAME);
        names.addAll(Ignored.reasons().keySet());
        for (Scope scope : Scope.values()) {
            names.addAll(scope.keys().keySet());
            scope.keys().keySet().forEach(key -> names.add(scope.prefix + key));
        }
        return names;
    }

    private void checkDeadLetters() {
        String topic = Catalog.DEAD_LETTER_TOPIC.name();
        boolean wanted = Catalog.ERROR_POLICY.get(values).equals("dead_letter");
        if (wanted && !values.containsKey(topic)) {
            problems.add("error.policy is dead_letter, which needs a topic. Name one in " + topic + ".");
        } else if (!wanted && values.containsKey(topic)) {
            warnings.add("The setting " + topic + " is ignored unless error.policy is dead_letter.");
        }
    }
}
