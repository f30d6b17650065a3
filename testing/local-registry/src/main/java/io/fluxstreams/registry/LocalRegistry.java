package io.fluxstreams.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A schema registry on the loopback address. It has the part of the REST API that serdes use. It gives a Protobuf
 * schema back as it was registered, as text or as a descriptor, whichever is asked for.
 */
public final class LocalRegistry implements AutoCloseable {
    private static final int MAX_BODY = 4 << 20;

    private final Subjects subjects = new Subjects();
    private final HttpServer server;
    private final ExecutorService threads = Executors.newFixedThreadPool(4);
    private final AtomicInteger requests = new AtomicInteger();
    private volatile boolean available = true;
    private volatile @Nullable String authorization;

    private LocalRegistry(int port, @Nullable SSLContext tls) {
        InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
        try {
            server = tls == null ? HttpServer.create(address, 0) : HttpsServer.create(address, 0);
        } catch (IOException e) {
            throw new UncheckedIOException("The registry cannot listen on port " + port + ".", e);
        }
        if (server instanceof HttpsServer secure) {
            secure.setHttpsConfigurator(new HttpsConfigurator(tls));
        }
        server.createContext("/", this::handle);
        server.setExecutor(threads);
        server.start();
    }

    /** Starts an empty registry on a free port. */
    public static LocalRegistry start() {
        return new LocalRegistry(0, null);
    }

    /** The same, with TLS. */
    public static LocalRegistry start(SSLContext tls) {
        return new LocalRegistry(0, tls);
    }

    /** Runs a registry on the port that is given, or on 8081, until the process ends. */
    public static void main(String[] args) {
        System.out.println("schema.registry.url="
                + new LocalRegistry(args.length == 0 ? 8081 : Integer.parseInt(args[0]), null).url());
    }

    /** The value for {@code schema.registry.url}. */
    public String url() {
        return (server instanceof HttpsServer ? "https" : "http") + "://localhost:"
                + server.getAddress().getPort();
    }

    /** Registers a schema, and gives its id. Each reference is a name, which must also be the subject of a version 1. */
    public int register(String subject, String type, String schema, String... references) {
        ObjectNode body =
                Subjects.JSON.createObjectNode().put("schemaType", type).put("schema", schema);
        for (String name : references) {
            body.withArray("references")
                    .addObject()
                    .put("name", name)
                    .put("subject", name)
                    .put("version", 1);
        }
        return ((JsonNode) subjects.answer("POST", List.of("subjects", subject, "versions"), body))
                .path("id")
                .asInt();
    }

    /** Sets a subject's compatibility level, such as {@code NONE}. The default is {@code BACKWARD}. */
    public void setCompatibility(String subject, String level) {
        var unused = subjects.answer(
                "PUT",
                List.of("config", subject),
                Subjects.JSON.createObjectNode().put("compatibility", level));
    }

    /** The subjects, in order. */
    public List<String> subjects() {
        return subjects.names();
    }

    /** How many requests it has had. */
    public int requests() {
        return requests.get();
    }

    /** While it is not available, it answers every request with 503. */
    public void setAvailable(boolean available) {
        this.available = available;
    }

    /** Answers 401 unless a request's {@code Authorization} header has this value. Null lets everyone in. */
    public void requireAuthorization(@Nullable String header) {
        authorization = header;
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }

    private void handle(HttpExchange exchange) throws IOException {
        requests.incrementAndGet();
        int status = 200;
        Object answer;
        try {
            answer = answer(exchange);
        } catch (RuntimeException e) {
            int code = e instanceof ApiException refusal ? refusal.code : 400;
            status = code > 999 ? code / 100 : code;
            answer = Map.of("error_code", code, "message", String.valueOf(e.getMessage()));
        }
        byte[] body = Subjects.JSON.writeValueAsBytes(answer);
        exchange.getResponseHeaders().set("Content-Type", "application/vnd.schemaregistry.v1+json");
        exchange.sendResponseHeaders(status, body.length);
        try (OutputStream out = exchange.getResponseBody()) {
            out.write(body);
        }
    }

    private Object answer(HttpExchange exchange) throws IOException {
        byte[] body = exchange.getRequestBody().readNBytes(MAX_BODY);
        if (!available) {
            throw new ApiException(503, "The registry is switched off");
        }
        String required = authorization;
        if (required != null && !required.equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
            throw new ApiException(401, "Unauthorized");
        }
        List<String> path = Stream.of(
                        exchange.getRequestURI().getRawPath().substring(1).split("/", -1))
                .map(segment -> URLDecoder.decode(segment.replace("+", "%2B"), UTF_8))
                .toList();
        return subjects.answer(exchange.getRequestMethod(), path, Subjects.JSON.readTree(body));
    }
}
