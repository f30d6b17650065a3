package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.internal.value.SizeLimits;
import java.net.URI;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

final class UrlFunctions {
    private UrlFunctions() {}

    @SqlFunction(
            value = "The text escaped for use in a URL's query.",
            examples = "URL_ENCODE_PARAM('a&b c') gives a%26b+c")
    static String urlEncodeParam(String text) {
        String encoded = URLEncoder.encode(text, StandardCharsets.UTF_8);
        SizeLimits.checkLength(encoded.length());
        return encoded;
    }

    @SqlFunction(value = "The reverse of URL_ENCODE_PARAM.", examples = "URL_DECODE_PARAM('a%26b+c') gives a&b c")
    static String urlDecodeParam(String text) {
        return URLDecoder.decode(text, StandardCharsets.UTF_8);
    }

    @SqlFunction(value = "The scheme, or null.", examples = "URL_EXTRACT_PROTOCOL('https://example.org') gives https")
    static @Nullable String urlExtractProtocol(String url) {
        return URI.create(url).getScheme();
    }

    @SqlFunction(
            value = "The host, or null.",
            examples = "URL_EXTRACT_HOST('https://ann@example.org:8443/a') gives example.org")
    static @Nullable String urlExtractHost(String url) {
        return URI.create(url).getHost();
    }

    @SqlFunction(
            value = "The port, or null if none is written.",
            examples = "URL_EXTRACT_PORT('https://example.org:8443') gives 8443")
    static @Nullable Integer urlExtractPort(String url) {
        int port = URI.create(url).getPort();
        return port < 0 ? null : port;
    }

    @SqlFunction(value = "The path, unescaped.", examples = "URL_EXTRACT_PATH('https://example.org/a/b?c') gives /a/b")
    static @Nullable String urlExtractPath(String url) {
        return URI.create(url).getPath();
    }

    @SqlFunction(
            value = "The query, unescaped, or null.",
            examples = "URL_EXTRACT_QUERY('https://example.org/?a=1&b=2') gives a=1&b=2")
    static @Nullable String urlExtractQuery(String url) {
        return URI.create(url).getQuery();
    }

    @SqlFunction(
            value = "What follows the #, or null.",
            examples = "URL_EXTRACT_FRAGMENT('https://example.org/#top') gives top")
    static @Nullable String urlExtractFragment(String url) {
        return URI.create(url).getFragment();
    }

    @SqlFunction(
            value = "The first value of a parameter of the query with its percent escapes undone, or null.",
            examples = "URL_EXTRACT_PARAMETER('https://example.org/?a=1&b=x%26y', 'b') gives x&y")
    static @Nullable String urlExtractParameter(String url, String name) {
        String query = URI.create(url).getRawQuery();
        for (String parameter : StringFunctions.split(query == null ? "" : query, "&")) {
            String[] parts = parameter.replace("+", "%2B").split("=", 2);
            if (urlDecodeParam(parts[0]).equals(name)) {
                return parts.length == 1 ? null : urlDecodeParam(parts[1]);
            }
        }
        return null;
    }
}
