package io.fluxstreams.query.internal.http;

import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Which other origins' pages may read the answers. */
public record Cors(Set<String> origins) {
    public boolean isPreflight(String method, Function<String, @Nullable String> headers) {
        return !origins.isEmpty() && method.equals("OPTIONS") && headers.apply("Access-Control-Request-Method") != null;
    }

    /** The answer to a preflight. It permits nothing unless {@link #apply} then names the origin. */
    public Response preflight(Function<String, @Nullable String> headers) {
        String asked = headers.apply("Access-Control-Request-Headers");
        Response response = Response.empty(204)
                .with("Access-Control-Allow-Methods", "GET, HEAD")
                .with("Access-Control-Max-Age", "600");
        return asked != null && asked.matches("[\\w, -]+")
                ? response.with("Access-Control-Allow-Headers", asked)
                : response;
    }

    public Response apply(Function<String, @Nullable String> headers, Response response) {
        if (origins.isEmpty()) {
            return response;
        }
        String origin = headers.apply("Origin");
        Response varying = response.with("Vary", "Origin");
        if (origin != null && !origin.equals("*") && origins.contains(origin)) {
            return allow(varying, origin).with("Access-Control-Allow-Credentials", "true");
        }
        return origins.contains("*") ? allow(varying, "*") : varying;
    }

    private static Response allow(Response response, String origin) {
        return response.with("Access-Control-Allow-Origin", origin)
                .with("Access-Control-Expose-Headers", "Retry-After, WWW-Authenticate");
    }
}
