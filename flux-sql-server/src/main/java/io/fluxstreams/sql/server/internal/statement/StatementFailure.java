package io.fluxstreams.sql.server.internal.statement;

import io.fluxstreams.sql.server.internal.config.Refusal;
import tools.jackson.databind.node.ArrayNode;

/** The failure of one statement of a request. Those before it have taken effect. */
public final class StatementFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final Refusal refusal;
    private final String statement;
    private final transient ArrayNode entities;

    StatementFailure(Refusal refusal, String statement, ArrayNode entities) {
        super(refusal.getMessage(), refusal, false, false);
        this.refusal = refusal;
        this.statement = statement;
        this.entities = entities;
    }

    public Refusal refusal() {
        return refusal;
    }

    public String statement() {
        return statement;
    }

    /** Those of the statements before it. */
    public ArrayNode entities() {
        return entities;
    }
}
