package io.fluxstreams.error;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of a record that fails in reading, timestamp extraction, user code, an asynchronous call or writing.
 * Immutable.
 *
 * <pre>{@code
 * ErrorPolicy.deadLetter("shop-dead").when(SQLException.class, ErrorPolicy.retry())
 * }</pre>
 *
 * <p>Under {@link #skip} and {@link #deadLetter}, a failure ends the record's way at the operator that failed. What it
 * did before, in state, output and other branches, stays and is committed.
 */
public final class ErrorPolicy {
    private enum Action {
        FAIL,
        SKIP,
        DEAD_LETTER,
        RETRY
    }

    private record Rule(String condition, BiPredicate<Phase, Throwable> test, ErrorPolicy policy) {}

    private record Backoff(Duration first, Duration longest) {}

    private static final ErrorPolicy FAIL = new ErrorPolicy(Action.FAIL, null, null, List.of());
    private static final ErrorPolicy SKIP = new ErrorPolicy(Action.SKIP, null, null, List.of());

    private final Action action;
    private final @Nullable String topic;
    private final @Nullable Backoff backoff;
    private final List<Rule> rules;

    private ErrorPolicy(Action action, @Nullable String topic, @Nullable Backoff backoff, List<Rule> rules) {
        this.action = action;
        this.topic = topic;
        this.backoff = backoff;
        this.rules = rules;
    }

    /** Stops the application, leaving the record uncommitted. This is the default. */
    public static ErrorPolicy fail() {
        return FAIL;
    }

    /** Logs and counts the record, and goes on. */
    public static ErrorPolicy skip() {
        return SKIP;
    }

    /** Writes the record's original bytes to a topic, with the cause and origin in headers, and goes on. */
    public static ErrorPolicy deadLetter(String topic) {
        return new ErrorPolicy(Action.DEAD_LETTER, Objects.requireNonNull(topic, "topic"), null, List.of());
    }

    /** As {@link #retry(Duration, Duration)}, from 100 milliseconds up to 30 seconds. */
    public static ErrorPolicy retry() {
        return retry(Duration.ofMillis(100), Duration.ofSeconds(30));
    }

    /**
     * Commits the records before the one that failed, and tries that one again until it passes. Its partition waits
     * meanwhile, and the others go on. The delay doubles with each attempt.
     *
     * <p>State and topics see the record once. What the task has done to other systems since its last commit can be
     * done again, as after a crash.
     */
    public static ErrorPolicy retry(Duration firstDelay, Duration longestDelay) {
        if (firstDelay.compareTo(Duration.ofMillis(1)) < 0
                || longestDelay.compareTo(firstDelay) < 0
                || longestDelay.compareTo(Duration.ofDays(1)) > 0) {
            throw new IllegalArgumentException("The delays must rise from a millisecond or more to a day or less, not"
                    + " from " + firstDelay + " to " + longestDelay);
        }
        return new ErrorPolicy(Action.RETRY, null, new Backoff(firstDelay, longestDelay), List.of());
    }

    /** This policy, except that another decides the failures of one phase. The first rule that matches applies. */
    public ErrorPolicy when(Phase phase, ErrorPolicy policy) {
        return with(new Rule(phase.toString(), (failed, cause) -> failed == phase, policy));
    }

    /**
     * This policy, except that another decides when the exception, or any of its causes, is of a type. The first rule
     * that matches applies.
     */
    public ErrorPolicy when(Class<? extends Exception> type, ErrorPolicy policy) {
        return with(new Rule(type.getName(), (phase, cause) -> isCausedBy(type, cause), policy));
    }

    /** The policy, without rules, that decides a failure. */
    public ErrorPolicy resolve(Phase phase, Throwable cause) {
        for (Rule rule : rules) {
            if (rule.test().test(phase, cause)) {
                return rule.policy().resolve(phase, cause);
            }
        }
        return rules.isEmpty() ? this : new ErrorPolicy(action, topic, backoff, List.of());
    }

    /** Whether a failed record that matches no rule stops the application. */
    public boolean isFatal() {
        return action == Action.FAIL;
    }

    /** The dead-letter topic for a failed record that matches no rule, if there is one. */
    public @Nullable String deadLetterTopic() {
        return topic;
    }

    /** Every topic that this policy or one of its rules writes dead letters to. */
    public Set<String> allDeadLetterTopics() {
        Set<String> topics = new TreeSet<>(topic == null ? Set.of() : Set.of(topic));
        rules.forEach(rule -> topics.addAll(rule.policy().allDeadLetterTopics()));
        return Collections.unmodifiableSet(topics);
    }

    /** How long a record that matches no rule waits after failing this many times; null if it is not retried. */
    public @Nullable Duration retryDelay(int failures) {
        if (backoff == null) {
            return null;
        }
        Duration delay = backoff.first().multipliedBy(1L << Math.max(0, Math.min(failures - 1, 30)));
        return delay.compareTo(backoff.longest()) < 0 ? delay : backoff.longest();
    }

    @Override
    public String toString() {
        String otherwise = topic == null ? action.name().toLowerCase(Locale.ROOT) : "dead-letter to " + topic;
        return rules.isEmpty()
                ? otherwise
                : rules.stream()
                        .map(rule -> rule.condition() + ": " + rule.policy())
                        .collect(Collectors.joining(", ", "(", ", otherwise " + otherwise + ")"));
    }

    private ErrorPolicy with(Rule rule) {
        Objects.requireNonNull(rule.policy(), "policy");
        return new ErrorPolicy(
                action,
                topic,
                backoff,
                Stream.concat(rules.stream(), Stream.of(rule)).toList());
    }

    private static boolean isCausedBy(Class<?> type, Throwable failure) {
        // Limited, because causes can form a cycle.
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(100)
                .anyMatch(type::isInstance);
    }
}
