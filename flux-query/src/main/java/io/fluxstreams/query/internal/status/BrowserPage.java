package io.fluxstreams.query.internal.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.http.Response;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The table browser. Its content security policy allows only its own scripts and styles, and calls to this server. */
public final class BrowserPage {
    private BrowserPage() {}

    /** Reads the page from the class path. */
    public static Response load() {
        try (InputStream page = BrowserPage.class.getResourceAsStream("browser.html")) {
            return page == null
                    ? new Problem(404, "The table browser is not on the class path. The tables are listed at /tables.")
                            .response()
                    : of(ClientModule.inlineInto(new String(page.readAllBytes(), UTF_8)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static Response of(String source) {
        // Browsers hash an element's text after they have normalized its line ends.
        String html = source.replace("\r\n", "\n");
        String policy = "default-src 'none'; script-src " + hashes(html, "script") + "; style-src "
                + hashes(html, "style")
                + "; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
        return Response.of(200, "text/html; charset=utf-8", html.getBytes(UTF_8))
                .with("Content-Security-Policy", policy)
                .with("Referrer-Policy", "no-referrer");
    }

    private static String hashes(String html, String element) {
        String hashes = Pattern.compile("<" + element + "\\b[^>]*>(.*?)</" + element + ">", Pattern.DOTALL)
                .matcher(html)
                .results()
                .map(match -> "'sha256-" + Base64.getEncoder().encodeToString(sha256(match.group(1))) + "'")
                .collect(Collectors.joining(" "));
        return hashes.isEmpty() ? "'none'" : hashes;
    }

    private static byte[] sha256(String text) {
        try {
            return MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java platform has SHA-256", e);
        }
    }
}
