package io.fluxstreams.sql.server.internal.http;

import io.fluxstreams.query.internal.http.AllowedHosts;
import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.sql.server.internal.config.Listener;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.config.Users;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a request may be looked at: by the host that it names, the page that sent it, and its user.
 *
 * <p>A browser says with every POST which page sent it, and cannot be made to leave that out. Other clients say nothing,
 * so they need no token and no particular content type.
 */
final class Gate {
    private final @Nullable Users users;
    private final Set<String> origins;
    private final AllowedHosts hosts;

    Gate(ServerConfig config, Listener advertised) {
        users = config.users();
        origins = Set.copyOf(config.list(ServerConfig.ORIGINS));
        Set<String> allowed = Set.copyOf(config.list(ServerConfig.HOSTS));
        // A page that has pointed its own name at this server gets no credentials from the browser.
        boolean needless = allowed.isEmpty()
                && users != null
                && !config.listener().address().isLoopbackAddress();
        hosts = new AllowedHosts(
                needless ? null : allowed, Stream.of(config.listener().host(), advertised.host()));
    }

    /** Refuses a request that a foreign page has made, and lets a listed one read the answer. */
    void checkSite(HttpExchange exchange) {
        String host = exchange.header("Host");
        try {
            hosts.check(host);
        } catch (Problem e) {
            throw new Refusal(
                    Refusal.FORBIDDEN,
                    "This server does not answer to the host " + Problem.quote(String.valueOf(host))
                            + ". Call it by its address, or list that name in " + ServerConfig.HOSTS + ".",
                    e);
        }
        String origin = exchange.header("Origin");
        String site = exchange.header("Sec-Fetch-Site");
        if (origin != null && origins.contains(origin)) {
            exchange.response()
                    .header("Access-Control-Allow-Origin", origin)
                    .header("Access-Control-Allow-Credentials", "true")
                    .header("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID")
                    .header("Vary", "Origin");
            return;
        }
        // Behind a proxy the Host may not be the page's, and then only the browser knows that they are one site.
        boolean foreign = site != null
                ? !site.equals("same-origin") && !site.equals("none")
                : origin != null && !origin.replaceFirst("^https?://", "").equalsIgnoreCase(host);
        boolean link =
                exchange.method().equals("GET") && exchange.request().fullPath().equals("/");
        if (foreign && !link) {
            throw new Refusal(
                    Refusal.FORBIDDEN,
                    "A page of another site may not call this server. To allow one, list its origin in "
                            + ServerConfig.ORIGINS + ".");
        }
    }

    Users.User user(HttpExchange exchange) {
        return users == null ? Users.User.ANYONE : users.authenticate(exchange.header("Authorization"));
    }
}
