package io.fluxstreams.query;

import java.util.Set;

/** Which other origins' pages may read the answers. */
record Cors(Set<String> origins) {
    boolean isPreflight(QueryRequest request) {
        return !origins.isEmpty()
                && request.method().equals("OPTIONS")
                && request.header("Access-Control-Request-Method") != null;
    }

    /** The answer to a preflight. It permits nothing unless {@link #apply} then names the origin. */
    QueryResponse preflight(QueryRequest request) {
        String asked = request.header("Access-Control-Request-Headers");
        QueryResponse response = QueryResponse.empty(204)
                .with("Access-Control-Allow-Methods", "GET, HEAD")
                .with("Access-Control-Max-Age", "600");
        return asked != null && asked.matches("[\\w, -]+")
                ? response.with("Access-Control-Allow-Headers", asked)
                : response;
    }

    QueryResponse apply(QueryRequest request, QueryResponse response) {
        if (origins.isEmpty()) {
            return response;
        }
        String origin = request.header("Origin");
        QueryResponse varying = response.with("Vary", "Origin");
        if (origin != null && !origin.equals("*") && origins.contains(origin)) {
            return allow(varying, origin).with("Access-Control-Allow-Credentials", "true");
        }
        return origins.contains("*") ? allow(varying, "*") : varying;
    }

    private static QueryResponse allow(QueryResponse response, String origin) {
        return response.with("Access-Control-Allow-Origin", origin)
                .with("Access-Control-Expose-Headers", "Retry-After, WWW-Authenticate");
    }
}
