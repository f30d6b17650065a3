package io.fluxstreams.sql.server.internal.shell;

import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.nio.channels.UnresolvedAddressException;
import java.nio.charset.StandardCharsets;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.MissingNode;

/** The server's REST API. Its methods block, and whatever goes wrong is a {@link ShellFailure}. */
public final class SqlClient {
    static final JsonMapper JSON = new JsonMapper();

    /** How long a statement may take, or a query to begin. */
    static final Duration STATEMENT_TIME = Duration.ofMinutes(10);

    private static final Duration CONNECT_TIME = Duration.ofSeconds(20);
    private static final int LONGEST_ANSWER = 64 << 20;

    private final ServerAddress address;
    private final HttpClient http;
    private final @Nullable String authorization;

    /** The login is {@code user:password}. */
    public SqlClient(ServerAddress address, @Nullable String login) {
        this.address = address;
        this.http = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .connectTimeout(CONNECT_TIME)
                .sslContext(address.tls())
                .build();
        this.authorization = login == null
                ? null
                : "Basic " + Base64.getEncoder().encodeToString(login.getBytes(StandardCharsets.UTF_8));
    }

    String url() {
        return address.url();
    }

    /** The server's version, its service id and who the user is. */
    JsonNode info(BooleanSupplier cancelled) {
        JsonNode info = whole(AnswerLines.send(http, request("/info").build()), CONNECT_TIME.multipliedBy(2), cancelled)
                .path("KsqlServerInfo");
        if (!info.isObject()) {
            throw foreign(200);
        }
        return info;
    }

    /** Runs a statement that is no query, and gives its entities. */
    JsonNode execute(Map<String, ?> request, Duration patience, BooleanSupplier cancelled) {
        AnswerLines answer = post("/ksql", "application/json", request);
        JsonNode entities;
        try {
            entities = whole(answer, patience, cancelled);
        } catch (ShellFailure failure) {
            boolean unanswered = failure.errorCode() == 0 && unreachable(answer.failure()) == null;
            throw unanswered
                    ? failure.withMessage(failure.getMessage()
                            + "\nThe statement may have taken effect. Check before you run it again.")
                    : failure;
        }
        if (!entities.isArray()) {
            throw foreign(200);
        }
        return entities;
    }

    /** Starts a query. */
    AnswerLines query(Map<String, ?> request) {
        return post("/query-stream", "application/vnd.flux.events.v1+ndjson", request);
    }

    /** Reads the rest of an answer as one JSON value, and throws it if it is a refusal. */
    JsonNode whole(AnswerLines answer, Duration patience, BooleanSupplier cancelled) {
        return whole(answer, "", patience, cancelled);
    }

    JsonNode whole(AnswerLines answer, String start, Duration patience, BooleanSupplier cancelled) {
        StringBuilder body = new StringBuilder(start);
        long deadline = System.nanoTime() + patience.toNanos();
        try (answer) {
            while (!answer.hasEnded()) {
                String line = answer.poll();
                if (line != null) {
                    body.append(line).append('\n');
                } else if (!answer.hasEnded() && cancelled.getAsBoolean()) {
                    throw new ShellFailure(ShellFailure.INTERRUPTED, "Interrupted before the server answered.");
                }
                if (body.length() > LONGEST_ANSWER) {
                    throw foreign(answer.status());
                } else if (System.nanoTime() - deadline > 0) {
                    throw silent(patience);
                }
            }
        }
        if (answer.failure() != null) {
            throw lost(answer.failure());
        }
        JsonNode json = parse(body.toString());
        if (answer.status() != 200) {
            throw refusal(answer.status(), json);
        }
        return json;
    }

    ShellFailure refusal(int status, JsonNode error) {
        if (status == 401) {
            String remedy = authorization == null
                    ? " needs a login. Give your name with --user."
                    : " does not accept this user and password.";
            return new ShellFailure(ShellFailure.CONNECTION, "The server at " + url() + remedy, 40_100);
        } else if (!error.path("message").isString()) {
            return foreign(status);
        }
        int code = error.path("error_code").asInt(status * 100);
        return new ShellFailure(
                code / 100 == 503 ? ShellFailure.CONNECTION : ShellFailure.MISTAKE,
                error.path("message").asString(),
                code);
    }

    ShellFailure silent(Duration time) {
        return new ShellFailure(
                ShellFailure.CONNECTION,
                "The server at " + url() + " has not answered for " + time.toSeconds() + " s.");
    }

    ShellFailure foreign(int status) {
        return new ShellFailure(
                ShellFailure.CONNECTION,
                "The answer from " + url() + " (HTTP " + status + ") is not that of a Flux SQL server. Check the URL.");
    }

    ShellFailure lost(@Nullable Throwable failure) {
        return new ShellFailure(
                ShellFailure.CONNECTION,
                Objects.requireNonNullElse(unreachable(failure), "The connection to " + url() + " was lost."));
    }

    /** Why a request never got to the server, or null if it may have. */
    private @Nullable String unreachable(@Nullable Throwable failure) {
        String message = null;
        if (has(failure, UnresolvedAddressException.class)) {
            message = "Cannot find the host of " + url() + ". Check its name.";
        } else if (has(failure, ConnectException.class) || has(failure, HttpConnectTimeoutException.class)) {
            message = "Cannot connect to " + url() + ". Check the URL, or start a server with: flux-sql server";
        } else if (has(failure, CertificateException.class)) {
            message = "The certificate of " + url() + " is not trusted (" + reason(failure)
                    + "). It must name that host, and its issuer must be known to Java or given with --ca-cert.";
        } else if (has(failure, SSLException.class)) {
            message = "TLS with " + url() + " failed (" + reason(failure) + "). Does the server use http://?";
        }
        return message;
    }

    static List<String> texts(JsonNode array) {
        return array.valueStream().map(JsonNode::asString).toList();
    }

    private AnswerLines post(String path, String accepted, Map<String, ?> body) {
        return AnswerLines.send(
                http,
                request(path)
                        .header("Accept", accepted)
                        .header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofByteArray(JSON.writeValueAsBytes(body)))
                        .build());
    }

    private HttpRequest.Builder request(String path) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(url() + path));
        return authorization == null ? request : request.header("Authorization", authorization);
    }

    private static JsonNode parse(String body) {
        try {
            return JSON.readTree(body);
        } catch (JacksonException e) {
            return MissingNode.getInstance();
        }
    }

    private static boolean has(@Nullable Throwable failure, Class<? extends Throwable> kind) {
        return failure != null && (kind.isInstance(failure) || has(failure.getCause(), kind));
    }

    private static String reason(@Nullable Throwable failure) {
        return failure == null || failure.getCause() == null
                ? String.valueOf(failure == null ? null : failure.getMessage())
                : reason(failure.getCause());
    }
}
