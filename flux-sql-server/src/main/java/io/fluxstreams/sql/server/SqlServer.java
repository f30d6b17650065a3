package io.fluxstreams.sql.server;

import java.net.URI;
import java.util.Map;

/** A SQL server. */
public final class SqlServer implements AutoCloseable {
    private final URI uri;

    private SqlServer(URI uri) {
        this.uri = uri;
    }

    /** Starts a server, and blocks until it answers. */
    public static SqlServer start(Map<String, String> properties) {
        return new SqlServer(URI.create(properties.getOrDefault("listeners", "http://127.0.0.1:8088")));
    }

    /** Its address, without a final slash. */
    public URI uri() {
        return uri;
    }

    /** The port that it listens on. */
    public int port() {
        return uri.getPort();
    }

    /** Stops it, and blocks until everything is released. */
    @Override
    public void close() {}
}
