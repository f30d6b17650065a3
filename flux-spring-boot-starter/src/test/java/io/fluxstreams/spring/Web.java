package io.fluxstreams.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.test.web.reactive.server.WebTestClient;
import reactor.core.publisher.Flux;
import reactor.netty.http.client.HttpClient;

/** Clients of a service on a real port. */
final class Web {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    private Web() {}

    static WebTestClient client(int port) {
        return WebTestClient.bindToServer(new ReactorClientHttpConnector(HttpClient.newConnection()))
                .baseUrl("http://127.0.0.1:" + port)
                .responseTimeout(PATIENCE)
                .build();
    }

    static Flux<ServerSentEvent<String>> events(WebTestClient.RequestHeadersSpec<?> request) {
        return request.exchange()
                .expectStatus()
                .isOk()
                .expectHeader()
                .valueEquals("Cache-Control", "no-cache")
                .expectHeader()
                .valueEquals("X-Accel-Buffering", "no")
                .returnResult(new ParameterizedTypeReference<ServerSentEvent<String>>() {})
                .getResponseBody();
    }

    /** The events up to {@code ready} and the first resume token, whichever is later. */
    static List<ServerSentEvent<String>> untilResumable(Flux<ServerSentEvent<String>> events) {
        boolean[] ready = {false};
        return events.takeUntil(event -> {
                    ready[0] |= "ready".equals(event.event());
                    return ready[0] && event.id() != null;
                })
                .collectList()
                .block(PATIENCE);
    }

    /** A client that reads only when the test does. */
    record RawClient(HttpURLConnection connection, BufferedReader lines) implements AutoCloseable {
        static RawClient get(int port, String path) throws IOException {
            HttpURLConnection connection = (HttpURLConnection)
                    URI.create("http://127.0.0.1:" + port + path).toURL().openConnection(Proxy.NO_PROXY);
            connection.setRequestProperty("Accept", "text/event-stream");
            connection.setReadTimeout((int) PATIENCE.toMillis());
            return new RawClient(
                    connection, new BufferedReader(new InputStreamReader(connection.getInputStream(), UTF_8)));
        }

        RawClient readUntil(String text) throws IOException {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.contains(text)) {
                    return this;
                }
            }
            throw new AssertionError("The response ended before " + text);
        }

        @Override
        public void close() {
            connection.disconnect();
        }
    }
}
