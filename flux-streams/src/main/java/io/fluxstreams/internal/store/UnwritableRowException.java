package io.fluxstreams.internal.store;

import io.fluxstreams.error.FluxStreamsException;

/** An update was refused, because its row could not go into the changelog. The row is as it was. */
public final class UnwritableRowException extends FluxStreamsException {
    private static final long serialVersionUID = 1L;

    UnwritableRowException(String store, Exception cause) {
        super("Store '" + store + "' cannot keep the row: " + cause.getMessage(), cause);
    }
}
