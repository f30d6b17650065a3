package io.fluxstreams.schemas.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.jspecify.annotations.Nullable;

/** Where the registry is, and how to be let in. */
final class ConnectionSettings {
    private static final String URL = "schema.registry.url";
    private static final String PREFIX = "schema.registry.";

    /** Without credentials and without a slash at the end. */
    final List<String> urls = new ArrayList<>();

    final Map<String, String> headers = new LinkedHashMap<>();
    final Duration connectTimeout;
    final Duration readTimeout;
    final @Nullable SSLContext tls;
    final @Nullable OAuthTokens oauth;

    ConnectionSettings(Map<String, ?> settings) {
        SettingReader reader = new SettingReader(settings);
        String userInUrl = null;
        for (String url : reader.list(URL)) {
            URI uri = parse(url, URL + " must be one or more URLs, such as https://registry:8081.");
            userInUrl = userInUrl != null ? userInUrl : uri.getUserInfo();
            String authority = uri.getRawAuthority();
            urls.add(uri.getScheme() + "://" + authority.substring(authority.lastIndexOf('@') + 1)
                    + uri.getRawPath().replaceFirst("/+$", ""));
        }
        if (urls.isEmpty()) {
            throw new ConfigException("The schema registry's address is missing. Set " + URL + ".");
        }
        connectTimeout = Duration.ofMillis(reader.number("http.connect.timeout.ms", 10_000, 1));
        readTimeout = Duration.ofMillis(reader.number("http.read.timeout.ms", 10_000, 1));
        tls = tls(settings);
        oauth = reader.choice("bearer.auth.credentials.source", "STATIC_TOKEN", "STATIC_TOKEN", "OAUTHBEARER")
                        .equals("OAUTHBEARER")
                ? oauth(reader, connectTimeout.plus(readTimeout))
                : null;
        authorize(reader, userInUrl);
    }

    private void authorize(SettingReader reader, @Nullable String userInUrl) {
        String userInfo = reader.text("basic.auth.user.info", reader.text(PREFIX + "basic.auth.user.info", ""));
        String source = reader.choice(
                "basic.auth.credentials.source", userInfo.isEmpty() ? "URL" : "USER_INFO", "URL", "USER_INFO");
        if (source.equals("USER_INFO") && !userInfo.contains(":")) {
            throw new ConfigException("basic.auth.user.info must be user:password.");
        }
        String user = source.equals("URL") ? userInUrl : userInfo;
        header(reader, "bearer.auth.token", "Authorization", "Bearer ");
        header(reader, "bearer.auth.logical.cluster", "target-sr-cluster", "");
        header(reader, "bearer.auth.identity.pool.id", "Confluent-Identity-Pool-Id", "");
        if (user != null
                && headers.put("Authorization", "Basic " + Base64.getEncoder().encodeToString(user.getBytes(UTF_8)))
                        != null) {
            throw new ConfigException("The schema registry has both a password and bearer.auth.token. Remove one.");
        }
        if (oauth != null && headers.containsKey("Authorization")) {
            throw new ConfigException(
                    "The schema registry has OAUTHBEARER, and a password or bearer.auth.token too. Remove one.");
        }
    }

    private static OAuthTokens oauth(SettingReader reader, Duration patience) {
        String issuer = "bearer.auth.issuer.endpoint.url";
        return new OAuthTokens(
                parse(required(reader, issuer), issuer + " must be a URL, such as https://login.example.com/token."),
                required(reader, "bearer.auth.client.id"),
                required(reader, "bearer.auth.client.secret"),
                reader.text("bearer.auth.scope", ""),
                patience);
    }

    private static String required(SettingReader reader, String setting) {
        String value = reader.text(setting, "");
        if (value.isEmpty()) {
            throw new ConfigException("OAUTHBEARER needs " + setting + ". Set it.");
        }
        return value;
    }

    private void header(SettingReader reader, String setting, String name, String prefix) {
        String value = reader.text(setting, "");
        if (!value.matches("[ -~]*")) {
            throw new ConfigException(setting + " must be printable ASCII on one line.");
        }
        if (!value.isEmpty()) {
            headers.put(name, prefix + value);
        }
    }

    /** The message does not quote the URL, which may hold a password. */
    private static URI parse(String url, String problem) {
        ConfigException wrong = new ConfigException(problem);
        try {
            URI uri = URI.create(url);
            if (uri.getHost() == null || !("http".equals(uri.getScheme()) || "https".equals(uri.getScheme()))) {
                throw wrong;
            }
            return uri;
        } catch (IllegalArgumentException e) {
            throw wrong;
        }
    }

    /** Kafka's own factory reads the stores, so JKS, PKCS12 and PEM work as they do for the brokers. */
    private static @Nullable SSLContext tls(Map<String, ?> settings) {
        Map<String, Object> own = new HashMap<>();
        settings.forEach((name, value) -> {
            if (name.startsWith(PREFIX + "ssl.")) {
                own.put(name.substring(PREFIX.length()), value);
            }
        });
        if (own.isEmpty()) {
            return null;
        }
        try (DefaultSslEngineFactory factory = new DefaultSslEngineFactory()) {
            factory.configure(new ConfigDef().withClientSslSupport().parse(own));
            return factory.sslContext();
        } catch (RuntimeException e) {
            throw new ConfigException("The settings " + PREFIX + "ssl.* cannot be used: " + e.getMessage());
        }
    }
}
