package io.fluxstreams.sql.server.internal.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.catalog.SettingCatalog;
import io.fluxstreams.sql.internal.plan.StateNames;
import io.fluxstreams.sql.internal.session.Secrets;
import io.fluxstreams.sql.internal.syntax.Spelling;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A server's properties, checked and sorted into its own, the planner's, the schema registry's and the applications'. A
 * mistake is an {@code IllegalArgumentException}. Immutable.
 */
public final class ServerConfig {
    public static final Logger LOG = LoggerFactory.getLogger("io.fluxstreams.sql.server");

    /** Starts the name of every topic, group and transaction that any server has for itself. */
    public static final String RESERVED_PREFIX = "_flux-sql-";

    public static final String QUERIES_FILE = "ksql.queries.file";
    public static final String CERTIFICATES = "flux.sql.tls.certificates";
    public static final String PRIVATE_KEY = "flux.sql.tls.key";
    public static final String TRUSTED = "flux.sql.tls.trusted";
    public static final String KEYSTORE = "ssl.keystore.location";
    public static final String PEER_SECRET = "flux.sql.peer.secret";
    public static final String HOSTS = "flux.sql.allowed.hosts";
    public static final String ORIGINS = "access.control.allow.origin";
    public static final String FUNCTIONS = "flux.sql.functions";

    private static final String LISTENERS = "listeners";
    private static final String ADVERTISED = "ksql.advertised.listener";
    private static final String SERVICE_ID = "ksql.service.id";
    private static final String USERS = "flux.sql.users.file";
    private static final String WAIVER = "flux.sql.allow.anonymous";
    private static final String REPLICAS = "ksql.internal.topic.replicas";
    private static final Set<String> OWN = Stream.concat(
                    Stream.of(
                            LISTENERS,
                            "port",
                            ADVERTISED,
                            SERVICE_ID,
                            USERS,
                            WAIVER,
                            REPLICAS,
                            QUERIES_FILE,
                            CERTIFICATES,
                            PRIVATE_KEY,
                            TRUSTED,
                            PEER_SECRET,
                            HOSTS,
                            ORIGINS,
                            FUNCTIONS),
                    Stream.of(ServerLimit.values()).map(ServerLimit::property))
            .collect(Collectors.toUnmodifiableSet());

    /** A server that ignored one of these would be more open than its operator believes. */
    private static final Pattern PROTECTIVE = Pattern.compile(
            "authentication\\..*|ksql\\.authentication\\..*"
                    + "|ksql\\.security\\..*|(ksql\\.internal\\.)?ssl\\.client\\.auth(entication)?|rest\\.servlet\\.initializor\\.classes");

    private static final Set<String> SET_FOR_EACH_QUERY =
            Set.of("application.id", "application.server", "client.id", "processing.guarantee");

    private final Map<String, String> given = new TreeMap<>();
    private final Map<String, String> defaults = new TreeMap<>();
    private final Map<String, String> ambient = new TreeMap<>();
    private final Map<String, String> application = new TreeMap<>();
    private final Map<ServerLimit, Integer> limits = new HashMap<>();
    private final List<String> warnings = new ArrayList<>();
    private final Listener listener;
    private final @Nullable Users users;
    private final Settings settings;

    public ServerConfig(Map<String, String> properties) {
        properties.forEach((name, value) -> given.put(name.strip(), value.strip()));
        given.values().removeIf(String::isEmpty);
        given.putIfAbsent(SERVICE_ID, "default_");
        given.putIfAbsent(LISTENERS, "http://127.0.0.1:8088");
        if (!serviceId().matches("[\\w.-]{1,80}")) {
            throw new IllegalArgumentException(
                    SERVICE_ID + " can have up to 80 letters, digits and ._-, so not '" + serviceId() + "'.");
        }
        given.forEach(this::sort);
        application.putIfAbsent("bootstrap.servers", "localhost:9092");
        Optional.ofNullable(get(REPLICAS)).ifPresent(count -> application.putIfAbsent("replication.factor", count));
        Stream.of(ServerLimit.values()).forEach(limit -> limits.put(limit, limit.in(given)));
        listener = listener(given);
        users = Optional.ofNullable(get(USERS)).map(Path::of).map(Users::read).orElse(null);
        settings = Settings.builder(prefix() + "server", requireNonNull(application.get("bootstrap.servers")))
                .setAll(application)
                .build();
        // Each query would repeat the warnings about these.
        application.keySet().removeIf(name -> !settings.asMap().containsKey(name));
        checkSafety();
        warnings.forEach(warning -> LOG.warn("{}", warning));
    }

