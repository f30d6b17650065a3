package io.fluxstreams.sql.server.internal.shell;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Locale;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * Where a server is, and whom to trust to be it.
 *
 * @param url without a final slash
 * @param certificates a PEM file to trust in place of Java's own list
 */
public record ServerAddress(String url, @Nullable Path certificates) {
    /** Checks a URL, which may lack {@code http://}. */
    public static ServerAddress parse(String text, @Nullable Path certificates) {
        if (text.contains("@")) {
            throw new ShellFailure(ShellFailure.USAGE, "The server's URL cannot hold a login. Give it with --user.");
        }
        String url = (text.contains("://") ? text : "http://" + text).replaceFirst("/+$", "");
        if (!isUsable(url)) {
            throw new ShellFailure(
                    ShellFailure.USAGE, "'" + text + "' is not a server's URL, such as http://127.0.0.1:8088.");
        }
        ServerAddress address = new ServerAddress(url, certificates);
        if (certificates != null && !address.isEncrypted()) {
            throw new ShellFailure(ShellFailure.USAGE, "--ca-cert needs a URL that starts with https://.");
        }
        return address;
    }

    /** Whether others on the network could read a password. */
    public boolean isExposed() {
        return !isEncrypted() && !URI.create(url).getHost().matches("localhost|127(\\.\\d+){3}|\\[::1]");
    }

    boolean isEncrypted() {
        return url.toLowerCase(Locale.ROOT).startsWith("https:");
    }

    SSLContext tls() {
        try {
            if (certificates == null) {
                return SSLContext.getDefault();
            }
            KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
            trusted.load(null, null);
            try (InputStream file = Files.newInputStream(certificates)) {
                for (Certificate one : CertificateFactory.getInstance("X.509").generateCertificates(file)) {
                    trusted.setCertificateEntry(String.valueOf(trusted.size()), one);
                }
            }
            if (trusted.size() == 0) {
                throw new GeneralSecurityException("It is empty");
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(trusted);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, trust.getTrustManagers(), null);
            return context;
        } catch (IOException e) {
            throw TextFiles.unreadable(String.valueOf(certificates), e);
        } catch (GeneralSecurityException e) {
            throw new ShellFailure(
                    ShellFailure.MISTAKE,
                    "Cannot use the certificates of " + (certificates == null ? "Java's trust store" : certificates)
                            + ": " + e.getMessage() + ". Give --ca-cert a file in the format PEM.");
        }
    }

    private static boolean isUsable(String url) {
        try {
            URI uri = new URI(url);
            return url.matches("(?i)https?://[^?#]+") && uri.getHost() != null && uri.getPort() <= 65_535;
        } catch (URISyntaxException e) {
            return false;
        }
    }
}
