package io.fluxstreams.sql.internal.function;

import io.fluxstreams.sql.type.Row;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the work of a function that takes a lambda, together with everything that the lambda calls. Each function
 * bounds its own result, but lambdas within lambdas multiply those bounds. Work is counted rather than timed, so that a
 * record gives the same result each time it is processed.
 */
public final class WorkBudget {
    /** The most steps. One is an element or a few characters that a function gave; a lambda's evaluation is several. */
    public static final long MAX_STEPS = 20_000_000;

    private static final int LAMBDA_STEPS = 4;
    private static final int CHARACTERS_PER_STEP = 4;
    private static final ThreadLocal<WorkBudget> CURRENT = ThreadLocal.withInitial(WorkBudget::new);

    private int depth;
    private long spent;

    private WorkBudget() {}

    static @Nullable Object within(Supplier<@Nullable Object> call) {
        WorkBudget budget = CURRENT.get();
        if (budget.depth++ == 0) {
            budget.spent = 0;
        }
        try {
            return call.get();
        } finally {
            budget.depth--;
        }
    }

    /** Counts steps if a lambda is being evaluated. Once the budget is spent, every enclosing lambda fails too. */
    public static void charge(long steps) {
        CURRENT.get().spend(steps);
    }

    static @Nullable Object chargeFor(@Nullable Object result) {
        WorkBudget budget = CURRENT.get();
        if (budget.depth > 0) {
            budget.spendOn(result);
        }
        return result;
    }

    static @Nullable Object chargeForLambda(@Nullable Object result) {
        charge(LAMBDA_STEPS);
        return chargeFor(result);
    }

    private void spendOn(@Nullable Object value) {
        spend(1
                + (value instanceof String text ? text.length() : value instanceof Bytes bytes ? bytes.get().length : 0)
                        / CHARACTERS_PER_STEP);
        if (value instanceof List<?> list) {
            list.forEach(this::spendOn);
        } else if (value instanceof Map<?, ?> map) {
            map.keySet().forEach(this::spendOn);
            map.values().forEach(this::spendOn);
        } else if (value instanceof Row row) {
            row.values().forEach(this::spendOn);
        }
    }

    private void spend(long steps) {
        spent += steps;
        if (depth > 0 && spent > MAX_STEPS) {
            throw new IllegalArgumentException(
                    "The lambdas of this call took more than the limit of " + MAX_STEPS + " steps.");
        }
    }
}