    /** Whether a topic belongs to a SQL server or to Kafka, so that no statement may name it. */
    public static boolean isReserved(String topic) {
        return topic.replace('.', '_').startsWith(RESERVED_PREFIX) || topic.startsWith("__");
    }

    public String serviceId() {
        return requireNonNull(get(SERVICE_ID));
    }

    /**
     * Starts the names of this service's topics and groups. It ends in a hash, so that no service's prefix starts with
     * another's.
     */
    public String prefix() {
        return RESERVED_PREFIX + serviceId() + "-"
                + StateNames.hash(serviceId()).substring(0, 4) + "-";
    }

    public @Nullable String get(String name) {
        return given.get(name);
    }

    public List<String> list(String name) {
        String text = get(name);
        return text == null ? List.of() : List.of(text.split("\\s*,\\s*", -1));
    }

    public int limit(ServerLimit limit) {
        return requireNonNull(limits.get(limit));
    }

    public Duration duration(ServerLimit limit) {
        return Duration.ofMillis(limit(limit));
    }

    public Listener listener() {
        return listener;
    }

    /** Where the other servers reach this one, once it listens on a port. */
    public Listener advertised(int port) {
        String text = get(ADVERTISED);
        if (text != null) {
            return Listener.parse(ADVERTISED, text);
        }
        try {
            String host = listener.address().isAnyLocalAddress()
                    ? InetAddress.getLocalHost().getHostName()
                    : listener.host();
            return new Listener(listener.tls(), host, port);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("This machine's name is unknown. Set " + ADVERTISED + ".", e);
        }
    }

    public @Nullable Users users() {
        return users;
    }

    /** What every application and every client of the server starts from. */
    public Settings settings() {
        return settings;
    }

    /** Whether the operator has chosen what becomes of failed records. */
    public boolean hasErrorPolicy() {
        return application.containsKey("error.policy");
    }

    /** Properties of the planner that are never stored, such as a registry's address and credentials. */
    public Map<String, String> ambient() {
        return Collections.unmodifiableMap(ambient);
    }

    public RequestProperties newRequest() {
        return new RequestProperties(defaults);
    }

    public List<String> warnings() {
        return List.copyOf(warnings);
    }

    /** The properties for SHOW PROPERTIES. A value is shown only if it is known to be no secret. */
    public Map<String, String> shown() {
        Map<String, String> shown = new TreeMap<>(given);
        Stream.of(ServerLimit.values()).forEach(limit -> shown.put(limit.property(), Integer.toString(limit(limit))));
        shown.replaceAll((name, value) -> isPublic(name) ? Secrets.shown(name, value) : Secrets.HIDDEN);
        return shown;
    }

    /** A message without the secrets that a library may have quoted in it. */
    public String withoutSecrets(String message) {
        String text = message;
        for (Map.Entry<String, String> property : given.entrySet()) {
            if (Secrets.isSecret(property.getKey()) && property.getValue().length() > 3) {
                text = text.replace(property.getValue(), Secrets.HIDDEN);
            }
        }
        return Secrets.withoutUserInfo(text);
    }

    private boolean isPublic(String name) {
        String plain = RequestProperties.plain(name);
        return OWN.contains(name)
                || defaults.containsKey(plain)
                || SettingCatalog.all().containsKey(plain)
                || plain.matches("security\\.protocol|sasl\\.mechanism|ksql\\.schema\\.registry\\.url");
    }

