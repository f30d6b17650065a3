package io.fluxstreams.schemas.internal.registry;

import io.fluxstreams.error.UnavailableException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Sends requests to the first of the registry's URLs that answers.
 *
 * <p>Serdes are synchronous, but a request is not: it goes on when its caller stops waiting, and the caller's next
 * attempt collects the answer. So a non-blocking thread need not wait at all. Once the registry has failed, other threads
 * wait only briefly, and a task that needs it does not hold up the tasks that share its worker.
 */
final class RegistryTransport {
    private static final JsonMapper JSON = JsonMapper.builder().build();
    private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";
    private static final long WAIT_DURING_OUTAGE = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long KEEP_UNCOLLECTED = TimeUnit.MINUTES.toNanos(2);
    private static final int MAX_PENDING = 256;
    private static final int MAX_MESSAGE = 600;

    private record Request(String path, @Nullable String body) {}

    private record Answer(int status, JsonNode json) {}

    private record Call(long sentAt, CompletableFuture<Answer> answer) {}

    private final ConnectionSettings settings;
    private final BoundedCache<Request, Call> pending = new BoundedCache<>(MAX_PENDING);
    private @Nullable HttpClient http;
    private volatile int preferred;
    private volatile @Nullable String outage;

    RegistryTransport(ConnectionSettings settings) {
        this.settings = settings;
    }

    /**
     * Sends a GET, or a POST if there is a body.
     *
     * @throws RefusedRequestException if the registry refuses what is asked
     * @throws UnavailableException if there is no answer, or one that says nothing about what is asked
     */
    JsonNode send(String path, @Nullable Map<String, ?> body) {
        Request request = new Request(path, body == null ? null : JSON.writeValueAsString(body));
        Call call = pending.get(request, this::start);
        if (call.answer().isCompletedExceptionally()
                || System.nanoTime() - call.sentAt() > patience() + KEEP_UNCOLLECTED) {
            pending.remove(request, call);
            call = pending.get(request, this::start);
        }
        Answer answer = collect(call);
        pending.remove(request, call);
        if (answer.status() != 200) {
            throw new RefusedRequestException(answer.status(), messageOf(answer.json()));
        }
        return answer.json();
    }

    private long patience() {
        return settings.connectTimeout.plus(settings.readTimeout).toNanos()
                * (settings.urls.size() + (settings.oauth == null ? 0 : 1));
    }

    private Answer collect(Call call) {
        long wait = (outage == null ? patience() : WAIT_DURING_OUTAGE) - (System.nanoTime() - call.sentAt());
        try {
            return call.answer().get(Schedulers.isInNonBlockingThread() ? 0 : Math.max(0, wait), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            throw unavailable(describe(e), e.getCause());
        } catch (TimeoutException e) {
            throw unavailable(Objects.requireNonNullElse(outage, "It has not answered yet."), null);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw unavailable("The wait for it was interrupted.", e);
        }
    }

    /** Another thread begins the request, because making the client reads files. */
    private Call start(Request request) {
        CompletableFuture<Answer> answer = CompletableFuture.completedFuture(request)
                .thenComposeAsync(
                        this::authorizeAndSend,
                        task -> Schedulers.boundedElastic().schedule(task))
                .whenComplete((ignored, failure) -> outage = failure == null ? null : describe(failure));
        return new Call(System.nanoTime(), answer);
    }

    private CompletableFuture<Answer> authorizeAndSend(Request request) {
        OAuthTokens oauth = settings.oauth;
        return oauth == null
                ? attempt(request, null, preferred, settings.urls.size())
                : oauth.authorization(http())
                        .thenCompose(token -> attempt(request, token, preferred, settings.urls.size()));
    }

    private CompletableFuture<Answer> attempt(Request request, @Nullable String token, int url, int left) {
        HttpRequest.Builder builder = HttpRequest.newBuilder(URI.create(settings.urls.get(url) + request.path()))
                .timeout(settings.readTimeout)
                .header("Accept", MEDIA_TYPE + ", application/json");
        settings.headers.forEach(builder::header);
        if (token != null) {
            builder.header("Authorization", token);
        }
        if (request.body() != null) {
            builder.header("Content-Type", MEDIA_TYPE).POST(HttpRequest.BodyPublishers.ofString(request.body()));
        }
        return http().sendAsync(builder.build(), HttpResponse.BodyHandlers.ofString())
                // The request's own timeout ends with the headers.
                .orTimeout(settings.connectTimeout.plus(settings.readTimeout).toMillis(), TimeUnit.MILLISECONDS)
                .thenApply(response -> {
                    if (response.statusCode() == 401 && settings.oauth != null && token != null) {
                        settings.oauth.forget(token);
                    }
                    Answer answer = interpret(response);
                    preferred = url;
                    return answer;
                })
                .exceptionallyCompose(failure -> left == 1
                        ? CompletableFuture.failedFuture(failure)
                        : attempt(request, token, (url + 1) % settings.urls.size(), left - 1));
    }

    private synchronized HttpClient http() {
        if (http == null) {
            HttpClient.Builder builder = HttpClient.newBuilder()
                    .version(HttpClient.Version.HTTP_1_1)
                    .connectTimeout(settings.connectTimeout);
            http = (settings.tls == null ? builder : builder.sslContext(settings.tls)).build();
        }
        return http;
    }

    /** Only the registry's own verdict may fail a record. A proxy's 404 or a wrong password would fail them all. */
    private static Answer interpret(HttpResponse<String> response) {
        int status = response.statusCode();
        if (status == 401 || status == 403) {
            throw new UnavailableException(
                    "It answered " + status
                            + ". Check basic.auth.user.info or the bearer.auth settings, and what they allow.",
                    null);
        }
        JsonNode json;
        try {
            json = JSON.readTree(response.body());
        } catch (JacksonException notJson) {
            json = JSON.missingNode();
        }
        int code = json.path("error_code").asInt(0);
        boolean verdict = status == 404 ? code > 40_400 : (status == 409 || status == 422) && code != 0;
        if (verdict || (status == 200 && (json.has("id") || json.has("schema") || json.has("is_compatible")))) {
            return new Answer(status, json);
        }
        throw new UnavailableException(
                "It answered " + status
                        + (status >= 500 || status == 429
                                ? ": " + messageOf(json)
                                : ", but not as a registry does. Check schema.registry.url."),
                null);
    }

    private static String messageOf(JsonNode error) {
        String message = error.path("message").asString("no reason is given").replaceAll("\\p{Cc}+", " ");
        return message.substring(0, Math.min(message.length(), MAX_MESSAGE)).replaceFirst("\\.?$", ".");
    }

    private static String describe(Throwable failure) {
        Throwable cause = failure;
        while ((cause instanceof ExecutionException || cause instanceof CompletionException)
                && cause.getCause() != null) {
            cause = cause.getCause();
        }
        return cause instanceof UnavailableException
                ? String.valueOf(cause.getMessage())
                : "The request failed with " + cause + ".";
    }

    private UnavailableException unavailable(String reason, @Nullable Throwable cause) {
        return new UnavailableException(
                "The schema registry at " + String.join(", ", settings.urls) + " is unavailable. " + reason, cause);
    }
}
