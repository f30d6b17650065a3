package io.fluxstreams.sql.internal.expression;

import io.fluxstreams.record.Origin;
import io.fluxstreams.sql.error.StatementException;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.window.Windowed;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts and logs one query's failing expressions. */
public final class Failures {
    private static final Logger LOG = LoggerFactory.getLogger("io.fluxstreams.sql.expressions");
    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final int LONGEST_QUOTE = 300;

    private final String query;
    private final @Nullable MeterRegistry meters;
    private final AtomicLong dropLogged = neverLogged();

    /** Without a registry, a failure is thrown as a mistake in the statement, as for INSERT VALUES. */
    public Failures(String query, @Nullable MeterRegistry meters) {
        this.query = query;
        this.meters = meters;
    }

    /** The expression, giving null where it would throw. Each place is logged at most once in ten seconds. */
    public Compiled guard(Compiled expression) {
        Evaluator inner = expression.evaluator();
        return inner instanceof Evaluator.Constant
                        || inner instanceof Evaluator.Column
                        || inner instanceof Guard
                        || inner instanceof Constructor
                ? expression
                : new Compiled(expression.type(), new Guard(inner, expression.at()), expression.at());
    }

    /** Reports a record that is dropped because the option at this place finds no time in it. */
    public void dropped(Span at, RuntimeException failure, @Nullable Origin origin) {
        report(at, "dropped the record", failure, origin, dropLogged);
    }

    private void report(Span at, String outcome, RuntimeException failure, @Nullable Object origin, AtomicLong logged) {
        String cause = failure.getMessage() == null ? failure.toString() : failure.getMessage();
        if (meters == null) {
            throw failure instanceof StatementException located ? located : at.error(cause);
        }
        meters.counter("flux.sql.expression.failures", "query", query).increment();
        long now = System.nanoTime();
        long last = logged.get();
        if (now - last >= QUIET_NANOS && logged.compareAndSet(last, now)) {
            LOG.warn(
                    "In query {}, {} on line {} failed{} and {}: {}",
                    line(query),
                    line(at.text()),
                    at.line(),
                    origin == null ? "" : " for " + line(describe(origin)),
                    outcome,
                    line(cause));
        }
    }

    private static String describe(Object origin) {
        if (origin instanceof Origin record) {
            return record.topic() + "-" + record.partition() + " at offset " + record.offset();
        } else if (origin instanceof Windowed<?> windowed) {
            return describe(windowed.key()) + " in the window from "
                    + windowed.window().start();
        }
        return "the row with the key " + Casts.toText(origin instanceof Row key ? key.values() : origin);
    }

    private static AtomicLong neverLogged() {
        return new AtomicLong(System.nanoTime() - QUIET_NANOS);
    }

    private static String line(String text) {
        return (text.length() > LONGEST_QUOTE ? text.substring(0, LONGEST_QUOTE) + "..." : text)
                .replaceAll("[\\s\\p{Cc}\\p{Zl}\\p{Zp}]+", " ");
    }

    private final class Guard implements Evaluator {
        private final Evaluator inner;
        private final Span at;
        private final AtomicLong logged = neverLogged();

        Guard(Evaluator inner, Span at) {
            this.inner = inner;
            this.at = at;
        }

        @Override
        public @Nullable Object evaluate(Frame frame) {
            try {
                return inner.evaluate(frame);
            } catch (RuntimeException e) {
                report(at, "gave null", e, frame.origin, logged);
                return null;
            }
        }
    }
}
