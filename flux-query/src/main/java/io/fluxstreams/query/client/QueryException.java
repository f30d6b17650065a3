package io.fluxstreams.query.client;

import io.fluxstreams.error.FluxStreamsException;

/** A server refused a request in a way that trying again would not mend. The message has the server's explanation. */
public final class QueryException extends FluxStreamsException {
    private static final long serialVersionUID = 1L;

    private final int status;

    QueryException(int status, String message) {
        super(message);
        this.status = status;
    }

    /** Returns the HTTP status, such as 403. */
    public int status() {
        return status;
    }
}
