package io.fluxstreams.query.internal.http;

import io.netty.util.NetUtil;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Guards against DNS rebinding. A web page can point its own host name at this machine, and the browser then lets it
 * read the responses; only the {@code Host} header reveals that. IP addresses cannot be rebound, so they are always
 * allowed.
 */
public final class AllowedHosts {
    private static final String ANY = "*";

    private final Set<String> names;

    /**
     * @param allowed null to allow any
     * @param own what the server calls itself, with or without ports
     */
    public AllowedHosts(@Nullable Set<String> allowed, Stream<String> own) {
        names = allowed == null
                ? Set.of(ANY)
                : Stream.of(allowed.stream(), own, Stream.of("localhost"))
                        .flatMap(some -> some)
                        .map(AllowedHosts::name)
                        .collect(Collectors.toUnmodifiableSet());
    }

    /** Throws a {@link Problem} unless the {@code Host} header is allowed. Browsers always send one, so null passes. */
    public void check(@Nullable String header) {
        if (header == null || names.contains(ANY)) {
            return;
        }
        String name = name(header);
        if (!names.contains(name) && !NetUtil.isValidIpV4Address(name) && !NetUtil.isValidIpV6Address(name)) {
            throw new Problem(
                    403,
                    "This server does not answer to the host " + Problem.quote(header) + ". Call it by its address, or"
                            + " allow that name with QueryOptions.withAllowedHosts or flux-streams.http.allowed-hosts.");
        }
    }

    private static String name(String host) {
        int end = host.lastIndexOf(':') > host.lastIndexOf(']') ? host.lastIndexOf(':') : host.length();
        return host.substring(0, host.startsWith(".", end - 1) ? end - 1 : end).toLowerCase(Locale.ROOT);
    }
}
