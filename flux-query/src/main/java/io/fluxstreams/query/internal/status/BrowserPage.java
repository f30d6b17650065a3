package io.fluxstreams.query.internal.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.http.Response;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A page for people. Its content security policy allows only its own scripts and styles, and calls to this server. */
public final class BrowserPage {
    private BrowserPage() {}

    /** Reads the table browser from the class path. */
    public static Response load() {
        return load("/io/fluxstreams/query/internal/status/browser.html");
    }

    /** Reads a page, with the style sheets and modules that it names, from an absolute path on the class path. */
    public static Response load(String path) {
        String page = PageBundler.bundle(path);
        return page == null
                ? new Problem(404, "This page is not on the class path. The tables are listed at /tables.").response()
                : of(page);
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
