package io.fluxstreams.query.internal.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.http.Response;

/** The JavaScript module that keeps live copies of tables. Its directory is also an npm package. */
public final class ClientModule {
    private ClientModule() {}

    /** Reads {@code client.js} or {@code client.d.ts} from the class path. */
    public static Response load(String file) {
        String source = PageBundler.read("/io/fluxstreams/query/js/" + file);
        return source == null
                ? new Problem(404, "The file " + file + " is not on the class path.").response()
                : Response.of(
                        200,
                        (file.endsWith(".js") ? "text/javascript" : "text/plain") + "; charset=utf-8",
                        source.getBytes(UTF_8));
    }
}
