package io.fluxstreams.query.internal.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.store.ViewSpec;
import io.fluxstreams.internal.view.QueryAccess;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Authenticates instances to each other. Each signs its messages with HMAC-SHA256, and the secret is never sent.
 *
 * <p>A request's {@code Flux-Signature} header is {@code <time>.<body's signature>.<seal>}. The body's signature is
 * over {@code request <table> <time>}, a line feed and the body. The seal is the signature over {@code seal <table>}, a
 * line feed and the first two parts with their dot; it lets an unsigned request be refused before its body is read. A
 * response's header is the signature over {@code answer <the request's header>}, a line feed and the body. The time is
 * in epoch milliseconds, and signatures are in unpadded URL-safe Base64.
 *
 * <p>If no secret is configured, each table uses its changelog's topic id. That is random, the same on every instance
 * and never shown to clients, but anyone who may describe the topic can learn it. So it is accepted only on loopback
 * connections.
 */
public final class PeerKeys {
    public static final String HEADER = "Flux-Signature";

    private static final String ALGORITHM = "HmacSHA256";
    private static final Duration MAX_SKEW = Duration.ofMinutes(5);
    private static final Duration FOREVER = Duration.ofMillis(Long.MAX_VALUE);

    private final Map<String, Mono<Key>> byTable = new HashMap<>();
    private final boolean configured;

    public PeerKeys(QueryAccess access, @Nullable String secret) {
        configured = secret != null;
        for (ViewSpec view : access.tables()) {
            TableSpec<?, ?, ?> spec = view.table();
            if (spec.kind() != TableSpec.Kind.GLOBAL) {
                Mono<String> text = secret != null
                        ? Mono.just(secret)
                        : access.views().table(view).topicId().map(Object::toString);
                byTable.put(
                        spec.name(),
                        text.map(known -> new Key(spec.name(), known))
                                .cache(key -> FOREVER, error -> Duration.ZERO, () -> Duration.ZERO));
            }
        }
        // The first use of a Mac reads policy files, which must not happen on a network thread.
        new Key("", "warm-up").signResponse("", new byte[0]);
    }

    boolean configured() {
        return configured;
    }

    /** Empty for an unknown table, and for a global one, which every instance reads locally. */
    public Mono<Key> of(String table) {
        return byTable.getOrDefault(table, Mono.empty());
    }

    /** The key of one table. */
    public static final class Key {
        private final String table;
        private final SecretKeySpec secret;

        public Key(String table, String secret) {
            this.table = table;
            this.secret = new SecretKeySpec(secret.getBytes(UTF_8), ALGORITHM);
        }

        public String signRequest(long time, byte[] body) {
            return seal(time + "." + sign("request " + table + " " + time, body));
        }

        /** Whether an instance signed this header recently. The body is not checked. */
        public boolean verifySeal(String header) {
            return header.matches("[0-9]{1,15}\\..*\\..*")
                    && constantTimeEquals(header, seal(header.substring(0, header.lastIndexOf('.'))))
                    && Math.abs(System.currentTimeMillis() - time(header)) <= MAX_SKEW.toMillis();
        }

        /** Whether a header that passed {@link #verifySeal} was made for this body. */
        public boolean verifyRequest(String header, byte[] body) {
            return constantTimeEquals(header, signRequest(time(header), body));
        }

        private String seal(String parts) {
            return parts + "." + sign("seal " + table, parts.getBytes(UTF_8));
        }

        private static long time(String header) {
            return Long.parseLong(header.substring(0, header.indexOf('.')));
        }

        public String signResponse(String requestHeader, byte[] body) {
            return sign("answer " + requestHeader, body);
        }

        public boolean verifyResponse(@Nullable String header, String requestHeader, byte[] body) {
            return header != null && constantTimeEquals(header, signResponse(requestHeader, body));
        }

        private String sign(String context, byte[] body) {
            try {
                Mac mac = Mac.getInstance(ALGORITHM);
                mac.init(secret);
                mac.update((context + "\n").getBytes(UTF_8));
                return Base64.getUrlEncoder().withoutPadding().encodeToString(mac.doFinal(body));
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException("Every Java platform has " + ALGORITHM, e);
            }
        }

        private static boolean constantTimeEquals(String given, String expected) {
            return MessageDigest.isEqual(given.getBytes(UTF_8), expected.getBytes(UTF_8));
        }
    }
}
