package io.fluxstreams.query;

import static io.fluxstreams.query.ExposedTable.offLoop;
import static io.fluxstreams.query.Problem.quote;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.view.QueryAccess;
import io.fluxstreams.internal.view.SerializedTable;
import io.fluxstreams.status.Health;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Sends each request to its route, by way of the authorizer. A refusal is a {@link Problem}, thrown or signalled. */
final class Routes {
    private static final String APPLICATION = "what describes this application";
    private static final Duration HEALTH_PATIENCE = Duration.ofMillis(500);

    private final FluxStreams app;
    private final QueryOptions.Values options;
    private final Map<String, ExposedTable> exposed = new TreeMap<>();
    private final Hosts hosts;
    private final RowRoutes rows;
    private final StatusRoutes status;
    private final ChangeRoutes changes;
    private final PeerRoute peers;
    private final QueryResponse browser = BrowserPage.load();

    Routes(FluxStreams app, QueryOptions.Values options, Json json, ChangeRoutes changes, PeerRoute peers) {
        QueryAccess access = QueryAccess.of(app);
        List<String> names =
                access.tables().stream().map(TableSpec::name).sorted().toList();
        Stream.concat(options.exposed.stream(), options.keyTypes.keySet().stream())
                .filter(name -> !names.contains(name))
                .findFirst()
                .ifPresent(name -> {
                    throw new FluxStreamsException("The query options name the table '" + name
                            + "', which the topology does not have. Its tables are " + names + ".");
                });
        for (TableSpec<?, ?, ?> spec : access.tables()) {
            if (options.exposeAll || options.exposed.contains(spec.name())) {
                exposed.put(spec.name(), new ExposedTable(access.views().table(spec), json, options));
            }
        }
        this.app = app;
        this.options = options;
        this.hosts = new Hosts(
                options.hosts,
                Stream.concat(
                        Stream.of(options.host),
                        Stream.ofNullable(app.settings().applicationServer())));
        this.rows = new RowRoutes(options.deadline, new ScanMemory(options.scanMemory, options.deadline));
        this.status = new StatusRoutes(app, options.deadline);
        this.changes = changes;
        this.peers = peers;
    }

    Mono<QueryResponse> route(QueryRequest request) {
        Target target = Target.parse(request.target());
        if (!target.path().startsWith(options.basePath)) {
            throw noRoute(target);
        }
        String path = target.path().substring(options.basePath.length());
        if (path.startsWith(PeerRoute.PATH) && request.method().equals("POST")) {
            return peers.answer(Target.decode(path.substring(PeerRoute.PATH.length())), request);
        }
        // Other instances prove themselves by their signatures, whatever they call this one.
        hosts.check(request);
        if (!request.method().equals("GET") && !request.method().equals("HEAD")) {
            throw new Problem(405, "Tables can only be read. Use GET.").with("Allow", "GET, HEAD");
        }
        return switch (path) {
            case "" ->
                Mono.just(toBrowser(request.target().substring(target.path().length())));
            case "/" -> Mono.just(browser);
            case "/health", "/health/ready" -> health(request, Health::ready);
            case "/health/live" -> health(request, Health::live);
            case "/tables" -> admit(request).then(visible(request)).flatMap(status::tables);
            case "/instances" -> admit(request).then(visible(request)).map(status::instances);
            case "/topology" -> admit(request).then(Mono.fromSupplier(status::topology));
            case "/metrics" -> admit(request).then(offLoop(() -> Prometheus.scrape(app.meterRegistry())));
            default -> table(path.split("/", 5), request, target);
        };
    }

    /** Routes {@code /tables/{name}/{what}} and {@code /tables/{name}/rows/{key}}. */
    private Mono<QueryResponse> table(String[] path, QueryRequest request, Target target) {
        if (path.length < 4 || !path[0].isEmpty() || !path[1].equals("tables")) {
            throw noRoute(target);
        }
        String name = Target.decode(path[2]);
        return grant(request, name).flatMap(answer -> {
            Grant grant = answer.orRefuse("table " + quote(name));
            ExposedTable table = exposed.get(name);
            if (table == null) {
                throw new Problem(
                        404, "No table " + quote(name) + " is exposed. Those that are, are listed at /tables.");
            }
            return switch (path.length == 4 ? path[3] : path[3] + "/") {
                case "rows" -> rows.scan(table, target.all("key"), target, grant);
                case "rows/" -> rows.lookup(table, Target.decode(path[4]), target, grant);
                case "changes" -> changes.changes(table, request, target, grant);
                case "location" -> location(table, target, grant);
                default -> throw noRoute(target);
            };
        });
    }

    private Mono<QueryResponse> location(ExposedTable table, Target target, Grant grant) {
        if (target.all("key").size() != 1) {
            throw Problem.badRequest("Name one key, as in location?key=north.");
        }
        return table.select(target.all("key"), new Target(target.path(), Map.of()), grant)
                .flatMap(filter -> table.table.locate(filter, options.deadline))
                .map(location -> status.location(location, table.table));
    }

    /** The verdict must not depend on the authorizer, or its outage would have healthy instances restarted. */
    private Mono<QueryResponse> health(QueryRequest request, Predicate<Health> test) {
        return grant(request, null)
                .filter(Grant::allowed)
                .flatMap(grant -> visible(request))
                .timeout(HEALTH_PATIENCE)
                .onErrorComplete()
                .singleOptional()
                .map(visible -> status.health(test, visible.orElse(null)));
    }

    /** The page calls relative URLs, which resolve under the base path only if its own ends in a slash. */
    private QueryResponse toBrowser(String query) {
        String last = options.basePath.substring(options.basePath.lastIndexOf('/') + 1);
        return QueryResponse.empty(302).with("Location", last + "/" + (query.matches("[!-~]*") ? query : ""));
    }

    private Mono<Grant> admit(QueryRequest request) {
        return grant(request, null).map(grant -> grant.orRefuse(APPLICATION));
    }

    private Mono<List<SerializedTable>> visible(QueryRequest request) {
        return Flux.fromIterable(exposed.values())
                .map(table -> table.table)
                .filterWhen(table -> grant(request, table.name()).map(Grant::allowed))
                .collectList();
    }

    private Mono<Grant> grant(QueryRequest request, @Nullable String table) {
        return Mono.defer(() -> options.authorizer.authorize(request, table)).defaultIfEmpty(Grant.none());
    }

    private Problem noRoute(Target target) {
        return new Problem(
                404, "Nothing is at " + quote(target.path()) + ". Start from " + options.basePath + "/tables.");
    }
}
