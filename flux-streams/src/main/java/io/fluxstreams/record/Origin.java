package io.fluxstreams.record;

/** Where the input record is that a record stems from. Only Flux Streams implements it, and may add methods. */
public interface Origin {
    /** The topic that it was read from. After a repartition this is the repartition topic. */
    String topic();

    /** Its partition. */
    int partition();

    /** Its offset there. */
    long offset();

    /**
     * Tells apart the records at one offset, counting from 0. Several share one only in a repartition topic that is read
     * in order, and not if they were written for a processor, {@code transform}, {@code toFlux} or a function that chooses
     * their topic.
     */
    default int index() {
        return 0;
    }
}
