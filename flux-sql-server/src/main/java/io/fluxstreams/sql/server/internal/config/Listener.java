package io.fluxstreams.sql.server.internal.config;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import org.jspecify.annotations.Nullable;

/** The address that the server listens on. */
public record Listener(boolean tls, String host, int port) {
    static Listener parse(String property, String text) {
        try {
            URI uri = new URI(text.strip());
            if (uri.getHost() != null
                    && ("http".equals(uri.getScheme()) || "https".equals(uri.getScheme()))
                    && uri.getPort() >= 0
                    && uri.getPort() <= 0xFFFF) {
                return new Listener(
                        uri.getScheme().equals("https"), uri.getHost().replaceAll("^\\[|]$", ""), uri.getPort());
            }
        } catch (URISyntaxException e) {
            throw malformed(property, text, e);
        }
        throw malformed(property, text, null);
    }

    public InetAddress address() {
        try {
            return InetAddress.getByName(host);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(
                    "The host " + host + " in listeners is unknown. Give an address of this machine.", e);
        }
    }

    public String hostAndPort() {
        return NetUtil.toSocketAddressString(host, port);
    }

    public URI uri() {
        return URI.create((tls ? "https://" : "http://") + hostAndPort());
    }

    private static IllegalArgumentException malformed(String property, String text, @Nullable Throwable cause) {
        return new IllegalArgumentException(
                property + " must be one address like http://127.0.0.1:8088 or https://0.0.0.0:8088, not '" + text
                        + "'.",
                cause);
    }
}
