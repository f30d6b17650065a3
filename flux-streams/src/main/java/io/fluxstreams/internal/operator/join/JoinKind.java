package io.fluxstreams.internal.operator.join;

/** Which sides of a join give a result even without a match. */
public enum JoinKind {
    INNER("join"),
    LEFT("leftJoin"),
    OUTER("outerJoin");

    private final String method;

    JoinKind(String method) {
        this.method = method;
    }

    /** The operator's name in the DSL, for descriptions and errors. */
    public String method() {
        return method;
    }

    public boolean keepsLeft() {
        return this != INNER;
    }

    public boolean keepsRight() {
        return this == OUTER;
    }
}
