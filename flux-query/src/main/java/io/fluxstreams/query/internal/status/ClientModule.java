package io.fluxstreams.query.internal.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.http.Response;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The JavaScript module that keeps live copies of tables. Its directory is also an npm package. */
public final class ClientModule {
    private static final Pattern IMPORT = Pattern.compile("import (\\{[\\w, ]+\\}) from \"\\./client\\.js\";");

    private ClientModule() {}

    /** Reads {@code client.js} or {@code client.d.ts} from the class path. */
    public static Response load(String file) {
        String source = read(file);
        return source == null
                ? new Problem(404, "The file " + file + " is not on the class path.").response()
                : Response.of(
                        200,
                        (file.endsWith(".js") ? "text/javascript" : "text/plain") + "; charset=utf-8",
                        source.getBytes(UTF_8));
    }

    /** Puts the module in place of a page's import of it, so that the page's policy need allow no script by address. */
    static String inlineInto(String page) {
        return IMPORT.matcher(page)
                .replaceFirst(found -> Matcher.quoteReplacement("const " + found.group(1) + " = (() => {\n"
                        + requireNonNull(read("client.js"), "client.js").replaceAll("(?m)^export ", "") + "return "
                        + found.group(1) + ";\n})();"));
    }

    private static @Nullable String read(String file) {
        try (InputStream in = ClientModule.class.getResourceAsStream("/io/fluxstreams/query/js/" + file)) {
            return in == null ? null : new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