    private void sort(String name, String value) {
        String plain = RequestProperties.plain(name);
        if (OWN.contains(name)) {
            return;
        }
        if (RequestProperties.isPlanning(name)
                || plain.equals(RequestProperties.OFFSET_RESET)
                || name.equals(RequestProperties.FAIL_ON_BAD_RECORD)) {
            try {
                defaults.put(plain, RequestProperties.checked(plain, value));
            } catch (Refusal e) {
                throw new IllegalArgumentException(e.getMessage(), e);
            }
        } else if (name.matches("(ksql\\.)?schema\\.registry\\..*|ksql\\.functions\\..*")) {
            ambient.put(name, value);
        } else if (PROTECTIVE.matcher(name).matches()) {
            if (!value.matches("(?i)none|false") && (get(USERS) == null || !name.startsWith("authentication."))) {
                throw new IllegalArgumentException("This server does not have " + name + ", and would be less protected"
                        + " than that asks. Name its users in " + USERS + ", and remove the property.");
            }
            ignore(name, "");
        } else if (name.startsWith("flux.sql.")) {
            throw new IllegalArgumentException("There is no property " + name + "."
                    + Spelling.nearest(name, OWN)
                            .map(near -> " Did you mean " + near + "?")
                            .orElse(""));
        } else if (SET_FOR_EACH_QUERY.contains(plain)) {
            ignore(name, plain.equals("processing.guarantee") ? " Persistent queries are always exactly once." : "");
        } else if (plain.matches("(ksql|confluent|access\\.control|query\\.stream|server|listener|ui)\\..*")) {
            ignore(
                    name,
                    Spelling.nearest(name, OWN)
                            .map(near -> " Did you mean " + near + "?")
                            .orElse(""));
        } else if (!plain.equals(name) || !given.containsKey("ksql.streams." + name)) {
            application.put(plain, value);
        }
    }

    private void ignore(String name, String hint) {
        warnings.add("The property " + name + " has no effect on this server." + hint);
    }

    private void checkSafety() {
        if (listener.tls() && get(KEYSTORE) == null && (get(CERTIFICATES) == null || get(PRIVATE_KEY) == null)) {
            throw new IllegalArgumentException(
                    "An https listener needs " + CERTIFICATES + " and " + PRIVATE_KEY + ", or " + KEYSTORE + ".");
        }
        if (!listener.tls() && get(CERTIFICATES) != null) {
            throw new IllegalArgumentException(
                    CERTIFICATES + " is set, but the listener is http. Write https:// there.");
        }
        if (requireNonNullElse(get(PEER_SECRET), "x".repeat(16)).length() < 16) {
            throw new IllegalArgumentException(PEER_SECRET + " must have at least 16 characters.");
        }
        for (String origin : list(ORIGINS)) {
            if (!origin.matches("https?://[^/\\sA-Z*]+")) {
                throw new IllegalArgumentException(ORIGINS + " must list origins like https://app.example.com, not '"
                        + origin + "'. Their pages can run statements, so * is not allowed.");
            }
        }
        if (listener.address().isLoopbackAddress()) {
            return;
        }
        if (users == null && !"true".equalsIgnoreCase(get(WAIVER))) {
            throw new IllegalArgumentException(
                    "On " + listener.host() + ", other machines could run any statement. Name" + " the users in "
                            + USERS + ", or listen on 127.0.0.1, or accept that with " + WAIVER + "=true.");
        }
        if (get(PEER_SECRET) == null) {
            warnings.add(
                    "Without " + PEER_SECRET + ", servers on other machines cannot read this one's part of a table.");
        }
        if (!listener.tls()) {
            warnings.add("The server listens on " + listener.host() + " without TLS.");
        }
    }

    private static Listener listener(Map<String, String> given) {
        Listener listener = Listener.parse(LISTENERS, requireNonNull(given.get(LISTENERS)));
        String port = given.get("port");
        if (port != null && (!port.matches("[0-9]{1,5}") || Integer.parseInt(port) > 0xFFFF)) {
            throw new IllegalArgumentException("The port must be from 0 to 65535, not '" + port + "'.");
        }
        return port == null ? listener : new Listener(listener.tls(), listener.host(), Integer.parseInt(port));
    }
}
