package io.fluxstreams.query;

import static io.fluxstreams.query.internal.http.Problem.quote;
import static io.fluxstreams.query.internal.table.ExposedTable.offEventLoop;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.store.IndexKeys;
import io.fluxstreams.internal.store.ViewSpec;
import io.fluxstreams.internal.view.QueryAccess;
import io.fluxstreams.internal.view.SerializedTable;
import io.fluxstreams.query.internal.http.AllowedHosts;
import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.http.RequestTarget;
import io.fluxstreams.query.internal.http.Response;
import io.fluxstreams.query.internal.peer.PeerKeys;
import io.fluxstreams.query.internal.peer.PeerRoute;
import io.fluxstreams.query.internal.status.BrowserPage;
import io.fluxstreams.query.internal.status.ClientModule;
import io.fluxstreams.query.internal.status.MetricsRoute;
import io.fluxstreams.query.internal.status.StatusRoutes;
import io.fluxstreams.query.internal.table.ChangeRoutes;
import io.fluxstreams.query.internal.table.ExposedTable;
import io.fluxstreams.query.internal.table.KeyParser;
import io.fluxstreams.query.internal.table.RowJson;
import io.fluxstreams.query.internal.table.RowRoutes;
import io.fluxstreams.query.internal.table.ScanBudget;
import io.fluxstreams.query.internal.table.Visibility;
import io.fluxstreams.status.Health;
import java.time.Duration;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Authorizes each request and sends it to its route. A refusal is a {@link Problem}, thrown or signalled. */
final class RequestRouter {
    private static final String APPLICATION = "what describes this application";
    private static final Duration HEALTH_AUTHORIZER_TIMEOUT = Duration.ofMillis(500);

    private final FluxStreams app;
    private final QueryOptions.Values options;
    private final Map<String, ExposedTable> exposed = new TreeMap<>();
    private final AllowedHosts hosts;
    private final RowRoutes rows;
    private final StatusRoutes status;
    private final ChangeRoutes changes;
    private final PeerRoute peers;
    private final Response browser = BrowserPage.load();
    private final Response module = ClientModule.load("client.js");
    private final Response moduleTypes = ClientModule.load("client.d.ts");

    RequestRouter(FluxStreams app, QueryOptions.Values options, RowJson json, ChangeRoutes changes, PeerRoute peers) {
        QueryAccess access = QueryAccess.of(app);
        List<String> names =
                access.tables().stream().map(ViewSpec::name).sorted().toList();
        Stream.concat(options.exposed.stream(), options.keyTypes.keySet().stream())
                .filter(name -> !names.contains(name))
                .findFirst()
                .ifPresent(name -> {
                    throw new FluxStreamsException("The query options name the table '" + name
                            + "', which the topology does not have. Its tables are " + names + ".");
                });
        IdentityHashMap<Serde<?>, @Nullable Class<?>> keyTypes = new IdentityHashMap<>();
        access.tables().forEach(spec -> keyTypes.putIfAbsent(spec.keySerde(), options.keyTypes.get(spec.name())));
        for (ViewSpec spec : access.tables()) {
            if (options.exposeAll || options.exposed.contains(spec.name())) {
                SerializedTable table = access.views().table(spec);
                IndexKeys<?, ?, ?> index = table.codec().index();
                String keysOf = index == null ? spec.name() : index.table().name();
                KeyParser keys = new KeyParser(
                        spec.name(),
                        table.codec().keySerde(),
                        options.keyTypes.get(keysOf),
                        keyTypes::get,
                        options.mapper);
                exposed.put(spec.name(), new ExposedTable(table, keys, json, options.maxKeys));
            }
        }
        this.app = app;
        this.options = options;
        this.hosts = new AllowedHosts(
                options.hosts,
                Stream.concat(
                        Stream.of(options.host),
                        Stream.ofNullable(app.settings().applicationServer())));
        this.rows = new RowRoutes(options.deadline, new ScanBudget(options.scanMemory, options.deadline));
        this.status = new StatusRoutes(app, options.deadline);
        this.changes = changes;
        this.peers = peers;
    }

    Mono<Response> route(QueryRequest request) {
        RequestTarget target = RequestTarget.parse(request.target());
        if (!target.path().startsWith(options.basePath)) {
            throw noRoute(target);
        }
        String path = target.path().substring(options.basePath.length());
        if (path.startsWith(PeerRoute.PATH) && request.method().equals("POST")) {
            return peers.answer(
                    RequestTarget.decode(path.substring(PeerRoute.PATH.length())),
                    request.header(PeerKeys.HEADER),
                    request.remoteAddress(),
                    Flux.defer(request::body));
        }
        // Requests from other instances skip this check: their signatures authenticate them, whatever host they name.
        hosts.check(request.header("Host"));
        if (!request.method().equals("GET") && !request.method().equals("HEAD")) {
            throw new Problem(405, "Tables can only be read. Use GET.").with("Allow", "GET, HEAD");
        }
        return switch (path) {
            case "" ->
                Mono.just(redirectToBrowser(
                        request.target().substring(target.path().length())));
            case "/" -> Mono.just(browser);
            case "/client.js" -> Mono.just(module);
            case "/client.d.ts" -> Mono.just(moduleTypes);
            case "/health", "/health/ready" -> health(request, Health::ready);
            case "/health/live" -> health(request, Health::live);
            case "/tables" ->
                authorizeStatus(request).then(visibleTables(request)).flatMap(status::tables);
            case "/changes" -> severalTables(request, target);
            case "/instances" ->
                authorizeStatus(request).then(visibleTables(request)).map(status::instances);
            case "/topology" -> authorizeStatus(request).then(Mono.fromSupplier(status::topology));
            case "/metrics" ->
                authorizeStatus(request).then(offEventLoop(() -> MetricsRoute.scrape(app.meterRegistry())));
            default -> table(path.split("/", 5), request, target);
        };
    }

