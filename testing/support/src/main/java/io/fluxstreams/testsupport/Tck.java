package io.fluxstreams.testsupport;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.opentest4j.TestAbortedException;
import org.reactivestreams.Publisher;
import org.reactivestreams.tck.PublisherVerification;
import org.reactivestreams.tck.TestEnvironment;
import org.testng.SkipException;

/**
 * Runs the Reactive Streams TCK, which is written for TestNG, as the result of a JUnit {@code @TestFactory}. The module
 * needs {@code reactive-streams-tck} as a test dependency.
 */
public final class Tck {
    private static final long SIGNAL_MILLIS = 20_000;
    private static final long SILENCE_MILLIS = 20;
    private static final long POLL_MILLIS = 10;
    private static final long GARBAGE_MILLIS = 500;

    private Tck() {}

    /**
     * Returns a test for each rule that the TCK can check of a publisher.
     *
     * @param maxElements the most elements to ask for; rules that need more are reported as skipped
     * @param ofLength makes a publisher that emits exactly so many elements and completes
     * @param failed makes a publisher that signals an error without any demand
     */
    public static <T> Stream<DynamicTest> publisher(
            long maxElements, LongFunction<Publisher<T>> ofLength, Supplier<Publisher<T>> failed) {
        TestEnvironment environment = new TestEnvironment(SIGNAL_MILLIS, SILENCE_MILLIS, POLL_MILLIS);
        PublisherVerification<T> verification = new PublisherVerification<>(environment, GARBAGE_MILLIS) {
            @Override
            public Publisher<T> createPublisher(long elements) {
                return ofLength.apply(elements);
            }

            @Override
            public Publisher<T> createFailedPublisher() {
                return failed.get();
            }

            @Override
            public long maxElementsFromPublisher() {
                return maxElements;
            }
        };
        return Arrays.stream(PublisherVerification.class.getMethods())
                .filter(rule -> rule.getName().matches("(required|stochastic|optional)_.*"))
                .sorted(Comparator.comparing(Method::getName))
                .map(rule -> DynamicTest.dynamicTest(rule.getName(), () -> check(verification, rule)));
    }

    private static void check(PublisherVerification<?> verification, Method rule) throws Throwable {
        verification.setUp();
        try {
            rule.invoke(verification);
        } catch (InvocationTargetException e) {
            Throwable cause = e.getTargetException();
            throw cause instanceof SkipException ? new TestAbortedException(String.valueOf(cause.getMessage())) : cause;
        }
    }
}
