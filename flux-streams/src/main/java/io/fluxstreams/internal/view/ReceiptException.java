package io.fluxstreams.internal.view;

import io.fluxstreams.error.FluxStreamsException;

/** A table cannot wait for a receipt, now or later. Clients are shown the message. */
public final class ReceiptException extends FluxStreamsException {
    private static final long serialVersionUID = 1L;

    ReceiptException(String message) {
        super(message);
    }
}
