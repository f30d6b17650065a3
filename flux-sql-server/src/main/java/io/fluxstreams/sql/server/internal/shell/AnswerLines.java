package io.fluxstreams.sql.server.internal.shell;

import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The lines of an HTTP answer, fetched no faster than they are taken. The client's threads put them in, and the shell's
 * takes them out. Closing it closes the connection, which ends a query.
 */
final class AnswerLines implements Flow.Subscriber<String>, AutoCloseable {
    static final int POLL_MILLIS = 100;

    private static final int READ_AHEAD = 256;
    private static final Object END = new Object();

    private final BlockingQueue<Object> arrived = new LinkedBlockingQueue<>();
    private final CompletableFuture<Flow.Subscription> subscription = new CompletableFuture<>();
    private @Nullable CompletableFuture<?> exchange;
    private volatile int status;
    private boolean ended;
    private @Nullable Throwable failure;

    private AnswerLines() {}

    static AnswerLines send(HttpClient http, HttpRequest request) {
        AnswerLines lines = new AnswerLines();
        lines.exchange = http.sendAsync(request, head -> {
            lines.status = head.statusCode();
            return HttpResponse.BodySubscribers.fromLineSubscriber(lines, all -> all, StandardCharsets.UTF_8, "\n");
        });
        var unused = lines.exchange.whenComplete((answer, failure) -> {
            if (failure != null) {
                lines.onError(failure);
            }
        });
        return lines;
    }

    /** The next line, or null if none comes within a moment or the answer has ended. */
    @Nullable
    String poll() {
        Object next;
        try {
            next = ended ? END : arrived.poll(POLL_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ShellFailure(ShellFailure.INTERRUPTED, "");
        }
        if (next instanceof String line) {
            subscription.join().request(1);
            return line;
        } else if (next instanceof Throwable thrown) {
            failure = thrown;
        }
        ended = next != null;
        return null;
    }

    /** The HTTP status, or 0 until it has come. */
    int status() {
        return status;
    }

    boolean hasEnded() {
        return ended;
    }

    /** What ended the answer before its time. */
    @Nullable
    Throwable failure() {
        return failure;
    }

    @Override
    public void onSubscribe(Flow.Subscription given) {
        subscription.complete(given);
        given.request(READ_AHEAD);
    }

    @Override
    public void onNext(String line) {
        arrived.add(line);
    }

    @Override
    public void onError(Throwable thrown) {
        arrived.add(thrown);
    }

    @Override
    public void onComplete() {
        arrived.add(END);
    }

    @Override
    public void close() {
        if (!ended && exchange != null) {
            var unused = subscription.thenAccept(Flow.Subscription::cancel);
            exchange.cancel(true);
        }
    }
}
