package io.fluxstreams.internal.kafka;

import org.jspecify.annotations.Nullable;

/** A step of a commit failed in a way that another attempt may not. */
public final class RetriableWriteException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** What happened, which decides what the writer can still do. */
    public enum Kind {
        /** The group has a newer generation. The writer works again after an abort. */
        STALE_MEMBERSHIP,
        /** A later member has this one's {@code group.instance.id}. The writer must be replaced. */
        FENCED_INSTANCE,
        /** No answer came. The same step may be repeated, and no other. */
        TIMED_OUT,
        /** The writer must be replaced. */
        BROKEN
    }

    private final Kind kind;

    public RetriableWriteException(Kind kind, @Nullable Throwable cause) {
        super(cause == null ? kind.name() : Causes.describe(cause), cause);
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }
}