    /** Routes {@code /tables/{name}/{what}} and {@code /tables/{name}/rows/{key}}. */
    private Mono<Response> table(String[] path, QueryRequest request, RequestTarget target) {
        if (path.length < 4 || !path[0].isEmpty() || !path[1].equals("tables")) {
            throw noRoute(target);
        }
        return authorize(request, RequestTarget.decode(path[2])).flatMap(granted -> {
            ExposedTable table = granted.table();
            Visibility allowed = granted.visibility();
            return switch (path.length == 4 ? path[3] : path[3] + "/") {
                case "rows" -> rows.scan(table, target.all("key"), target, allowed);
                case "rows/" -> rows.lookup(table, RequestTarget.decode(path[4]), target, allowed);
                case "changes" -> changes.subscribe(table, request.header("Last-Event-ID"), target, allowed);
                case "location" -> location(table, target, allowed);
                default -> throw noRoute(target);
            };
        });
    }

    private Mono<Response> severalTables(QueryRequest request, RequestTarget target) {
        if (!options.multiTableStreams) {
            throw new Problem(
                    403,
                    "This server follows one table on a connection. Use /tables/{name}/changes, or allow several with"
                            + " QueryOptions.withMultiTableStreams or flux-streams.http.multi-table-streams.");
        }
        return changes.subscribeToAll(name -> authorize(request, name), request.header("Last-Event-ID"), target);
    }

    private Mono<ChangeRoutes.Granted> authorize(QueryRequest request, String name) {
        return grant(request, name).map(grant -> {
            Visibility allowed = grant.orRefuse("table " + quote(name));
            ExposedTable table = exposed.get(name);
            if (table == null) {
                throw new Problem(
                        404, "No table " + quote(name) + " is exposed. Those that are, are listed at /tables.");
            }
            return new ChangeRoutes.Granted(
                    table, table.index == null ? allowed : table.index.under(allowed, grant.showsIndex(name)));
        });
    }

    private Mono<Response> location(ExposedTable table, RequestTarget target, Visibility allowed) {
        if (target.all("key").size() != 1) {
            throw Problem.badRequest("Name one key, as in location?key=north.");
        }
        return table.select(target.all("key"), target.withoutParameters(), allowed)
                .filter(filter -> filter.keys() != null)
                .switchIfEmpty(Mono.error(() -> Problem.badRequest(
                        "The rows with one value of an index can be in any partition. Name a row's whole key.")))
                .flatMap(filter -> table.table.locate(filter, options.deadline))
                .map(location -> status.location(location, table.table));
    }

    /** The status must not depend on the authorizer, or an outage of it would get healthy instances restarted. */
    private Mono<Response> health(QueryRequest request, Predicate<Health> test) {
        return grant(request, null)
                .filter(Grant::allowed)
                .flatMap(grant -> visibleTables(request))
                .timeout(HEALTH_AUTHORIZER_TIMEOUT)
                .onErrorComplete()
                .singleOptional()
                .flatMap(visibleTables -> status.health(test, visibleTables.orElse(null)));
    }

    /** The page uses relative URLs, which resolve under the base path only if the page's URL ends in a slash. */
    private Response redirectToBrowser(String query) {
        String last = options.basePath.substring(options.basePath.lastIndexOf('/') + 1);
        return Response.empty(302).with("Location", last + "/" + (query.matches("[!-~]*") ? query : ""));
    }

    private Mono<Visibility> authorizeStatus(QueryRequest request) {
        return grant(request, null).map(grant -> grant.orRefuse(APPLICATION));
    }

    private Mono<List<SerializedTable>> visibleTables(QueryRequest request) {
        return Flux.fromIterable(exposed.values())
                .map(table -> table.table)
                .filterWhen(table -> grant(request, table.name()).map(Grant::allowed))
                .collectList();
    }

    /** An index has the grant of its table. */
    private Mono<Grant> grant(QueryRequest request, @Nullable String name) {
        ExposedTable known = name == null ? null : exposed.get(name);
        String table = known == null || known.index == null ? name : known.index.table();
        return Mono.defer(() -> options.authorizer.authorize(request, table)).defaultIfEmpty(Grant.none());
    }

    private Problem noRoute(RequestTarget target) {
        return new Problem(
                404, "Nothing is at " + quote(target.path()) + ". Start from " + options.basePath + "/tables.");
    }
}
