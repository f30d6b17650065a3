package io.fluxstreams.internal.kafka;

import io.fluxstreams.error.FluxStreamsException;
import org.apache.kafka.common.Uuid;

/** An offset belongs to an earlier topic of the same name. Whoever kept the offset adds the remedy. */
public final class TopicRecreatedException extends FluxStreamsException {
    private static final long serialVersionUID = 1L;

    public TopicRecreatedException(String topic, Uuid before, Uuid now) {
        super("Topic " + topic + " has been deleted and created again: its id was " + before + " and is now " + now
                + ". Offsets in the old topic mean nothing in the new one.");
    }
}
