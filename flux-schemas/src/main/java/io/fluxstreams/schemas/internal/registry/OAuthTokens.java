package io.fluxstreams.schemas.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.error.UnavailableException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Gets bearer tokens by OAuth's client credentials grant, and keeps each for most of its life. Thread-safe, and never waits. */
final class OAuthTokens {
    private static final JsonMapper JSON = JsonMapper.builder().build();
    private static final long ASSUMED_LIFE_SECONDS = 60;
    private static final long MAX_LIFE_SECONDS = TimeUnit.DAYS.toSeconds(1);

    private record Token(String authorization, long renewAt) {}

    private final URI issuer;
    private final HttpRequest request;
    private final Duration patience;
    private @Nullable CompletableFuture<Token> token;

    /** @param scope empty for none */
    OAuthTokens(URI issuer, String clientId, String secret, String scope, Duration patience) {
        this.issuer = issuer;
        this.patience = patience;
        this.request = HttpRequest.newBuilder(issuer)
                .timeout(patience)
                .header("Accept", "application/json")
                .header(
                        "Authorization",
                        "Basic " + Base64.getEncoder().encodeToString((clientId + ":" + secret).getBytes(UTF_8)))
                .header("Content-Type", "application/x-www-form-urlencoded")
                .POST(HttpRequest.BodyPublishers.ofString("grant_type=client_credentials"
                        + (scope.isEmpty() ? "" : "&scope=" + URLEncoder.encode(scope, UTF_8))))
                .build();
    }

    /** The value of the header {@code Authorization}. Callers share a request that is under way. */
    synchronized CompletableFuture<String> authorization(HttpClient http) {
        if (token == null
                || token.isCompletedExceptionally()
                || (token.isDone() && System.nanoTime() - token.join().renewAt() >= 0)) {
            long askedAt = System.nanoTime();
            token = http.sendAsync(request, HttpResponse.BodyHandlers.ofString())
                    .orTimeout(patience.toMillis(), TimeUnit.MILLISECONDS)
                    .handle((response, failure) -> {
                        if (failure != null) {
                            throw unavailable(
                                    "failed with " + (failure.getCause() != null ? failure.getCause() : failure));
                        }
                        return read(response, askedAt);
                    });
        }
        return token.thenApply(Token::authorization);
    }

    /** Forgets a token that the registry has refused, unless a later one has taken its place. */
    synchronized void forget(String authorization) {
        if (token != null
                && token.isDone()
                && !token.isCompletedExceptionally()
                && token.join().authorization().equals(authorization)) {
            token = null;
        }
    }

    /** No message quotes the answer, which may hold a token. */
    private Token read(HttpResponse<String> response, long askedAt) {
        JsonNode json;
        try {
            json = JSON.readTree(response.body());
        } catch (JacksonException notJson) {
            json = JSON.missingNode();
        }
        String value = json.path("access_token").stringValue("");
        if (response.statusCode() != 200 || !value.matches("[!-~]+")) {
            String error = json.path("error").stringValue("");
            throw unavailable(
                    "answered " + response.statusCode() + (error.matches("[a-z_]{1,40}") ? " (" + error + ")" : "")
                            + ", and gave no token. Check bearer.auth.issuer.endpoint.url, bearer.auth.client.id, bearer.auth.client.secret and bearer.auth.scope");
        }
        long life =
                Math.max(0, Math.min(MAX_LIFE_SECONDS, json.path("expires_in").asLong(ASSUMED_LIFE_SECONDS)));
        return new Token("Bearer " + value, askedAt + TimeUnit.SECONDS.toNanos(life) / 5 * 4);
    }

    private UnavailableException unavailable(String what) {
        return new UnavailableException("The token issuer " + issuer.getHost() + " " + what + ".", null);
    }
}
