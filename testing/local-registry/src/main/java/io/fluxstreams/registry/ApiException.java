package io.fluxstreams.registry;

/** An error of the REST API. The first three digits of its code are the HTTP status. */
final class ApiException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final int code;

    ApiException(int code, String message) {
        super(message);
        this.code = code;
    }
}
