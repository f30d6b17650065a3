package io.fluxstreams.sql.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.sql.server.internal.catalog.CatalogEntry;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.server.internal.kafka.TopicReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.header.internals.RecordHeaders;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A server on the shared broker, with a free port, and a service id and a prefix of result topics of its own. */
public final class TestServer implements AutoCloseable {
    static final JsonMapper JSON = JsonMapper.builder().build();
    static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final Map<String, String> properties;
    private final URI uri;
    private final Runnable stop;

    TestServer(Map<String, String> properties, URI uri, Runnable stop) {
        this.properties = properties;
        this.uri = uri;
        this.stop = stop;
    }

    static TestServer start(Map<String, String> properties) {
        SqlServer server = SqlServer.start(properties);
        return new TestServer(properties, server.uri(), server::close);
    }

    public static TestServer start(Path directory) {
        return start(directory, Map.of());
    }

    public static TestServer start(Path directory, Map<String, String> more) {
        return start(properties(directory, more));
    }

    /** Those of a new service. */
    static Map<String, String> properties(Path directory, Map<String, String> more) {
        String id = "t" + UUID.randomUUID().toString().substring(0, 8);
        Map<String, String> properties = new HashMap<>(Map.of(
                "bootstrap.servers",
                LocalBroker.shared().bootstrapServers(),
                "listeners",
                "http://127.0.0.1:0",
                "ksql.service.id",
                id,
                "ksql.output.topic.name.prefix",
                id + "-",
                "ksql.streams.state.dir",
                directory.toString()));
        properties.putAll(more);
        return properties;
    }

    /** Another server of the same service. */
    public TestServer another(Path directory) {
        Map<String, String> same = new HashMap<>(properties);
        same.put("ksql.streams.state.dir", directory.toString());
        return start(same);
    }

    public URI uri() {
        return uri;
    }

    public String serviceId() {
        return properties.get("ksql.service.id");
    }

    /** A name for a topic that no other test uses. */
    public String topic(String name) {
        return serviceId() + "-" + name;
    }

    /** Runs statements, which must succeed, and gives their entities. */
    public JsonNode ksql(String statements) {
        HttpResponse<String> answer = post("/ksql", Map.of("ksql", statements));
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
        return JSON.readTree(answer.body());
    }

    /** Runs statements that must fail, and gives the error. */
    JsonNode refused(String statements, int code, String message) {
        HttpResponse<String> answer = post("/ksql", Map.of("ksql", statements));
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(code / 100);
        JsonNode error = JSON.readTree(answer.body());
        assertThat(error.get("error_code").asInt()).as(answer.body()).isEqualTo(code);
        assertThat(error.get("message").asString()).contains(message);
        return error;
    }

    /** The statement for a stream in JSON, on a topic of two partitions. */
    String createStream(String name, String columns) {
        return "CREATE STREAM %s (%s) WITH (KAFKA_TOPIC = '%s', VALUE_FORMAT = 'JSON', PARTITIONS = 2);"
                .formatted(name, columns, topic(name));
    }

    /** What SHOW QUERIES tells of one. */
    JsonNode query(String id) {
        return ksql("SHOW QUERIES;")
                .at("/0/queries")
                .valueStream()
                .filter(query -> query.get("id").asString().equals(id))
                .findFirst()
                .orElseThrow(() -> new AssertionError("There is no query " + id));
    }

    /** The topics of this service, its internal ones included. */
    List<String> topics() {
        return LocalBroker.shared()
                .admin()
                .listTopics()
                .names()
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .stream()
                .filter(topic -> topic.contains(serviceId()))
                .sorted()
                .toList();
    }

    String catalogTopic() {
        return new ServerConfig(properties).prefix() + "catalog";
    }

    /** The records of the catalog's topic. */
    List<CatalogEntry> catalog() {
        List<CatalogEntry> entries = new ArrayList<>();
        try (Brokers brokers = brokers();
                TopicReader reader = new TopicReader(brokers, catalogTopic(), TopicReader.Range.PAST)) {
            while (!reader.isDone()) {
                reader.poll().forEach(record -> entries.add(CatalogEntry.decode(record.value())));
            }
        }
        return entries;
    }

    /** Writes a record as another server would. */
    void appendToCatalog(byte[] value) {
        try (Brokers brokers = brokers()) {
            brokers.send(catalogTopic(), null, null, value, new RecordHeaders()).join();
        }
    }

    Brokers brokers() {
        return new Brokers(new ServerConfig(properties).settings());
    }

    /** Sends a body as JSON, with headers as pairs of a name and a value. */
    public HttpResponse<String> post(String path, Object body, String... headers) {
        return send(request(path, headers).POST(HttpRequest.BodyPublishers.ofString(JSON.writeValueAsString(body))));
    }

    public HttpResponse<String> get(String path, String... headers) {
        return send(request(path, headers));
    }

    HttpRequest.Builder request(String path, String... headers) {
        HttpRequest.Builder request =
                HttpRequest.newBuilder(URI.create(uri() + path)).timeout(Duration.ofMinutes(2));
        return headers.length == 0 ? request : request.headers(headers);
    }

    static HttpResponse<String> send(HttpRequest.Builder request) {
        try {
            return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        stop.run();
    }
}
