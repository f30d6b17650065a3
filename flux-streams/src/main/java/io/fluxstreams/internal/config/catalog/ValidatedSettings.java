package io.fluxstreams.internal.config.catalog;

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

/** Settings that have been normalized and validated, without the ignored ones. Immutable. */
public final class ValidatedSettings {
    private static final String OLD_CACHE_NAME = "cache.max.bytes.buffering";
    private static final String STRAY_WORD_WARNING =
            "A word with no value is ignored, and not shown in case it is part of a"
                    + " secret. In a file, end a line with a backslash to continue its value on the next.";

    private final Map<String, Object> values = new TreeMap<>();
    private final List<String> warnings = new ArrayList<>();
    private final List<String> problems = new ArrayList<>();

    /** @throws FluxStreamsException with every problem found */
    public ValidatedSettings(Map<String, Object> given) {
        Map<String, Object> rest = new TreeMap<>(given);
        rest.replaceAll((name, value) -> value instanceof String text ? SettingText.trim(text) : value);
        addOwn(rest, OLD_CACHE_NAME, SettingCatalog.CACHE_BYTES);
        SettingCatalog.all().forEach((name, setting) -> addOwn(rest, name, setting));
        SettingCatalog.ALIASES.forEach((name, setting) -> addOwn(rest, name, setting));
        rest.forEach(this::addOther);
        for (Setting<?> required : List.of(SettingCatalog.APPLICATION_ID, SettingCatalog.BOOTSTRAP_SERVERS)) {
            if (SettingText.trim(given.getOrDefault(required.name(), "").toString())
                    .isEmpty()) {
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

    public static String normalizeName(String typed) {
        return SettingText.trim(typed);
    }

    public Map<String, Object> values() {
        return Collections.unmodifiableMap(values);
    }

    public List<String> warnings() {
        return Collections.unmodifiableList(warnings);
    }

    /** Hides every value that is not known to be safe, including all those of plug-ins. */
    @Override
    public String toString() {
        return values.entrySet().stream()
                .map(entry -> entry.getKey() + "=" + (isSafeToLog(entry.getKey()) ? entry.getValue() : "[hidden]"))
                .collect(Collectors.joining(", ", "{", "}"));
    }

    private static boolean isSafeToLog(String name) {
        return SettingCatalog.all().containsKey(name)
                || name.startsWith(SettingPrefix.TOPIC.prefix)
                || SettingPrefix.clientKey(name)
                        .filter(key -> key.type != ConfigDef.Type.PASSWORD)
                        .isPresent();
    }

    private void addOwn(Map<String, Object> rest, String name, Setting<?> setting) {
        Object value = rest.remove(name);
        if (value == null || value.equals("")) {
            return;
        }
        try {
            Object parsed = setting.type().parse(value);
            values.put(setting.name(), parsed instanceof Duration time ? (Object) time.toMillis() : parsed);
        } catch (IllegalArgumentException | ArithmeticException e) {
            // An address with an @ in it may hold a password.
            String shown = value.toString().contains("@") ? "has a wrong value" : "is " + SettingText.quote(value);
            problems.add(name + " " + shown + ", but must be " + setting.type().legal() + "."
                    + (e instanceof SettingType.ExplainedException ? " " + e.getMessage() : ""));
        }
    }

    private void addOther(String name, Object value) {
        String reason = name.startsWith("client.tag.")
                ? IgnoredSettings.reasons().get("rack.aware.assignment.tags")
                : IgnoredSettings.reasons().get(name);
        Optional<ConfigDef.ConfigKey> key = SettingPrefix.clientKey(name);
        if (reason != null) {
            warnings.add("The setting " + name + " is ignored: " + reason + ".");
        } else if (key.isPresent() && ProtectedSettings.OVERRIDDEN.contains(key.get().name)) {
            warnings.add("The setting " + name + " is ignored: Flux Streams makes it for its own clients.");
        } else if (key.isPresent()) {
            try {
                addUnlessProtected(name, ClientSettingValidator.check(key.get(), value));
            } catch (IllegalArgumentException e) {
                problems.add(name + " " + e.getMessage());
            }
        } else if (name.startsWith(SettingPrefix.TOPIC.prefix)) {
            addUnlessProtected(name, value);
        } else {
            addUnknown(name, value);
        }
    }

    private void addUnlessProtected(String name, Object value) {
        ProtectedSettings.rejectionReason(name, value, values)
                .ifPresentOrElse(
                        reason -> problems.add(name + " cannot be " + SettingText.quote(value) + ", because " + reason
                                + ". Remove it."),
                        () -> values.put(name, value));
    }

    /** An unknown name may be a plug-in's, so it is an error only if it has no prefix and resembles a known name. */
    private void addUnknown(String name, Object value) {
        Optional<SettingPrefix> prefix = SettingPrefix.of(name);
        Optional<String> nearest = prefix.isPresent()
                ? SettingText.nearest(
                                SettingPrefix.strip(name), prefix.get().keys().keySet())
                        .map(prefix.get().prefix::concat)
                : SettingText.nearest(name, knownNames());
        if (nearest.isEmpty() && !name.contains(".") && value.toString().matches("=*")) {
            // This may be a line of a private key that lacks its continuation backslashes, so do not show it.
            if (!warnings.contains(STRAY_WORD_WARNING)) {
                warnings.add(STRAY_WORD_WARNING);
            }
            return;
        }
        String hint = nearest.map(match -> " Did you mean " + match + "?").orElse("");
        if (prefix.isEmpty() && nearest.isPresent()) {
            problems.add(SettingText.quote(name) + " is unknown." + hint
                    + " If a plug-in needs it, prefix it with consumer., producer. or admin.");
            return;
        }
        if (!name.startsWith("config.providers.")) {
            warnings.add("The setting " + SettingText.quote(name)
                    + " is unknown, and is passed to the Kafka clients for their plug-ins." + hint);
        }
        values.put(name, value);
    }

    private static Set<String> knownNames() {
        Set<String> names = new HashSet<>(SettingCatalog.all().keySet());
        names.add(OLD_CACHE_NAME);
        names.addAll(IgnoredSettings.reasons().keySet());
        for (SettingPrefix prefix : SettingPrefix.values()) {
            names.addAll(prefix.keys().keySet());
            prefix.keys().keySet().forEach(key -> names.add(prefix.prefix + key));
        }
        return names;
    }

    private void checkDeadLetters() {
        String topic = SettingCatalog.DEAD_LETTER_TOPIC.name();
        boolean wanted = SettingCatalog.ERROR_POLICY.get(values).equals("dead_letter");
        if (wanted && !values.containsKey(topic)) {
            problems.add("error.policy is dead_letter, which needs a topic. Name one in " + topic + ".");
        } else if (!wanted && values.containsKey(topic)) {
            warnings.add("The setting " + topic + " is ignored unless error.policy is dead_letter.");
        }
    }
}
