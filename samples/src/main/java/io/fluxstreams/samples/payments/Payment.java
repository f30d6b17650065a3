package io.fluxstreams.samples.payments;

import java.util.Objects;

/** A payment, as it is after its latest event. */
record Payment(String id, String card, String merchant, long cents, Status status) {
    enum Status {
        AUTHORIZED,
        SETTLED,
        OVERDUE
    }

    Payment {
        Objects.requireNonNull(id, "a payment needs an \"id\"");
        Objects.requireNonNull(card, "a payment needs a \"card\"");
        Objects.requireNonNull(merchant, "a payment needs a \"merchant\"");
        Objects.requireNonNull(status, "a payment needs a \"status\"");
    }

    Payment with(Status next) {
        return new Payment(id, card, merchant, cents, next);
    }
}
