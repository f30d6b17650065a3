package io.fluxstreams.samples.orders;

import org.jspecify.annotations.Nullable;

/** An order, as it is posted and as it is in its topic. An invalid one cannot be made. */
record Order(String customer, String product, int quantity) {
    private static final int MAX_TEXT = 100;
    private static final int MAX_QUANTITY = 1000;

    Order {
        check("customer", isText(customer));
        check("product", isText(product));
        check("quantity", quantity >= 1 && quantity <= MAX_QUANTITY);
    }

    long costAt(long unitCents) {
        return quantity * unitCents;
    }

    /** The complaint about a field that is missing, of the wrong type or out of range. */
    static InvalidField invalid(String field) {
        return field.equals("quantity")
                ? new InvalidField(field, "must be a whole number from 1 to " + MAX_QUANTITY)
                : new InvalidField(field, "must be a text of 1 to " + MAX_TEXT + " characters");
    }

    private static boolean isText(@Nullable String text) {
        return text != null && !text.isBlank() && text.length() <= MAX_TEXT;
    }

    private static void check(String field, boolean valid) {
        if (!valid) {
            throw invalid(field);
        }
    }

    /** One field of an order is wrong. */
    static final class InvalidField extends IllegalArgumentException {
        private static final long serialVersionUID = 1L;

        final String field;

        InvalidField(String field, String rule) {
            super("The field '" + field + "' " + rule + ".");
            this.field = field;
        }
    }
}
