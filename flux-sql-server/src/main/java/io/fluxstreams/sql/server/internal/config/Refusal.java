package io.fluxstreams.sql.server.internal.config;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.error.UnavailableException;
import io.fluxstreams.sql.error.StatementException;
import io.fluxstreams.view.TableUnavailableException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.RejectedExecutionException;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;

/** A request that is not carried out. Its code is ksqlDB's: the HTTP status times 100, plus a number. */
public final class Refusal extends RuntimeException {
    public static final int BAD_REQUEST = 40000;
    public static final int BAD_STATEMENT = 40001;
    public static final int WRONG_ROUTE = 40002;
    public static final int UNAUTHENTICATED = 40100;
    public static final int FORBIDDEN = 40300;
    public static final int NOT_FOUND = 40400;
    public static final int WRONG_METHOD = 40500;
    public static final int NOT_ACCEPTABLE = 40600;
    public static final int TOO_SLOW = 40800;
    public static final int TOO_LARGE = 41300;
    public static final int ASSERTION_FAILED = 41700;
    public static final int TOO_MANY = 42900;
    public static final int FAILED = 50000;
    public static final int UNAVAILABLE = 50300;

    private static final long serialVersionUID = 1L;

    private final int code;

    public Refusal(int code, String message) {
        this(code, message, null);
    }

    public Refusal(int code, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.code = code;
    }

    /** The refusal that a client is shown for any failure. */
    public static Refusal of(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : null;
        Throwable error = Exceptions.unwrap(cause == null ? failure : cause);
        String message = String.valueOf(error.getMessage());
        if (error instanceof Refusal refusal) {
            return refusal;
        } else if (error instanceof StatementException) {
            return new Refusal(BAD_STATEMENT, message, error);
        } else if (error instanceof TableUnavailableException || error instanceof UnavailableException) {
            return new Refusal(UNAVAILABLE, message, error);
        } else if (error instanceof RejectedExecutionException) {
            return new Refusal(UNAVAILABLE, "The server is too busy, or is stopping. Try again.", error);
        } else if (error instanceof FluxStreamsException || error instanceof KafkaException) {
            return new Refusal(FAILED, message, error);
        }
        ServerConfig.LOG.error("A request failed", error);
        return new Refusal(
                FAILED,
                "The request failed with " + error.getClass().getSimpleName() + ". See the server's log.",
                error);
    }

    public static Refusal interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new Refusal(UNAVAILABLE, "The server is stopping.", cause);
    }

    public int code() {
        return code;
    }

    public int status() {
        return code / 100;
    }
}
