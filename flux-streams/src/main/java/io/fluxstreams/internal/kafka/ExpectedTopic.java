package io.fluxstreams.internal.kafka;

import org.apache.kafka.common.Uuid;

/**
 * The topic that a reader's offset belongs to. Another topic of the same name is not that topic.
 *
 * @param id {@link Uuid#ZERO_UUID} if the brokers give none, in which case nothing is checked
 * @param cluster tells which id the name has now
 */
public record ExpectedTopic(String name, Uuid id, TopicIds cluster) {
    /** Whether two ids are known to be those of different topics. */
    public static boolean differ(Uuid one, Uuid other) {
        return !one.equals(Uuid.ZERO_UUID) && !other.equals(Uuid.ZERO_UUID) && !one.equals(other);
    }
}
