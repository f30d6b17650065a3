package io.fluxstreams.query;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.internal.view.SerializedTable;
import io.fluxstreams.internal.view.TableViews;
import io.fluxstreams.query.internal.http.Json;
import io.fluxstreams.query.internal.table.ScanBudget;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import tools.jackson.databind.ObjectMapper;

/**
 * What is served, to whom, and within which limits. Immutable. By default nothing is exposed, and the server listens on
 * 127.0.0.1:8080. A value that cannot be right is refused at the call, with an {@link IllegalArgumentException}.
 */
public final class QueryOptions {
    private static final int MIN_SECRET_LENGTH = 16;
    private static final long MIN_SUBSCRIPTION_MEMORY = 64 * 1024;

    /** Mutated only in a fresh copy, before that copy is published. */
    static final class Values implements Cloneable {
        String host = "127.0.0.1";
        int port = 8080;
        String basePath = "";
        Set<String> exposed = Set.of();
        boolean exposeAll;
        boolean multiTableStreams;
        Map<String, Class<?>> keyTypes = Map.of();
        ObjectMapper mapper = Json.PLAIN;
        Authorizer authorizer = (request, table) -> Mono.just(Grant.all());
        Set<String> origins = Set.of();

        /** Null until it is set, which allows any. */
        @Nullable
        Set<String> hosts;

        @Nullable
        String peerSecret;

        @Nullable
        TlsIdentity identity;

        boolean peerTls;

        @Nullable
        Path peerTrust;

        Duration deadline = SerializedTable.ReadOptions.DEFAULT.deadline();
        int maxSubscribers = 10_000;
        int maxKeys = 256;
        long scanMemory = 64L << 20;
        long subscriptionMemory = TableViews.DEFAULT_MEMORY;
        int catchUpReaders = TableViews.DEFAULT_READERS;

