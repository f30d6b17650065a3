package io.fluxstreams.query.client;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.internal.view.SerializedTable.ReadOptions;
import io.fluxstreams.table.Indexed;
import io.fluxstreams.view.TableView;
import io.fluxstreams.window.Windowed;
import java.lang.reflect.Type;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * Another application's tables. Immutable, and it holds nothing that needs closing.
 *
 * <pre>{@code
 * TableView<String, Long> counts = QueryClient.create(URI.create("http://words:8080"))
 *         .table("word-counts", String.class, Long.class);
 * }</pre>
 *
 * <p>A query tries one address after another until its deadline, which is 15 seconds unless the view is given another. A
 * subscription reconnects and resumes without end, each time with a further {@code Ready} event; around a reconnect,
 * some changes may repeat. What the server refuses fails with a {@link QueryException}. Signals arrive on network threads.
 */
public final class QueryClient {
    private static final Duration DEADLINE = Duration.ofSeconds(15);

    /** Each subscription keeps a connection, so the pool must not be a small one. */
    private static final ConnectionProvider CONNECTIONS = ConnectionProvider.builder("flux-query-client")
            .maxConnections(10_000)
            .maxIdleTime(Duration.ofSeconds(30))
            .build();

    private final List<String> addresses;
    private final HttpClient http;
    private final ObjectMapper mapper;

    private QueryClient(List<String> addresses, HttpClient http, ObjectMapper mapper) {
        this.addresses = addresses;
        this.http = http;
        this.mapper = mapper;
    }

    /** Creates a client of a load balancer or of some instances. Each address includes the base path, if there is one. */
    public static QueryClient create(URI... addresses) {
        if (addresses.length == 0) {
            throw new IllegalArgumentException("Give at least one address, such as http://127.0.0.1:8080.");
        }
        return new QueryClient(
                List.of(addresses).stream().map(QueryClient::base).toList(),
                HttpClient.create(CONNECTIONS),
                JsonMapper.builder()
                        .disable(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
                        .build());
    }

    /** Uses an HTTP client of your own, with its headers for credentials, its TLS and its connection pool. */
    public QueryClient withHttpClient(HttpClient http) {
        return new QueryClient(addresses, requireNonNull(http, "http"), mapper);
    }

    /** Uses your own mapper for keys and values. */
    public QueryClient withMapper(ObjectMapper mapper) {
        return new QueryClient(addresses, http, requireNonNull(mapper, "mapper"));
    }

    /** Returns a view of a plain or global table. */
    public <K, V> TableView<K, V> table(String name, Class<K> keyType, Class<V> valueType) {
        return view(new RowFormat<>(name, mapper, keyType, valueType, false));
    }

    /** Returns a view of a windowed table. */
    public <K, V> TableView<Windowed<K>, V> windowedTable(String name, Class<K> keyType, Class<V> valueType) {
        return view(new RowFormat<>(name, mapper, keyType, valueType, true));
    }

    /** Returns a view of a secondary index. For one of tuples, the type of the indexed values is {@code List}. */
    public <I, K, V> TableView<Indexed<I, K>, V> index(
            String name, Class<? super I> indexType, Class<K> keyType, Class<V> valueType) {
        Type keys = mapper.getTypeFactory().constructParametricType(Indexed.class, indexType, keyType);
        return view(new RowFormat<>(name, mapper, keys, valueType, false));
    }

    /**
     * Follows several tables on one connection. Each table's events are those of its own subscription. There is no order
     * between the events of different tables. The server must have {@code QueryOptions.withMultiTableStreams}.
     */
    public Flux<MultiEvent> subscribe(MultiWatch watch) {
        FailoverClient client = new FailoverClient(addresses, http, "/", "One of the tables " + watch.names());
        return Flux.defer(() -> client.follow("changes?" + watch.query(), watch.token(), watch.waitLimit()))
                .map(watch::decode);
    }

    private <K, V> TableView<K, V> view(RowFormat<K, V> format) {
        return new RemoteTableView<>(
                new FailoverClient(
                        addresses,
                        http,
                        "/tables/" + RowFormat.escape(format.table()) + "/",
                        "Table '" + format.table() + "'"),
                format,
                new ReadOptions(false, DEADLINE));
    }

    private static String base(URI address) {
        if (!("http".equals(address.getScheme()) || "https".equals(address.getScheme()))
                || address.getAuthority() == null
                || address.getRawQuery() != null) {
            throw new IllegalArgumentException("An address must be like http://127.0.0.1:8080, not " + address + ".");
        }
        return address.toString().replaceFirst("/$", "");
    }
}
