package io.fluxstreams.parity;

/** A record for both sides of a comparison. The key and the value may be null. */
public record Input(String topic, String key, String value, long timestamp) {
    @Override
    public String toString() {
        return topic + ":" + key + "=" + value + "@" + timestamp;
    }
}
