package io.fluxstreams.record;

/**
 * Lets a key serde parse the keys in a query server's URLs, for a type that a JSON mapper cannot read. Such keys
 * have no prefixes.
 *
 * @param <K> the type of the keys
 */
public interface KeyText<K> {
    /**
     * The key that a row's JSON shows as this text, without the quotes of a string. The text is untrusted.
     *
     * @throws IllegalArgumentException if it is no key. The client is told the message
     */
    K parseKey(String text);
}
