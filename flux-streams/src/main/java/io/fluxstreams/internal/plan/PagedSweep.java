package io.fluxstreams.internal.plan;

import java.util.function.BooleanSupplier;

/**
 * Runs work of any size, such as closing every window that is due, without making one epoch of it. The first page of
 * steps runs at once. The rest is {@linkplain OperatorContext#defer deferred}, and an epoch may be sealed after any
 * step. So what is left to do must follow from the stores, and the owner calls {@link #runLater} when its task starts.
 */
public final class PagedSweep {
    private static final int FIRST_PAGE = 64;

    private final OperatorContext context;
    private final BooleanSupplier step;
    private boolean deferred;

    /** The step does a bounded piece of the work, and returns false if none was left. */
    public PagedSweep(OperatorContext context, BooleanSupplier step) {
        this.context = context;
        this.step = step;
    }

    /** Runs the first page now and defers the rest. Does nothing while earlier work is still deferred. */
    public void run() {
        for (int i = 0; i < FIRST_PAGE; i++) {
            if (deferred || !step.getAsBoolean()) {
                return;
            }
        }
        runLater();
    }

    /** Defers all the work. This is for callers that must not forward, as while a task starts or seals. */
    public void runLater() {
        if (!deferred) {
            deferred = true;
            context.defer(() -> deferred = step.getAsBoolean());
        }
    }
}