        Values copy() {
            try {
                return (Values) clone();
            } catch (CloneNotSupportedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    record TlsIdentity(Path certificates, Path privateKey) {}

    final Values values;

    private QueryOptions(Values values) {
        this.values = values;
    }

    /** Returns the defaults. */
    public static QueryOptions defaults() {
        return new QueryOptions(new Values());
    }

    /** Adds tables that HTTP clients may read. */
    public QueryOptions expose(String... tables) {
        Set<String> names = new LinkedHashSet<>(values.exposed);
        names.addAll(List.of(tables));
        return with(next -> next.exposed = names);
    }

    /** Lets HTTP clients read every table of the topology, those added to it later too. */
    public QueryOptions exposeAll() {
        return with(next -> next.exposeAll = true);
    }

    /** Sets the address that a {@link QueryServer} listens on, such as {@code 0.0.0.0} for every interface. */
    public QueryOptions withHost(String host) {
        check(!host.isBlank(), "The host must be a name or an address, not blank.");
        return with(next -> next.host = host);
    }

    /**
     * Refuses with 403 every request whose {@code Host} header is not one of these names, {@code localhost}, the
     * server's own name or an IP address. That keeps web pages from reading it by DNS rebinding. A {@link QueryServer}
     * on a loopback address does so by default, so name here what a reverse proxy passes on. {@code *} allows any.
     */
    public QueryOptions withAllowedHosts(String... names) {
        for (String name : names) {
            check(
                    name.matches("\\*|[\\w-][\\w.-]*"),
                    "An allowed host must be * or like app.example.com, with no scheme or port, not '" + name + "'.");
        }
        return with(next -> next.hosts = Set.copyOf(List.of(names)));
    }

    /** Sets the port that a {@link QueryServer} listens on; 0 takes a free one. */
    public QueryOptions withPort(int port) {
        check(port >= 0 && port <= 0xFFFF, "The port must be from 0 to 65535, not " + port + ".");
        return with(next -> next.port = port);
    }

    /** Puts every route under a path such as {@code /streams}. It must be the same on every instance. */
    public QueryOptions withBasePath(String path) {
        String trimmed = path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
        check(
                trimmed.matches("(/[\\w~-][\\w.~-]*)*"),
                "The base path must be like /streams, of ASCII letters, digits and -._~, not '" + path + "'.");
        return with(next -> next.basePath = trimmed);
    }

    /** Sets the mapper that writes keys and values, and reads structured keys. */
    public QueryOptions withMapper(ObjectMapper mapper) {
        return with(next -> next.mapper = requireNonNull(mapper, "mapper"));
    }

    /** Names the class of a table's keys, without windows, where its serde does not show it. */
    public QueryOptions withKeyType(String table, Class<?> type) {
        Map<String, Class<?>> types = new HashMap<>(values.keyTypes);
        types.put(requireNonNull(table, "table"), requireNonNull(type, "type"));
        return with(next -> next.keyTypes = types);
    }

    /**
     * Sets who may read what; see {@link Authorizer#forTables}. By default, whoever reaches the server may read every
     * exposed table, the metrics and the topology.
     */
    public QueryOptions withAuthorizer(Authorizer authorizer) {
        return with(next -> next.authorizer = requireNonNull(authorizer, "authorizer"));
    }

    /**
     * Lets pages from these origins, such as {@code https://app.example.com}, call with their credentials; or with
     * {@code *}, pages from anywhere without them. By default no other origin may.
     */
    public QueryOptions withCorsOrigins(String... origins) {
        for (String origin : origins) {
            check(
                    origin.matches("\\*|[a-z][a-z0-9+.-]*://[^/\\sA-Z*]+"),
                    "An origin must be * or like https://app.example.com, in lower case and with no path, not '"
                            + origin + "'.");
        }
        return with(next -> next.origins = Set.copyOf(List.of(origins)));
    }

    /**
     * Sets the secret with which instances sign what they send each other: at least 16 characters, and the same on all.
     * Without one, only instances on the same machine answer each other.
     */
    public QueryOptions withPeerSecret(String secret) {
        check(secret.length() >= MIN_SECRET_LENGTH, "The peer secret must have at least 16 characters.");
        return with(next -> next.peerSecret = secret);
    }

    /**
     * Makes a {@link QueryServer} speak HTTPS, to clients and to other instances.
     *
     * @param certificates the certificate chain, as PEM
     * @param privateKey its key, as unencrypted PKCS #8 PEM
     */
    public QueryOptions withTls(Path certificates, Path privateKey) {
        return with(next -> {
            next.identity = new TlsIdentity(requireNonNull(certificates), requireNonNull(privateKey));
            next.peerTls = true;
        });
    }

    /** Calls other instances over HTTPS, trusting the certificates in a PEM file, or with null those that the JVM does. */
    public QueryOptions withPeerTls(@Nullable Path trusted) {
        return with(next -> {
            next.peerTls = true;
            next.peerTrust = trusted;
        });
    }

    /** Sets how long a query waits for a partition before it is answered with 503. The default is 5 seconds. */
    public QueryOptions withDeadline(Duration deadline) {
        check(!deadline.isNegative() && !deadline.isZero(), "The deadline must be positive, not " + deadline + ".");
        return with(next -> next.deadline = deadline);
    }

    /** Sets how many event streams may be open; one more gets 429. The default is 10,000. */
    public QueryOptions withMaxSubscribers(int subscribers) {
        check(subscribers > 0, "The limit on subscribers must be positive, not " + subscribers + ".");
        return with(next -> next.maxSubscribers = subscribers);
    }

    /** Sets how many keys one request may name. The default is 256. */
    public QueryOptions withMaxKeys(int keys) {
        check(keys > 0, "The limit on keys must be positive, not " + keys + ".");
        return with(next -> next.maxKeys = keys);
    }

    /**
     * Sets the memory that all scans over HTTP share. Each needs 2 MiB to begin, and waits for that until its deadline;
     * its page ends early when there is no more. The default is 64 MiB.
     */
    public QueryOptions withScanMemory(long bytes) {
        check(
                bytes >= ScanBudget.INITIAL_RESERVATION,
                "Scans need at least " + ScanBudget.INITIAL_RESERVATION + " bytes, not " + bytes + ".");
        return with(next -> next.scanMemory = bytes);
    }

    /**
     * Sets whether {@code /changes?table=} follows several tables on one connection. It is off by default, because a
     * rule of a proxy or filter on a path such as {@code /tables/salaries/**} does not cover that route. The
     * {@link Authorizer} does.
     */
    public QueryOptions withMultiTableStreams(boolean enabled) {
        return with(next -> next.multiTableStreams = enabled);
    }

    /** Sets the memory that all subscriptions share, those in Java too. The default is 64 MiB. */
    public QueryOptions withSubscriptionMemory(long bytes) {
        check(
                bytes >= MIN_SUBSCRIPTION_MEMORY,
                "Subscriptions need at least " + MIN_SUBSCRIPTION_MEMORY + " bytes, not " + bytes + ".");
        return with(next -> next.subscriptionMemory = bytes);
    }

    /** Sets how many Kafka consumers may serve subscribers that are far behind, at one time. The default is 4. */
    public QueryOptions withCatchUpReaders(int readers) {
        check(readers > 0, "The limit on catch-up readers must be positive, not " + readers + ".");
        return with(next -> next.catchUpReaders = readers);
    }

    private QueryOptions with(Consumer<Values> change) {
        Values next = values.copy();
        change.accept(next);
        return new QueryOptions(next);
    }

    private static void check(boolean condition, String message) {
        if (!condition) {
            throw new IllegalArgumentException(message);
        }
    }
}
