package io.fluxstreams.internal.operator;

import io.fluxstreams.internal.plan.OperatorContext;
import java.util.function.BooleanSupplier;

/** Works off whatever is due: one page at once, and the rest as deferred work, between whose pages epochs can commit. */
public final class PagedSweep {
    private static final int PAGE = 64;

    private final OperatorContext context;
    private final BooleanSupplier step;
    private boolean deferred;

    /** The step handles one due item, and gives false if there is none. */
    public PagedSweep(OperatorContext context, BooleanSupplier step) {
        this.context = context;
        this.step = step;
    }

    public void run() {
        if (!deferred && page()) {
            resume();
        }
    }

    /** Leaves all the work for later, as when a task starts and its other operators have not yet. */
    public void resume() {
        if (!deferred) {
            deferred = true;
            context.defer(() -> deferred = page());
        }
    }

    private boolean page() {
        for (int i = 0; i < PAGE; i++) {
            if (!step.getAsBoolean()) {
                return false;
            }
        }
        return true;
    }
}
